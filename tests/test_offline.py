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


@pytest.fixture(scope="module")
def scene(model, tmp_path_factory):
    """The folder of a program that tagged, in an environment that switches no library's telemetry off."""
    folder = tmp_path_factory.mktemp("privacy")
    (home := folder / "home").mkdir()
    environment = {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR", "TEMP"], str(home))
    words = [sys.executable, "-c", PROGRAM, model, EXAMPLES / "terms.csv", EXAMPLES / "notes.jsonl"]
    if strace := shutil.which("strace"):  # it sees native libraries and workers, which Python's hooks do not
        words = [strace, "-f", "--seccomp-bpf", "-qq", "-e", "trace=%network", "-o", "calls", *words]
    subprocess.run(words, cwd=folder, env=environment, check=True)
    return folder


def test_tagging_writes_nothing_at_home(scene):
    assert list((scene / "home").iterdir()) == []
    assert b'"label":"Drug"' in (scene / "matched.jsonl").read_bytes()


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_tagging_opens_no_connection(scene):
    calls = (scene / "calls").read_text(encoding="utf-8")
    assert "socketpair(" in calls  # the workers' pipes, which show that the calls were seen
    assert re.findall(r"(?:connect|sendto|sendm?msg)\(.*AF_INET.*", calls) == []
