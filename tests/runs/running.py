"""Inputs for runs, and ways to break a run off."""

import io
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from lexspan.cli import main

MATCH = ["match", "--terms", "terms.csv"]
PIPE = subprocess.PIPE


def record(number):
    text = f"Note {number}: {'very ' * (number % 40)}bad migraine, eased by aspirin."
    return json.dumps({"id": number, "text": text, "ward": number % 7}).encode() + b"\n"


def records(total):
    return b"".join(map(record, range(total)))


def lines(data):
    return [json.loads(line) for line in data.splitlines()]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Fed:
    """A run in its own process that reads standard input, so that it lasts for as long as a test needs."""

    def __init__(self, process):
        self.process, self.sent = process, 0

    def feed(self, until):
        def step():
            self.process.stdin.write(b"".join(map(record, range(self.sent, self.sent + 500))))
            self.process.stdin.flush()
            self.sent += 500
            return until()

        wait_for(step)

    def workers(self):
        return [p for p in psutil.Process(self.process.pid).children() if "spawn_main" in str(p.cmdline())]


@contextmanager
def fed(*options, command=MATCH):
    code = "import sys, lexspan.cli as c, lexspan.runs.workers as w; w.PATIENCE = 0; sys.exit(c.main())"
    process = subprocess.Popen([sys.executable, "-c", code, *command, "-", *options], stdin=PIPE, stderr=PIPE)
    try:
        yield Fed(process)
    finally:
        process.kill()
        if not process.stderr.closed:
            process.communicate()


def size(path):
    return Path(path).stat().st_size if Path(path).exists() else 0


def interrupt(monkeypatch, out, data, command=MATCH):
    """Press Ctrl-C once `data` has been read."""

    class Input(io.BytesIO):
        def read1(self, size):
            if piece := super().read1(size):
                return piece
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Input(data), "utf-8"))
    assert main([*command, "-", "--out", out, "--workers", "1"]) == 130
    assert not Path(out).exists()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data + records(1500)), "utf-8"))


def lay_out_inputs():
    Path("terms.csv").write_bytes(b"term,label\naspirin,Drug\nmigraine,Disease\n")
    Path("in.jsonl").write_bytes(records(1500))
