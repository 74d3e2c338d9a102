"""The review page and its routes, on top of the tagging application."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response

from lexspan.documents import Entity
from lexspan.review.session import Session
from lexspan.server.app import create_app

MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
# The browser itself refuses anything from outside, and any script but ours.
HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:", "Cache-Control": "no-store"}


class _Newest:
    """Tags with the session's model, which retraining replaces."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        return self.session.tagger.pipe(texts)


def create_review_app(session: Session) -> FastAPI:
    """Make the application, for loopback only: it shows the documents to whoever asks."""
    app = create_app(_Newest(session))

    @app.get("/review/state")
    def state() -> Response:  # in ASCII, since a document may hold a lone surrogate
        return Response(json.dumps(session.state()), media_type="application/json", headers=HEADERS)

    @app.post("/review/answer")
    def answer(record: dict[str, Any]) -> Response:
        session.answer(record)
        return state()

    @app.post("/review/undo")
    def undo(record: dict[str, Any]) -> Response:
        session.undo(record)
        return state()

    @app.post("/review/retrain")
    def retrain(body: dict[str, Any]) -> Response:  # a form on another site cannot send a JSON body
        session.retrain(body.get("despite"))
        return state()

    for file in files("lexspan.review").joinpath("page").iterdir():
        if kind := MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            _add_file(app, "/" if file.name == "page.html" else f"/{file.name}", file.read_bytes(), kind)
    return app


def _add_file(app: FastAPI, route: str, content: bytes, kind: str) -> None:
    app.get(route, include_in_schema=False)(lambda: Response(content, media_type=kind, headers=HEADERS))
