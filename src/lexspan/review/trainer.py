"""A process that trains, and lives on, so that it reads the text with the encoder only once."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from tqdm import tqdm

from lexspan.errors import LexspanError
from lexspan.model.folder import Model
from lexspan.tagging.tagger import Tagger
from lexspan.training.progress import Progress

Work = Callable[[Progress, dict[str, Any]], Tagger]
"""Trains. Its dict is the same from one call to the next."""


class Trainer:
    def __init__(self) -> None:
        self._process: BaseProcess | None = None

    def run(self, work: Work, progress: Progress) -> Model:
        """Do `work`, which must be picklable, in the process. That starts anew if it has ended."""
        if self._process is None or not self._process.is_alive():
            self._start()
        try:
            self._pipe.send(work)
            while isinstance(message := self._pipe.recv(), tuple):
                progress(*message)
        except (EOFError, OSError):
            self.close()
            message = "Training stopped without a result. The terminal may say why; memory may have run out."
        if isinstance(message, str):
            raise LexspanError(message)
        return message

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def close(self) -> None:
        if process := self._process:
            process.kill()
            process.join()


def _serve(parent: "Connection[Any, Any]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server gets Ctrl-C too, and ends this process
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which that would leak
    memory: dict[str, Any] = {}
    try:
        while True:
            work = parent.recv()
            try:
                parent.send(work(lambda stage, done: parent.send((stage, done)), memory).model)
            except LexspanError as error:
                parent.send(str(error))
    except (EOFError, ConnectionError):
        pass  # the server is gone, and nobody wants the model
