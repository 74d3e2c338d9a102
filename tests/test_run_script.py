"""run.py, which sets the project up."""

import os
import runpy
import subprocess
import venv
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "run.py"))


def test_an_environment_is_updated_while_its_python_runs(tmp_path):
    venv.create(tmp_path, with_pip=True)
    python = tmp_path / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    with subprocess.Popen([python, "-c", "input()"], stdin=subprocess.PIPE) as running:
        SCRIPT["environment"](tmp_path, "--no-index", "--disable-pip-version-check", "pip")
        running.communicate(b"\n")
    assert len(list(tmp_path.glob("installed-*"))) == 1
