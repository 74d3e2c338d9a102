"""Doing a job in other processes, and giving the results back in order."""

import gc
import importlib
import itertools
import math
import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from lexspan.collector import collecting_seldom
from lexspan.errors import LexspanError
from lexspan.runs import processes

Task = TypeVar("Task")
Answer = TypeVar("Answer")

PATIENCE = 0.5
"""Seconds of work, about what a worker takes to start, that are done before any is started."""
AHEAD = 4
"""Tasks under way for each worker, so that one slow task does not leave the others idle."""


def cores() -> int:
    """The cores that this process may use."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container sees all of its host's cores, but may have a quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        count = min(count, math.ceil(quota / period))
    return count


def in_order(futures: Iterator[Any], workers: Callable[[], int]) -> Iterator[Any]:
    """The result of each future, Python's or Dask's. Taking only a few ahead keeps memory flat."""
    pending: deque[Future[Any]] = deque()
    for future in futures:
        pending.append(future)
        while pending and (pending[0].done() or len(pending) >= AHEAD * workers()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def run_locally(
    job: Callable[[Task], Answer], tasks: Iterator[Task], pool: "Pool"
) -> Generator[Answer, None, None]:
    """Work in this process, until the workers are ready.

    Unless they are launched already, the input must first prove to be long. `job` is pickled, once for each.
    """
    spent = 0.0
    for task in tasks:
        if pool.children or (pool.size > 1 and spent >= PATIENCE):
            break
        began = time.monotonic()
        answer = job(task)
        spent += time.monotonic() - began
        yield answer
    else:
        return
    try:
        starting = pool.start(job)
        tasks = itertools.chain([task], tasks)
        for task in tasks:
            yield job(task)
            if all(future.done() and future.result() for future in starting):
                break
        yield from in_order(map(pool.submit, tasks), lambda: pool.size)
    finally:
        pool.close()


class Pool:
    """Processes with a pipe each.

    ProcessPoolExecutor shares one pipe, and waits for ever if a worker is killed while writing to it.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.children: list[processes.Child] = []
        self.idle: SimpleQueue[processes.Child] = SimpleQueue()
        self.threads = ThreadPoolExecutor(size)

    def launch(self, modules: Sequence[str] = ()) -> None:
        """Start the processes, which import `modules` while they wait for their job."""
        while len(self.children) < self.size:
            self.children.append(processes.start(partial(_work, modules)))

    def start(self, job: object) -> list[Future[Any]]:
        self.launch()
        pickled = pickle.dumps(job)
        return [self.threads.submit(self._ask, child, pickled) for child in self.children]

    def submit(self, task: object) -> Future[Any]:
        pickled = pickle.dumps(task)
        return self.threads.submit(lambda: self._ask(self.idle.get(), pickled))

    def _ask(self, child: processes.Child, pickled: bytes) -> Any:
        try:
            child.pipe.send_bytes(pickled)
            answer = child.pipe.recv()
        except (EOFError, OSError) as error:
            raise LexspanError(
                "A worker process ended before its work was done. If the system killed it for want of "
                "memory, use fewer --workers."
            ) from error
        finally:
            self.idle.put(child)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        for child in self.children:
            child.process.kill()
            child.process.join()
        self.threads.shutdown(cancel_futures=True)


def _work(modules: Sequence[str], pipe: Any) -> None:
    gc.disable()  # nearly all that is made while a worker starts is kept
    for name in modules:
        importlib.import_module(name)
    job = pipe.recv()
    gc.enable()
    pipe.send("ready")
    with collecting_seldom():
        while True:
            task = pipe.recv()
            try:
                answer = job(task)
            except (LexspanError, OSError) as error:  # the parent tells the user, as if it had done the task
                answer = error
            pipe.send(answer)
