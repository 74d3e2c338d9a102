"""The application: `POST /tag`, a health check and the OpenAPI docs."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field

from lexspan import __version__
from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError
from lexspan.formats import jsonl
from lexspan.runs.chunks import Pipe
from lexspan.server.guard import Guard, is_loopback

MAX_TEXTS = 10_000
PUBLIC = ("/health", "/docs", "/openapi.json")


class TagRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")  # an option that is ignored would mislead
    texts: list[str] = Field(max_length=MAX_TEXTS, examples=[["Tramadol eased the migraine."]])


class TaggedText(BaseModel):
    id: int = Field(description="The text's position in the request, from 0.")
    text: str
    entities: list[Entity]


class TagResponse(BaseModel):
    documents: list[TaggedText]


def create_app(tagger: Pipe, *, host: str = "127.0.0.1", token: str | None = None) -> FastAPI:
    """Make the application that will listen on `host`.

    Routes that are added to it pass the same guard, and a LexspanError in one becomes a 400.
    `app.state.tagger` may be replaced while it runs.
    """
    if not token and not is_loopback(host):
        raise LexspanError(
            f'Other machines could reach "{host}", so it needs a token. '
            "Set LEXSPAN_TOKEN to a long random secret, or listen on 127.0.0.1."
        )
    if token and not all("!" <= character <= "~" for character in token):
        raise LexspanError("The token cannot be sent in a header. Use ASCII, with no spaces or line breaks.")
    app = FastAPIOffline(
        title="lexspan",
        version=__version__,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"logs": False},  # it would record the messages of exceptions
        exception_handlers={RequestValidationError: _malformed, LexspanError: _refused},
    )
    app.state.tagger = tagger
    app.add_middleware(Guard, loopback=is_loopback(host), token=token, public=PUBLIC)
    authorize_button = [Depends(HTTPBearer(auto_error=False))] if token else []

    @app.post("/tag", response_model=TagResponse, dependencies=authorize_button)
    def tag(request: TagRequest) -> Response:
        """Find the entities in each text. Offsets count Unicode code points."""
        found = zip(request.texts, app.state.tagger.pipe(request.texts), strict=True)
        lines = (jsonl.line(Document(text, n, entities)).rstrip() for n, (text, entities) in enumerate(found))
        return Response(b'{"documents":[%b]}' % b",".join(lines), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer as soon as the model is loaded, without waiting behind tagging."""
        return {"status": "ok"}

    return app


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    """Name the first fault. FastAPI's own answer repeats the input, once for every fault."""
    fault = error.errors()[0]
    if isinstance(error.body, bytes):
        return JSONResponse({"detail": "Send JSON, with the header `Content-Type: application/json`."}, 415)
    if fault["type"] == "json_invalid":
        detail = f"The body is not valid JSON at character {fault['loc'][1]}: {fault['ctx']['error']}."
        return JSONResponse({"detail": detail}, 400)
    place = ".".join(map(str, fault["loc"]))[:100].encode(errors="replace").decode()
    return JSONResponse({"detail": f"{place}: {fault['msg']}. See /docs for the request's shape."}, 422)


async def _refused(request: Request, error: LexspanError) -> Response:
    return JSONResponse({"detail": str(error)}, 400)
