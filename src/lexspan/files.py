"""Writing a file or a folder whole, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lexspan.errors import LexspanError

StrPath = str | os.PathLike[str]


@contextmanager
def staged(target: StrPath) -> Iterator[Path]:
    """Give a path for a new file or folder, which takes `target`'s place if the block succeeds.

    A folder replaces a folder: the caller decides beforehand whether the old one may go.
    """
    final = Path(target).resolve()
    if Path(target).exists() and not (final.is_file() or final.is_dir()):
        raise LexspanError(
            f"{target}: is a device or a pipe, which cannot be replaced. Name an ordinary file."
        )
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=f".{final.name}.", suffix=".partial", dir=final.parent))
        try:
            new, old = stage / final.name, stage / f"{final.name}.old"
            yield new
            if new.is_dir() and final.is_dir():
                final.rename(old)
            try:
                new.replace(final)
            finally:
                if old.exists() and not final.exists():
                    old.rename(final)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        raise LexspanError(
            f"{target}: cannot be written ({error.strerror or error}). Check the path and the free space."
        ) from error
