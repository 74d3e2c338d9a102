"""Tagging chunks in other processes, and giving the results back in order."""

import gc
import itertools
import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from lexspan.errors import LexspanError

Job = Callable[[bytes], bytes]
"""Turns a chunk into its output. It is pickled, once for each worker."""

PATIENCE = 0.5
"""Seconds of work, about what a worker takes to start, that are done before any is started."""
AHEAD = 4
"""Chunks under way for each worker, so that one slow chunk does not leave the others idle."""


def cores() -> int:
    """The cores that this process may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container sees all of its host's cores, but may have a quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        count = min(count, math.ceil(quota / period))
    return count


def in_order(
    submit: Callable[[bytes], Any], chunks: Iterator[bytes], workers: Callable[[], int]
) -> Iterator[bytes]:
    """Give each chunk's result in turn. Reading only a little ahead keeps memory flat.

    `submit` gives a future, Python's or Dask's.
    """
    pending: deque[Future[bytes]] = deque()
    for chunk in chunks:
        pending.append(submit(chunk))
        while pending and (pending[0].done() or len(pending) >= AHEAD * workers()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def run_locally(job: Job, chunks: Iterator[bytes], workers: int) -> Generator[bytes, None, None]:
    """Work in this process, until the input has proved long and the workers have started."""
    spent = 0.0
    for chunk in chunks:
        if workers > 1 and spent >= PATIENCE:
            break
        began = time.monotonic()
        result = job(chunk)
        spent += time.monotonic() - began
        yield result
    else:
        return
    pool = _Pool(workers)
    try:
        starting = pool.start(job)
        chunks = itertools.chain([chunk], chunks)
        for chunk in chunks:
            yield job(chunk)
            if all(future.done() and future.result() for future in starting):
                break
        yield from in_order(pool.submit, chunks, lambda: workers)
    finally:
        pool.close()


class _Pool:
    """Processes with a pipe each.

    ProcessPoolExecutor shares one pipe, and waits for ever if a worker is killed while writing to it.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.processes: list[multiprocessing.context.SpawnProcess] = []
        self.idle: SimpleQueue[Connection] = SimpleQueue()
        self.threads = ThreadPoolExecutor(size)

    def start(self, job: Job) -> list[Future[bytes]]:
        context = multiprocessing.get_context("spawn")
        pipes = []
        for _ in range(self.size):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs,), daemon=True)
            handler = signal.signal(
                signal.SIGINT, signal.SIG_IGN
            )  # inherited, so that it holds during imports
            try:
                process.start()
            finally:
                signal.signal(signal.SIGINT, handler)
            theirs.close()
            self.processes.append(process)
            pipes.append(ours)
        pickled = pickle.dumps(job)
        return [self.threads.submit(self._ask, pipe, pickled) for pipe in pipes]

    def submit(self, chunk: bytes) -> Future[bytes]:
        return self.threads.submit(lambda: self._ask(self.idle.get(), chunk))

    def _ask(self, pipe: Any, message: bytes) -> bytes:
        try:
            pipe.send_bytes(message)
            return bytes(pipe.recv_bytes())
        except (EOFError, OSError) as error:
            raise LexspanError(
                "A worker process ended before its work was done. If the system killed it for want of "
                "memory, use fewer --workers."
            ) from error
        finally:
            self.idle.put(pipe)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.join()
        self.threads.shutdown(cancel_futures=True)


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # the parent has gone
        job = pickle.loads(pipe.recv_bytes())
        gc.freeze()  # or every full collection walks the whole term list
        pipe.send_bytes(b"ready")
        while True:
            pipe.send_bytes(job(pipe.recv_bytes()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
