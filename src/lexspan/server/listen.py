"""Running an application, in this process or in several."""

import asyncio
import logging
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing.connection import wait
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lexspan.collector import collecting_seldom
from lexspan.errors import LexspanError
from lexspan.runs import processes

GRACE = 5
"""Seconds that requests under way get to finish, once the server is told to stop."""
MAX_HEAD_BYTES = 1 << 16


def serve(app: FastAPI, host: str, port: int, ready: Callable[[str], object]) -> None:
    """Serve until interrupted. `ready` gets the URL once it is listening. Port 0 takes a free one."""
    with _listen(host, port) as listener:
        ready(_url(host, listener))
        _run(app, listener)


def serve_in_workers(
    make_app: Callable[[], FastAPI], host: str, port: int, ready: Callable[[str], object], workers: int
) -> None:
    """As `serve`, in several processes. Each gets `make_app` pickled. One that dies is replaced."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(each) for each in _listeners(host, port, workers)]
        children: list[processes.Child] = []
        stack.callback(_stop, children)
        children.extend(processes.start(_work) for _ in listeners)
        for child, listener in zip(children, listeners, strict=True):
            _hand_over(child, make_app, listener)
        ready(_url(host, listeners[0]))
        while True:
            sentinels = [child.process.sentinel for child in children]
            ended = wait(sentinels, timeout=1)  # on Windows, Ctrl-C does not end a wait
            for place in [place for place, sentinel in enumerate(sentinels) if sentinel in ended]:
                children[place].process.join()
                logging.getLogger(__name__).warning("A worker process ended. Another takes its place.")
                children[place] = processes.start(_work)
                _hand_over(children[place], make_app, listeners[place])


def _hand_over(child: processes.Child, make_app: Callable[[], FastAPI], listener: socket.socket) -> None:
    try:
        child.pipe.send((make_app, listener))
        child.pipe.recv()
    except (EOFError, OSError) as error:
        raise LexspanError(
            "A worker process ended as it started. If the system killed it for want of memory, "
            "use fewer --workers."
        ) from error


def _work(pipe: Any) -> None:
    make_app, listener = pipe.recv()
    app = make_app()
    pipe.send("ready")
    _run(app, listener)


def _stop(children: list[processes.Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + GRACE + 1
    for child in children:
        child.process.join(max(0, deadline - time.monotonic()))
        child.process.kill()


def _listeners(host: str, port: int, count: int) -> list[socket.socket]:
    """Linux deals connections out evenly among sockets on one port. Elsewhere the workers share one."""
    first = _listen(host, port)  # this fails if another server has the port, even one that would share it
    if sys.platform != "linux":
        return [first] * count
    with first:
        port = first.getsockname()[1]
    return [_listen(host, port, shared=True) for _ in range(count)]


def _listen(host: str, port: int, shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, reuse_port=shared)
    except (OSError, OverflowError) as error:
        raise LexspanError(
            f"Cannot listen on {host}, port {port} ({error}). Choose another --port or --host."
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, every answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, listener: socket.socket) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{listener.getsockname()[1]}"


def _run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=_BoundedProtocol,
        access_log=False,  # a URL can hold text
        log_level="warning",
        ws="none",
        timeout_keep_alive=75,  # longer than most proxies keep an idle connection for reuse
        timeout_graceful_shutdown=GRACE,
    )
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    with collecting_seldom():
        uvicorn.Server(config).run([listener])


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A request that outlasts the grace is cancelled, which is no fault and needs no traceback."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


class _BoundedProtocol(HttpToolsProtocol):
    """uvicorn's quick parser, which by itself would gather headers without end."""

    head_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self.head_bytes += len(data)
        super().data_received(data)
        if self.head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self.head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self.head_bytes = 0
        super().on_body(body)
