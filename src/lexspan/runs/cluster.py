"""Tagging chunks on a Dask cluster. Everything travels through the scheduler, so no disk is shared."""

import logging
import pickle
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker
from distributed.comm import CommClosedError, parse_address
from distributed.comm.registry import get_backend

from lexspan import __version__
from lexspan.errors import LexspanError, Report
from lexspan.runs.workers import Job, in_order

PREFIX = "lexspan-"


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


def _tag(name: str, chunk: bytes) -> bytes:
    worker = get_worker()
    job: Job | None = getattr(worker.plugins.get(name), "job", None)
    if job is None:  # it joined late, so only its own log has the cause
        raise LexspanError(f"The worker {worker.address} could not load the model. See its log.")
    return job(chunk)


def _left_behind(dask_scheduler: Any) -> list[str]:
    """The jobs of runs that were killed."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(PREFIX)]
    return [name for name in ours if name.removeprefix(PREFIX) not in dask_scheduler.clients]


def run_on_cluster(
    job: Job, chunks: Iterator[bytes], address: str, say: Report
) -> Generator[bytes, None, None]:
    """Dask runs a lost worker's chunks again elsewhere, and each result is taken once, in order."""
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
            yield from in_order(
                lambda chunk: client.submit(_tag, name, chunk, pure=False),
                chunks,
                lambda: sum(client.nthreads().values()) or 1,
            )
        except ImportError as error:
            raise LexspanError(
                f"{address}: {error}. Install lexspan beside the scheduler and every worker."
            ) from error
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise LexspanError(f"{address}: the cluster lost part of the work. {error}") from error
        finally:
            with suppress(Exception):  # the scheduler may be gone
                client.unregister_worker_plugin(name)
