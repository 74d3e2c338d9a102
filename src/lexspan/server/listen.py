"""Running an application."""

import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from lexspan.errors import LexspanError


def serve(app: FastAPI, host: str, port: int, ready: Callable[[str], object]) -> None:
    """Serve until interrupted. `ready` gets the URL once it is listening. Port 0 takes a free one."""
    ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise LexspanError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port or --host."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, every answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app,
        access_log=False,  # a URL can hold text
        log_level="warning",
        ws="none",
        timeout_keep_alive=75,  # longer than most proxies keep an idle connection for reuse
    )
    with listener:
        ready(f"http://{f'[{host}]' if ipv6 else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
