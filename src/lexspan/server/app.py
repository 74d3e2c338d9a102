"""The application: `POST /tag`, a health check and the OpenAPI docs."""

from collections.abc import Callable, Coroutine
from itertools import islice
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict, Field, model_validator
from starlette.requests import ClientDisconnect

from lexspan import __version__
from lexspan.documents import LONGEST_TEXT, Document, Entity, too_long
from lexspan.errors import LexspanError
from lexspan.formats import jsonl
from lexspan.runs.jobs import Pipe
from lexspan.server.batches import Batcher
from lexspan.server.guard import MAX_BYTES, Guard, is_loopback

MAX_TEXTS = 10_000
PUBLIC = ("/health", "/docs", "/openapi.json")
REFUSALS = {
    400: "The body is not valid JSON.",
    401: "The token is missing or wrong.",
    403: "The request comes from another site's page, or has a foreign Host.",
    413: f"The body is over {MAX_BYTES:,} bytes, or a text is over {LONGEST_TEXT:,} characters.",
    415: "The Content-Type is not application/json.",
    422: f"The JSON has the wrong shape, an unknown key, or over {MAX_TEXTS:,} texts.",
}


class TagRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")  # an option that is ignored would mislead
    texts: list[str] = Field(
        max_length=MAX_TEXTS, fail_fast=True, examples=[["Tramadol eased the migraine."]]
    )

    @model_validator(mode="before")
    @classmethod
    def _with_one_unknown_key(cls, body: Any) -> Any:
        """One is enough to refuse it, and each would cost an error of over a kilobyte."""
        if not isinstance(body, dict) or len(body) <= 2:
            return body
        known = {"texts": body["texts"]} if "texts" in body else {}
        return dict(islice(body.items(), 2)) | known


class TaggedText(BaseModel):
    id: int = Field(description="The text's position in the request, from 0.")
    text: str
    entities: list[Entity]


class TagResponse(BaseModel):
    documents: list[TaggedText]


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do.")


class _QuickRoute(APIRoute):
    """Takes a well-formed request straight to the endpoint. FastAPI's general way explains the others."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if request.headers.get("content-type") != "application/json":
                return await general(request)
            try:
                parsed = TagRequest.model_validate(await request.json())
            except (ValueError, RecursionError, ClientDisconnect):
                return await general(request)
            answer: Response = await self.endpoint(parsed)
            return answer

        return handle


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

    batcher = Batcher(lambda texts: list(app.state.tagger.pipe(texts)))
    refusals: Any = {status: {"model": Refusal, "description": cause} for status, cause in REFUSALS.items()}

    async def tag(request: TagRequest) -> Response:
        """Find the entities in each text. Offsets count Unicode code points."""
        for number, text in enumerate(request.texts):
            if len(text) > LONGEST_TEXT:
                raise HTTPException(413, str(too_long(f"body.texts.{number}")))
        found = zip(request.texts, await batcher.tag(request.texts), strict=True)
        lines = (jsonl.line(Document(text, n, entities)).rstrip() for n, (text, entities) in enumerate(found))
        return Response(b'{"documents":[%b]}' % b",".join(lines), media_type="application/json")

    app.router.add_api_route(
        "/tag",
        tag,
        methods=["POST"],
        response_model=TagResponse,
        responses=refusals,
        dependencies=authorize_button,
        route_class_override=_QuickRoute,
    )

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer as soon as the model is loaded, without waiting behind tagging."""
        return {"status": "ok"}

    describe = app.openapi
    app.openapi = lambda: _as_answered(describe())  # type: ignore[method-assign]
    return app


def _as_answered(description: dict[str, Any]) -> dict[str, Any]:
    """Correct FastAPI's description where our answers differ from what it expects."""
    schemas = description["components"]["schemas"]
    if schemas.pop("ValidationError", None):  # an added route's 422 comes from `_malformed` too
        schemas["HTTPValidationError"] = schemas["Refusal"]
    for only_from_files in ("page", "fields"):
        schemas["Entity"]["properties"].pop(only_from_files, None)
    return description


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
