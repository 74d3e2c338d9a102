"""Your text never leaves your machine: tagging opens no connection, and writes nothing at home."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import EXAMPLES

PROGRAM = """
import sys
sys.modules["torch"] = None  # spaCy would import it, which only takes time
import spacy  # before lexspan, as in many programs

import lexspan
from lexspan.cli import main
from lexspan.runs import workers

model, terms, notes = sys.argv[1:]
assert lexspan.load(model)("Ibuprofen eased the migraine.")
workers.PATIENCE = 0
assert main(["tag", model, notes, "--out", "tagged.xlsx", "--workers", "2"]) == 0
assert main(["match", "--terms", terms, "tagged.xlsx", "--out", "matched.jsonl"]) == 0
"""
CLUSTER_PROGRAM = """
import sys
from distributed import LocalCluster

model, terms, notes = sys.argv[1:]
loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster:
    from lexspan.cli import main  # only now, so that the worker inherits none of its settings

    assert main(["tag", model, notes, "--out", "tagged.jsonl", "--cluster", cluster.scheduler_address]) == 0
"""
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


def watched(program, model, folder, temporary="home"):
    """Run a program in a folder, in an environment that switches no library's telemetry off."""
    for name in ("home", temporary):
        (folder / name).mkdir(exist_ok=True)
    environment = {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(folder / "home"))
    environment |= dict.fromkeys(["TMPDIR", "TEMP"], str(folder / temporary))
    words = [sys.executable, "-c", program, model, EXAMPLES / "terms.csv", EXAMPLES / "notes.jsonl"]
    if strace := shutil.which("strace"):  # it sees native libraries and workers, which Python's hooks do not
        words = [strace, "-f", "--seccomp-bpf", "-qq", "-e", "trace=%network", "-o", "calls", *words]
    subprocess.run(words, cwd=folder, env=environment, check=True)
    return folder


def outgoing(folder):
    calls = (folder / "calls").read_text(encoding="utf-8")
    return re.findall(r"(?:connect|sendto|sendm?msg)\(.*AF_INET.*", calls)


@pytest.fixture(scope="module")
def scene(model, tmp_path_factory):
    return watched(PROGRAM, model, tmp_path_factory.mktemp("privacy"))


def test_tagging_writes_nothing_at_home(scene):
    assert list((scene / "home").iterdir()) == []
    assert b'"label":"Drug"' in (scene / "matched.jsonl").read_bytes()


@needs_strace
def test_tagging_opens_no_connection(scene):
    calls = (scene / "calls").read_text(encoding="utf-8")
    assert "socketpair(" in calls  # the workers' pipes, which show that the calls were seen
    assert outgoing(scene) == []


@needs_strace
def test_a_cluster_talks_only_to_itself_and_writes_nothing_at_home(model, tmp_path):
    watched(CLUSTER_PROGRAM, model, tmp_path, temporary="scratch")  # Dask keeps a scratch folder
    assert b'"label":"Drug"' in (tmp_path / "tagged.jsonl").read_bytes()
    assert list((tmp_path / "home").iterdir()) == []
    calls = outgoing(tmp_path)
    assert calls and [call for call in calls if '"127.0.0.1"' not in call or "htons(53)" in call] == []
