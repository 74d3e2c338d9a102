"""Results are kept under a hash of the code that made them, so that none outlives a change."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import lexspan
from lexspan.files import staged

LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "torch", "transformers")


def code_folder(runs: Path) -> Path:
    """Where today's results lie: it changes with lexspan's files, the benchmarks' and the libraries."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for root in (Path(lexspan.__file__).parent, Path(__file__).parent):
        for path in sorted(root.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(root).as_posix().encode() + b"\0" + path.read_bytes())
    return runs / digest.hexdigest()[:12]


def kept(path: Path, measure: Callable[[], Any]) -> Any:
    """What `measure` gives, as JSON at a path under `code_folder`. It runs only if that is not there yet."""
    if not path.exists():
        result = json.dumps(measure())
        with staged(path) as new:
            new.write_text(result, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
