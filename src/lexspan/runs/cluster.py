"""Tagging on a Dask cluster. Workers that see the files read and write their own parts."""

import logging
import pickle
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker
from distributed.comm import CommClosedError, parse_address
from distributed.comm.registry import get_backend

from lexspan import __version__
from lexspan.collector import collecting_seldom
from lexspan.errors import LexspanError, Report
from lexspan.runs.jobs import Job, Result, Task
from lexspan.runs.references import Unseen, by_reference, by_value, followed, holds_no_text
from lexspan.runs.workers import in_order

PREFIX = "lexspan-"
BUNDLE_SECONDS = 2.0
"""The work in one task of Dask's. Each costs the client milliseconds, and a run's end waits for the last."""
LARGEST_BUNDLE = 64
"""The most parts in one task, however quick the latest were."""


class _Done(NamedTuple):
    """A worker's answer to a bundle."""

    results: list[Result]
    seconds: float


class _Resident(WorkerPlugin):
    """Keeps the job on every worker, also on those that join or restart during the run."""

    def __init__(self, job: Job) -> None:
        self.pickled, self.version = pickle.dumps(job), __version__

    def setup(self, worker: Worker) -> None:
        if self.version != __version__:
            raise LexspanError(
                f"The worker {worker.address} has lexspan {__version__}. Install {self.version} there."
            )
        self.job: Job = pickle.loads(self.pickled)
        self.until_the_run_ends = ExitStack()
        self.until_the_run_ends.enter_context(collecting_seldom())

    def teardown(self, worker: Worker) -> None:
        if hasattr(self, "job"):  # unless setting up failed
            self.until_the_run_ends.close()


def _tag(name: str, bundle: bytes, inbox: Path | None) -> _Done | None:
    """What a worker does. None if it does not see the files that the client sees."""
    worker, began = get_worker(), time.monotonic()
    job: Job | None = getattr(worker.plugins.get(name), "job", None)
    if job is None:  # it joined late, so only its own log has the cause
        raise LexspanError(f"The worker {worker.address} could not load the model. See its log.")
    try:
        results = [job(followed(task)) for task in pickle.loads(bundle)]
    except Unseen:
        return None
    if inbox:
        with suppress(OSError):  # it cannot write there, so the results travel to the client
            for result in results:
                _leave(result, inbox)
    return _Done(results, time.monotonic() - began)


def _leave(result: Result, inbox: Path) -> None:
    """Each attempt has its own file, so a worker that was given up for dead can spoil nothing."""
    path = inbox / uuid.uuid4().hex
    path.write_bytes(result.load())
    result.data = path


class _Feeder:
    """Sends tasks as references to the files, until a worker proves not to see them."""

    def __init__(self, client: Client, name: str, inbox: Path | None, say: Report) -> None:
        self.client, self.name, self.inbox, self.say = client, name, inbox, say
        self.shared = True
        self.sent: deque[list[Task]] = deque()
        self._workers, self._counted_at = 1, -1.0
        self._bundle_size = 0.0
        """The bytes of input that take a worker `BUNDLE_SECONDS`, going by the latest bundle."""

    def results(self, tasks: Iterator[Task]) -> Iterator[Result]:
        first_tries = in_order(map(self._send, self._bundles(tasks)), self.workers)
        for done in in_order(map(self._send_again_if_unseen, first_tries), self.workers):
            yield from done.results

    def workers(self) -> int:
        if time.monotonic() - self._counted_at > 1:  # asking costs as much as a task
            self._workers, self._counted_at = sum(self.client.nthreads().values()) or 1, time.monotonic()
        return self._workers

    def _bundles(self, tasks: Iterator[Task]) -> Iterator[list[Task]]:
        """A part that holds text ends its bundle, and so does one whose result comes back through Dask."""
        bundle: list[Task] = []
        for task in tasks:
            bundle.append(by_reference(task) if self.shared else task)
            takes_no_memory = self.shared and self.inbox and holds_no_text(bundle[-1])
            is_full = len(bundle) == LARGEST_BUNDLE or _size(bundle) >= self._bundle_size
            if is_full or not takes_no_memory:
                yield bundle
                bundle = []
        if bundle:
            yield bundle

    def _send(self, bundle: list[Task]) -> Any:
        self.sent.append(bundle)
        return self._submit(bundle)

    def _submit(self, bundle: list[Task]) -> Any:
        pickled = pickle.dumps(bundle if self.shared else list(map(by_value, bundle)))  # Dask would search it
        return self.client.submit(_tag, self.name, pickled, self.inbox, pure=False)

    def _send_again_if_unseen(self, done: _Done | None) -> Any:
        bundle = self.sent.popleft()
        if done is not None:
            if done.seconds:  # a coarse clock may not have ticked
                self._bundle_size = _size(bundle) * BUNDLE_SECONDS / done.seconds
            finished: Future[_Done] = Future()
            finished.set_result(done)
            return finished
        if self.shared:
            self.say("A worker does not see the input files, so their text goes through this process.")
        self.shared = False
        return self._submit(bundle)


def _size(bundle: list[Task]) -> int:
    return sum(task.size for task in bundle)


def _left_behind(dask_scheduler: Any) -> list[str]:
    """The jobs of runs that were killed."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(PREFIX)]
    return [name for name in ours if name.removeprefix(PREFIX) not in dask_scheduler.clients]


def run_on_cluster(
    job: Job, tasks: Iterator[Task], address: str, inbox: Path | None, say: Report
) -> Generator[Result, None, None]:
    """Dask runs a lost worker's tasks again elsewhere, and each result is taken once, in order."""
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)  # it logs a closed link's traceback
    try:
        get_backend(parse_address(address)[0])  # a client hangs on an unknown scheme, such as the dashboard's
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LexspanError(
            f"{address}: no Dask scheduler answers ({error}). Give the address that `dask scheduler` prints."
        ) from error
    name = PREFIX + client.id
    with client:
        try:
            for old in client.run_on_scheduler(_left_behind):
                client.unregister_worker_plugin(old)
            client.register_plugin(_Resident(job), name=name)
            if not client.nthreads():
                say(f"{address} has no workers yet. Waiting for one.")
            yield from _Feeder(client, name, inbox, say).results(tasks)
        except ImportError as error:
            raise LexspanError(
                f"{address}: {error}. Install lexspan beside the scheduler and every worker."
            ) from error
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise LexspanError(f"{address}: the cluster lost part of the work. {error}") from error
        finally:
            with suppress(Exception):  # the scheduler may be gone
                client.unregister_worker_plugin(name)
