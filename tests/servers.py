"""A real server for an application, in a thread."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

KEEP_ALIVE = 3600  # seconds, so that the server never closes a connection just as a client uses it again


@contextmanager
def listening(app):
    """The URL of the application, which listens on loopback whichever address it was made for."""
    config = uvicorn.Config(app, lifespan="off", log_config=None, ws="none", timeout_keep_alive=KEEP_ALIVE)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
