"""Where output goes: checking a path and a format before the work starts, and opening the path."""

import gzip
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from lexspan.errors import LexspanError
from lexspan.files import StrPath, is_stream, open_stream, staged
from lexspan.formats import registry

GZIP_LEVEL = 6


def is_file(out: StrPath | None) -> bool:
    """Whether it names a file or a folder, and not standard output, a pipe or a device."""
    return not _is_standard(out) and not is_stream(str(out))


def _is_standard(out: StrPath | None) -> bool:
    return out is None or str(out) == "-"


def choose(out: StrPath | None, format: str | None, among: Sequence[str] = registry.WRITABLE) -> str:
    """The format to write, or a refusal. The default is the extension's, or else the first of `among`."""
    path = Path("" if _is_standard(out) else str(out))
    if out == "":
        raise LexspanError("The output's path is empty. Name a file, or leave out --out.")
    if not format and not registry.can_write(path):
        raise LexspanError(
            f"{out}: lexspan does not write {registry.suffix(path)} files. Choose another extension, such as "
            ".xlsx, or pass --format."
        )
    name = format or registry.by_suffix(path) or among[0]
    chosen = registry.find(name, among)
    if chosen.folder:
        if not is_file(out) or (path.exists() and not (path.is_dir() and not any(path.iterdir()))):
            raise LexspanError(f"{name} is written as a folder of files. Give --out a new or empty folder.")
    elif not _is_standard(out) and (path.is_dir() or str(out).endswith(("/", os.sep))):
        advice = ", or pass --format brat" if "brat" in among else ""
        raise LexspanError(f"{out} is a folder, but {name} is one file. Name a file{advice}.")
    elif name in ("xlsx", "parquet") and not is_file(out):
        raise LexspanError(f"The {name} format needs a file, not a pipe or a device. Name one with --out.")
    return name


def protect(inputs: Iterable[StrPath], out: StrPath | None) -> None:
    """Refuse an output that would take the place of an input, or be added to one while it is read."""
    target = redirection(sys.stdout) if _is_standard(out) else _ordinary_file(str(out))
    if target is None:
        return
    for path in inputs:
        given = redirection(sys.stdin) if str(path) == "-" else _ordinary_file(path)
        in_its_folder = is_file(out) and Path(path).resolve() in Path(str(out)).resolve().parents
        if (given and os.path.samestat(given, target)) or in_its_folder:
            raise LexspanError(
                f"{out or 'Standard output'} is among the inputs ({path}) and would be lost. "
                "Choose another --out."
            )


def keep_earlier_results(out: StrPath | None) -> None:
    """Refuse to replace them. Call it when the input has turned out to hold no documents."""
    if is_file(out) and (found := _ordinary_file(str(out))) and found.st_size:
        raise LexspanError(f"The input holds no documents, so {out} is left as it was. Check the input.")


def redirection(stream: IO[Any]) -> os.stat_result | None:
    """The ordinary file that the shell has tied to a standard stream, if any."""
    try:
        return _ordinary_file(stream.fileno())
    except (OSError, ValueError, AttributeError):  # a notebook's or a test's stream has no descriptor
        return None


def _ordinary_file(path: StrPath | int) -> os.stat_result | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    return found if stat.S_ISREG(found.st_mode) else None


@contextmanager
def opened(out: StrPath | None) -> Iterator[IO[bytes]]:
    """Open an output, gzipped if its name ends in .gz. A file appears only if the block succeeds."""
    with ExitStack() as stack:
        file: Any
        if _is_standard(out):
            sys.stdout.flush()
            stack.callback(sys.stdout.flush)
            file = getattr(sys.stdout, "buffer", None) or _Notebook()
        elif is_stream(str(out)):
            file = stack.enter_context(open_stream(str(out)))
        else:
            file = stack.enter_context(stack.enter_context(staged(str(out))).open("wb"))
        if str(out).lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0))
        yield file


class _Notebook(io.RawIOBase):
    """Standard output where it takes only text."""

    def write(self, data: Any) -> int:
        sys.stdout.write(bytes(data).decode(errors="replace"))
        return len(data)


def put(chunks: Iterable[bytes], out: StrPath | None) -> None:
    with opened(out) as file:
        file.writelines(chunks)
