"""Timing with cold caches: every measurement runs in a new process, held to given cores. Linux only."""

import http.client
import json
import multiprocessing
import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from time import perf_counter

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


def served(model, texts, clients):
    """Thousands of characters a second, one text a request. A request that fails ends the benchmark."""

    def ask(share):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for text in share:
            connection.request(
                "POST", "/tag", json.dumps({"texts": [text]}), {"Content-Type": "application/json"}
            )
            assert json.load(connection.getresponse())["documents"][0]["text"] == text
        connection.close()

    with on(CORES[:1]):
        words, environment = [*LEXSPAN, "serve", model, "--port", "0"], os.environ | {"LEXSPAN_TOKEN": ""}
        server = subprocess.Popen(words, stderr=subprocess.PIPE, env=environment)
    with server, on(CORES[-1:]), ThreadPoolExecutor(clients) as pool:
        try:
            port = int(re.search(rb"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
            ask(["Start."])
            seconds = timed(lambda: list(pool.map(ask, [texts[n::clients] for n in range(clients)])))
        finally:
            server.terminate()
    return sum(map(len, texts)) / 1000 / seconds
