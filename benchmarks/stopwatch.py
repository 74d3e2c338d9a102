"""Timing with cold caches: every measurement runs in a new process, held to given cores. Linux only."""

import http.client
import json
import multiprocessing
import os
import re
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter, process_time, thread_time
from typing import NamedTuple

import orjson

LEXSPAN = [sys.executable, "-m", "lexspan"]
CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def on(cores):
    """Processes and threads that start inside the block keep to these cores."""
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def fresh(function, *arguments):
    with on(CORES[:1]), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def typical(measure, *arguments):
    """The median of three measurements, or a single one if it takes over three seconds."""
    began, first = perf_counter(), measure(*arguments)
    return first if perf_counter() - began > 3 else median([first, measure(*arguments), measure(*arguments)])


def timed(function, *arguments):
    began = perf_counter()
    function(*arguments)
    return perf_counter() - began


def peak(process="self"):
    """A process's peak memory in MB, or 0 once it has ended."""
    found = re.search(rb"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_bytes())
    return int(found[1]) / 1024 if found else 0


def _started(load, source):
    pipe = load(source)
    list(pipe(["Start."]))  # whatever is set up on first use belongs to loading
    return pipe


def throughput(load, source, texts):
    """Thousands of characters a second."""
    pipe = _started(load, source)
    return sum(map(len, texts)) / 1000 / timed(lambda: list(pipe(texts)))


def latency(load, source, texts):
    """The median milliseconds for one text alone."""
    pipe = _started(load, source)
    return 1000 * median(timed(lambda text: list(pipe([text])), text) for text in texts)


def loading(load, source, prepare=None):
    """Seconds until the first text is tagged, and peak MB. `prepare` does imports that should not count."""
    if prepare:
        prepare()
    return timed(_started, load, source), peak()


def command(words, cores=1):
    """A whole process's seconds and peak MB."""
    began, memory = perf_counter(), 0
    with on(CORES[:cores]):
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    while process.returncode is None:
        memory = max(memory, peak(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.01 if perf_counter() - began < 3 else 0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return perf_counter() - began, memory


class Shares(NamedTuple):
    """CPU seconds."""

    parent: float
    workers: float


def _run_here(words):
    """The main process's time counts from the first result on, and without the parts that it tags itself."""
    from lexspan.cli import main
    from lexspan.runs.jobs import Job
    from lexspan.runs.journal import Kept

    work, add, tagged_here, started = Job.__call__, Kept.add, 0, None

    def counted_work(job, task):
        nonlocal tagged_here
        began, result = thread_time(), work(job, task)
        tagged_here += thread_time() - began
        return result

    def noted_add(*arguments):
        nonlocal started
        started = started or process_time() - tagged_here
        add(*arguments)

    Job.__call__, Kept.add = counted_work, noted_add
    assert main([str(word) for word in words]) == 0
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Shares(process_time() - tagged_here - started, children.ru_utime + children.ru_stime + tagged_here)


def shares(words):
    """The CPU time of a command's own process and of its workers. Other programs hardly disturb it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_here, words).result()


def shares_on_cluster(words):
    """The same on a Dask cluster of two workers on this machine."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, cluster.get_client() as client:
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # set for the workers, and would slow the client
        before = sum(client.run(process_time).values())
        parent = shares([*words, "--cluster", cluster.scheduler_address]).parent
        return Shares(parent, sum(client.run(process_time).values()) - before)


class Service(NamedTuple):
    throughput: float
    """Thousands of characters a second."""
    median: float
    """Milliseconds for a request."""
    slowest: float
    """The 99th percentile of the same."""


def served(model, texts, clients, workers=1):
    """One text a request. The clients keep off the server's cores if they can. None may fail."""

    def ask(share):
        connection, waits = http.client.HTTPConnection("127.0.0.1", port), []
        for text in share:
            body, began = json.dumps({"texts": [text]}).encode(), perf_counter()
            connection.request("POST", "/tag", body, {"Content-Type": "application/json"})
            answer = connection.getresponse().read()
            waits.append(1000 * (perf_counter() - began))
            assert orjson.loads(answer)["documents"][0]["text"] == text
        connection.close()
        return waits

    with on(CORES[:workers]):
        words = [*LEXSPAN, "serve", model, "--port", "0", "--workers", str(workers)]
        server = subprocess.Popen(words, stderr=subprocess.PIPE, env=os.environ | {"LEXSPAN_TOKEN": ""})
    with server, on(CORES[workers:] or CORES), ThreadPoolExecutor(clients) as pool:
        try:
            port = int(re.search(rb"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
            list(pool.map(ask, [["Start."]] * clients))
            began = perf_counter()
            by_client = list(pool.map(ask, [texts[n::clients] for n in range(clients)]))
            seconds = perf_counter() - began
        finally:
            server.terminate()
    waits = [wait for each in by_client for wait in each]
    return Service(sum(map(len, texts)) / 1000 / seconds, median(waits), quantiles(waits, n=100)[-1])
