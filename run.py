"""Set lexspan up in .venv, and then show it at work or test it.

python run.py example    train on examples/, and tag new text
python run.py test       lint, check types, run the tests, and try the wheel without torch
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TORCH = "torch==2.13.0"  # the release that the tests and the benchmarks ran on
OLDEST_PYTHON = (3, 11)


def run(*command: object, cwd: Path = ROOT) -> None:
    if status := subprocess.run([str(word) for word in command], cwd=cwd, check=False).returncode:
        sys.exit(status)


def environment(folder: Path, *packages: object) -> Path:
    """A virtual environment with some packages, and its Python. It is kept until pyproject.toml changes."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(packages).encode()).hexdigest()
    if not (done := folder / f"installed-{wanted[:16]}").exists():
        print(f"Installing into {folder}. The first time takes a few minutes.", file=sys.stderr)
        if not shutil.which("pip", path=python.parent):  # a Python that is in use cannot be written over
            venv.create(folder, with_pip=True)
        run(python, "-m", "pip", "install", "--quiet", *packages)
        done.touch()
    return python


def example() -> None:
    lexspan = (environment(ROOT / ".venv", TORCH, "--editable", ".[all]"), "-m", "lexspan")
    run(
        *lexspan,
        "train",
        "--terms",
        "examples/terms.csv",
        "--text",
        "examples/notes.jsonl",
        "--out",
        "example-model",
    )
    print("\nWith the list alone:", flush=True)
    run(*lexspan, "match", "--terms", "examples/terms.csv", "examples/new.txt", "--format", "highlight")
    print("With the model:", flush=True)
    run(*lexspan, "tag", "example-model", "examples/new.txt", "--format", "highlight")


def test() -> None:
    python = environment(ROOT / ".venv", TORCH, "--editable", ".[dev]")
    if not (shutil.which("chromium") or shutil.which("chromium-browser")):
        # If the download fails, the browser tests skip and say why.
        subprocess.run([python, "-m", "playwright", "install", "chromium"], check=False)
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(python, "-m", "pytest", "--basetemp", scratch / "tests")
        run(python, "-m", "build", "--wheel", "--outdir", scratch, "--quiet")
        try_the_wheel(scratch, model=scratch / "tests" / "models0" / "model")


def floors() -> list[str]:
    """The oldest release of each dependency that we declare. They have wheels only for the oldest Python."""
    import tomllib  # here, so that an older Python gets as far as our message

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    if sys.version_info[:2] != OLDEST_PYTHON:
        return []
    return [requirement.replace(">=", "==", 1) for requirement in project["dependencies"]]


def try_the_wheel(scratch: Path, model: Path) -> None:
    """Use the base install alone, on the oldest dependencies: a model, a list, a workbook and a code page."""
    bare = environment(scratch / "bare", *scratch.glob("*.whl"), *floors())
    run(bare, "-c", "import importlib.util as u; assert not u.find_spec('torch')", cwd=scratch)
    text = "Déjà vu: Ibuprofen didn’t ease the headaches, so she went to the café."
    (scratch / "note.txt").write_text(text, encoding="cp1252")
    for command in (["tag", model], ["match", "--terms", ROOT / "examples" / "terms.csv"]):
        run(bare, "-m", "lexspan", *command, "note.txt", "--out", "tagged.xlsx", cwd=scratch)
        run(bare, "-m", "lexspan", "convert", "tagged.xlsx", "--out", "tagged.jsonl", cwd=scratch)
        tagged = json.loads((scratch / "tagged.jsonl").read_bytes())
        if tagged["text"] != text or "Ibuprofen" not in [entity["text"] for entity in tagged["entities"]]:
            sys.exit(f"The installed wheel's `{command[0]}` gave a wrong result: {tagged}")
    print("The wheel, installed without torch, tags and matches.")


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("lexspan needs Python 3.11 or later.")
    jobs = {"example": example, "test": test}
    if len(sys.argv) != 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]]()
