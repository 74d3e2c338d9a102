"""Starting processes that leave Ctrl-C to their parent, and never outlive it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple


class Child(NamedTuple):
    process: BaseProcess
    pipe: Any
    """The parent's end of a connection, whose type differs between systems."""


def start(work: Callable[[Any], None]) -> Child:
    """Call `work` in a new process, with the other end of the pipe."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(work, theirs), daemon=True)
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that it holds during imports
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    theirs.close()
    return Child(process, ours)


def _run(work: Callable[[Any], None], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # the parent has gone
        work(pipe)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
