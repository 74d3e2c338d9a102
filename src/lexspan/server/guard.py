"""What every request must pass, whatever its route."""

import hmac
import ipaddress
import logging
import re
import traceback
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BYTES = 16 * 2**20
TOO_LARGE = f"The request is over the limit of {MAX_BYTES:,} bytes. Send fewer texts at a time."
# No other site may frame a response, or load it as a script or an image.
RESPONSE_HEADERS = [
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    """Judge by the name alone: what a name resolves to is in the hands of its owner."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Middleware that checks who is asking, limits the body, and keeps request text out of the log.

    With a token, only the paths under `public` are served without it. With none, or on those
    paths, a server on loopback answers only this machine's programs and its own pages.
    """

    def __init__(self, app: ASGIApp, *, loopback: bool, token: str | None, public: tuple[str, ...]) -> None:
        self.app, self.loopback, self.token, self.public = app, loopback, token, public

    def check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if not (
            self.token
            and scheme.lower() == "bearer"
            and hmac.compare_digest(given.encode("latin-1"), self.token.encode())
        ):
            if self.token and not any(f"{scope['path']}/".startswith(f"{path}/") for path in self.public):
                message = "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
            if self.loopback:
                _check_local(scope["method"], headers)
        if int(headers.get("content-length", 0)) > MAX_BYTES:
            raise HTTPException(413, TOO_LARGE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        size, answered = 0, False

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def marked(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                message["headers"] = [*message.get("headers", ()), *RESPONSE_HEADERS]
            await send(message)

        try:
            self.check(scope)
            return await self.app(scope, counted, marked)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        except Exception as error:  # its message may quote the request, so only its type and place are logged
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("A request failed with %s:\n%s", type(error).__name__, frames)
            response = JSONResponse({"detail": "This is a fault in lexspan. See the server's log."}, 500)
        if not answered:
            await response(scope, receive, marked)


def _check_local(method: str, headers: Headers) -> None:
    host = headers.get("host", "")
    # Another site can point its own name at 127.0.0.1, and a browser then lets it read the answers.
    if not is_loopback(re.sub(r":\d+$", "", host)):
        raise HTTPException(
            403, "The Host header does not name this machine. Use localhost, or set and send a token."
        )
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    foreign_site = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
    if foreign_site or headers.get("origin") not in (None, f"http://{host}"):
        raise HTTPException(403, "Pages of other sites may not use this server.")
