"""Writing a file or a folder whole, or not at all, and in private until it is finished."""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lexspan.errors import LexspanError

StrPath = str | os.PathLike[str]

STAGE_NAME = re.compile(r"\.(?P<target>.+)\.[a-z0-9_]{8}\.partial")
MOST_LINKS = 40
"""How many symbolic links in a row are followed, as on Linux."""
CROWDED = 1000
"""Entries from which a folder is not searched again at each write, which would take quadratic time."""

_crowded_folders: set[Path] = set()


class _Stage(NamedTuple):
    """A private folder beside the target. Its writer holds the lock for as long as it lives."""

    folder: Path
    target: Path

    @property
    def new(self) -> Path:
        return self.folder / self.target.name

    @property
    def old(self) -> Path:
        return self.folder / f"{self.target.name}.old"

    @property
    def lock(self) -> Path:
        return self.folder / f"{self.target.name}.lock"

    def is_begun(self) -> bool:
        """Whether anything has been written, which happens only under the lock."""
        return self.new.exists() or self.old.exists()

    def clear(self) -> None:
        """Remove it. If it was left between the two renames that swap a folder, do the second first."""
        if self.old.exists() and self.new.exists() and not self.target.exists():
            _move_out(self.new, self.target)
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def staged(target: StrPath) -> Iterator[Path]:
    """Give a path for a new file or folder, which takes `target`'s place if the block succeeds.

    A folder replaces a folder: the caller decides beforehand whether the old one may go.
    """
    if is_stream(target):
        raise LexspanError(
            f"{target}: is a device or a pipe, which cannot be replaced. Name an ordinary file."
        )
    final = Path(target).resolve()
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        if final.parent not in _crowded_folders:
            recover(final)
        stage = _Stage(Path(tempfile.mkdtemp(".partial", f".{final.name}.", final.parent)), final)
        try:
            with locked(stage.lock):
                yield stage.new
                if stage.new.is_dir() and final.is_dir():
                    _keep_permissions(final, stage.new)
                    final.rename(stage.old)
                put_in_place(stage.new, final)
        finally:
            stage.clear()
    except OSError as error:
        raise unwritable(target, error) from error


def recover(target: StrPath) -> None:
    """Clear up after killed writers in `target`'s folder, and bring back any folder that one was swapping."""
    parent = Path(target).resolve().parent
    names: list[str] = []
    with suppress(OSError), os.scandir(parent) as entries:
        names = [entry.name for entry in entries]
    if len(names) >= CROWDED:
        _crowded_folders.add(parent)
    for found in filter(None, map(STAGE_NAME.fullmatch, names)):
        stage = _Stage(parent / found[0], parent / found["target"])
        with suppress(OSError):  # it cannot be entered, or its writer is alive
            if stage.is_begun() and is_ours(stage.folder):
                with locked(stage.lock):
                    pass
                stage.clear()


def is_ours(folder: Path) -> bool:
    """Whether this user made a folder. On a mounted disk our files may have another uid than we do."""
    with tempfile.TemporaryFile(dir=folder.parent) as probe:
        return not folder.is_symlink() and folder.stat().st_uid == os.fstat(probe.fileno()).st_uid


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that ends with this process. Raises `TimeoutError` if someone else holds it."""
    from filelock import FileLock  # slow to import

    with ExitStack() as stack:
        with suppress(NotImplementedError):  # some network file systems have no locks
            stack.enter_context(FileLock(path, blocking=False))
        yield


def put_in_place(new: Path, target: Path) -> None:
    """Move finished work out of a private folder, with the permissions of the file that it replaces."""
    if target.is_file():
        if sys.platform == "win32":
            import ctypes

            if not ctypes.windll.kernel32.ReplaceFileW(str(target), str(new), None, 0, None, None):
                raise ctypes.WinError()
            return
        _keep_permissions(target, new)
    _move_out(new, target)


def _move_out(new: Path, target: Path) -> None:
    new.replace(target)
    if sys.platform == "win32":  # there, the private folder's access list comes along
        import subprocess

        icacls = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
        subprocess.run([icacls, target, "/reset", "/t", "/l", "/q"], capture_output=True, check=False)


def _keep_permissions(old: Path, new: Path) -> None:
    """Give `new`, and whatever is in it, the owner, mode and access list of its namesake in `old`."""
    if sys.platform == "win32" or old.is_symlink() or new.is_symlink() or old.is_dir() != new.is_dir():
        return
    for child in new.iterdir() if new.is_dir() else ():
        if (old / child.name).exists():
            _keep_permissions(old / child.name, child)
    before, written = old.stat(), new.stat()
    with suppress(OSError):  # some file systems have no modes
        shutil.copystat(old, new)
        os.utime(new, ns=(written.st_atime_ns, written.st_mtime_ns))
    with suppress(OSError):
        os.chown(new, -1, before.st_gid)
        os.chown(new, before.st_uid, -1)  # only root may
    if new.stat().st_gid != before.st_gid:  # what one group was allowed is not meant for another
        new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG)


def is_stream(path: StrPath) -> bool:
    """Whether it is a pipe, a device, or a name such as /dev/stdout for something that is already open."""
    path = Path(path)
    return _descriptor(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def open_stream(path: StrPath) -> BinaryIO:
    """Open a stream for writing. If the shell sent it to a file, what the file holds stays."""
    descriptor = _descriptor(Path(path))
    return Path(path).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


def _descriptor(path: Path) -> int | None:
    """The open file that a path stands for: 1 for /dev/stdout."""
    for _ in range(MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def unwritable(target: StrPath, error: OSError) -> LexspanError:
    return LexspanError(
        f"{target}: cannot be written ({error.strerror or error}). Check the path and the free space."
    )
