"""Whole-or-nothing writing: permissions, streams, and what a killed writer leaves."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from lexspan.files import is_stream, open_stream, recover, staged

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and /dev")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def write_folder(target, content):
    with staged(target) as new:
        new.mkdir()
        (new / "weights").write_bytes(content)


def killed(code):
    prelude = "import os, pathlib; from lexspan.files import staged\n"
    assert subprocess.run([sys.executable, "-c", prelude + code]).returncode == 9


@posix
@pytest.mark.parametrize("earlier", [None, 0o600, 0o664])
def test_a_file_is_private_until_it_gets_the_mode_of_the_one_it_replaces(earlier):
    if earlier:
        Path("out").touch()
        Path("out").chmod(earlier)
        os.utime("out", (0, 0))
    with staged("out") as new:
        new.write_bytes(b"text")
        assert mode(new.parent) == 0o700
    assert mode("out") == (earlier or 0o644)
    assert Path("out").stat().st_mtime > 0


@posix
def test_a_folder_and_its_files_keep_their_modes():
    write_folder("model", b"old")
    assert (mode("model"), mode("model/weights")) == (0o755, 0o644)
    Path("model").chmod(0o750)
    Path("model/weights").chmod(0o600)
    write_folder("model", b"new")
    assert (mode("model"), mode("model/weights")) == (0o750, 0o600)


def test_a_folder_comes_back_after_a_kill_between_the_two_renames():
    write_folder("model", b"old")
    killed(
        "pathlib.Path.replace = lambda *_: os._exit(9)\n"
        "with staged('model') as new: new.mkdir(); (new / 'weights').write_bytes(b'new')"
    )
    recover("model")
    assert Path("model/weights").read_bytes() == b"new"
    assert list(Path().iterdir()) == [Path("model")]


def test_the_next_write_removes_what_a_killed_writer_left_and_nothing_else():
    killed("with staged('lost.csv') as new: new.write_bytes(b'secret'); os._exit(9)")
    Path(".mine.12345678.partial").mkdir()
    with staged("slow") as slow:
        slow.write_bytes(b"alive")
        write_folder("quick", b"")
    assert {path.name for path in Path().iterdir()} == {".mine.12345678.partial", "quick", "slow"}


@posix
def test_a_file_that_the_shell_opened_is_a_stream_and_is_added_to():
    Path("log").write_bytes(b"earlier\n")
    with Path("log").open("ab") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        with open_stream("link") as stream:
            stream.write(b"later\n")
        assert [is_stream(name) for name in ("link", "/dev/stdout", "log", "absent")] == [1, 1, 0, 0]
    assert Path("log").read_bytes() == b"earlier\nlater\n"
