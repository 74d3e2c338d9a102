"""Broken runs, and the work that is kept of them."""

import os
import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest
from running import MATCH, PIPE, fed, interrupt, lay_out_inputs, lines, record, records, size, wait_for

import lexspan
from lexspan import formats
from lexspan.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_inputs()


@pytest.fixture
def tagged(monkeypatch):
    """The texts that a matcher tags in this process."""
    seen, pipe = [], lexspan.Matcher.pipe
    monkeypatch.setattr(lexspan.Matcher, "pipe", lambda self, texts: seen.extend(texts) or pipe(self, texts))
    return seen


@pytest.mark.parametrize("out", ["o.jsonl", "o.jsonl.gz", "o.conll"])
def test_a_resumed_run_equals_an_unbroken_one_with_its_bad_records(out, monkeypatch, capsys, tagged):
    data = record(0) + b'{"text": \n' + records(1500)
    interrupt(monkeypatch, out, data)
    assert "--resume" in capsys.readouterr().err
    before = len(tagged)
    assert main([*MATCH, "-", "--out", out, "--resume", "--workers", "1"]) == 1
    assert "standard input, line 2" in capsys.readouterr().err
    assert 0 < before < len(tagged) == 3001  # each document was tagged once
    Path("in.jsonl").write_bytes(data + records(1500))
    assert main([*MATCH, "in.jsonl", "--out", f"whole-{out}"]) == 1
    assert Path(out).read_bytes() == Path(f"whole-{out}").read_bytes()
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", ["results", "journal"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data + b'{"id', lambda data: data[:50].ljust(len(data), b"\0")],
    ids=["cut", "torn", "unwritten"],
)
def test_what_a_crash_damaged_is_done_again(name, damage, monkeypatch):
    interrupt(monkeypatch, "o.jsonl", records(1500))
    path = Path(".o.jsonl.unfinished", name)
    path.write_bytes(damage(path.read_bytes()))
    assert main([*MATCH, "-", "--out", "o.jsonl", "--resume"]) == 0
    assert [d["id"] for d in lines(Path("o.jsonl").read_bytes())] == [*range(1500)] * 2


@pytest.mark.parametrize(("name", "old"), [("in.jsonl", b"Note 400:"), ("terms.csv", b"Drug")])
def test_a_changed_run_is_not_resumed_but_can_start_afresh(name, old, monkeypatch, capsys):
    interrupt(monkeypatch, "o.jsonl", records(1500))
    kept = Path(".o.jsonl.unfinished/results").read_bytes()
    Path(name).write_bytes(Path(name).read_bytes().replace(old, old.upper()))
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl", "--resume"]) == 1
    assert "differ" in capsys.readouterr().err
    assert Path(".o.jsonl.unfinished/results").read_bytes() == kept
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl"]) == 0
    assert old not in Path("o.jsonl").read_bytes()


@pytest.mark.parametrize(
    "mistake",
    [
        ["in.jsonl", "--text-field", "txet"],
        ["other.txt"],
        ["empty.jsonl", "--resume"],
        ["short.jsonl", "--resume"],
    ],
)
def test_a_mistaken_command_leaves_the_kept_work(mistake, monkeypatch, capsys, tagged):
    interrupt(monkeypatch, "o.jsonl", records(1500))
    Path("other.txt").write_bytes(b"aspirin")
    Path("empty.jsonl").touch()
    Path("short.jsonl").write_bytes(records(5))
    main([*MATCH, *mistake, "--out", "o.jsonl"])
    assert "is kept in" in capsys.readouterr().err
    tagged.clear()
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl", "--resume", "--workers", "1"]) == 0
    assert len(tagged) < 1500 == len(lines(Path("o.jsonl").read_bytes()))
    assert not list(Path().glob(".*"))


def test_of_several_unfinished_runs_the_one_that_got_furthest_goes_on(monkeypatch, tagged):
    for total in (600, 1500, 600):
        interrupt(monkeypatch, "o.jsonl", records(total))
    tagged.clear()
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl", "--resume", "--workers", "1"]) == 0
    assert len(tagged) < 900
    assert [d["id"] for d in lines(Path("o.jsonl").read_bytes())] == [*range(1500)]
    assert not list(Path().glob(".*"))


def interrupt_after_one_part(monkeypatch, command):
    """In that part, nothing is found."""
    parts = count()

    def pipe(self, texts):
        if next(parts):
            raise KeyboardInterrupt
        return [[] for _ in texts]

    with monkeypatch.context() as patch:
        patch.setattr(lexspan.Matcher, "pipe", pipe)
        assert main(command) == 130


def test_a_table_whose_header_changed_is_not_resumed(monkeypatch, capsys):
    rows = b"aspirin,migraine\n" * 2000
    command = [*MATCH, "in.csv", "--out", "o.jsonl", "--resume"]
    Path("in.csv").write_bytes(b"text,other\n" + rows)
    interrupt_after_one_part(monkeypatch, command)
    Path("in.csv").write_bytes(b"other,text\n" + rows)
    assert main(command) == 1
    Path("in.csv").write_bytes(b"text,other\n" + rows)
    assert main(command) == 0
    assert "Caught up" in capsys.readouterr().err


def test_a_folder_resumes_unless_a_file_has_changed(monkeypatch, capsys):
    Path("notes").mkdir()
    for number in range(200):
        Path(f"notes/{number:03}.txt").write_bytes(b"aspirin")
    command = [*MATCH, "notes", "--out", "o.jsonl", "--resume", "--workers", "1"]
    interrupt_after_one_part(monkeypatch, command)
    Path("notes/000.txt").rename("000.txt")
    Path("notes/000.txt").write_bytes(b"migraine")
    assert main(command) == 1
    assert "differ" in capsys.readouterr().err
    Path("000.txt").replace("notes/000.txt")
    assert main(command) == 0
    found = [len(d["entities"]) for d in lines(Path("o.jsonl").read_bytes())]
    assert (len(found), found[0], found[-1]) == (200, 0, 1)


@pytest.mark.skipif(os.name != "posix", reason="needs modes and signals")
@pytest.mark.parametrize("out", ["o.jsonl", "o.conll"])
def test_work_is_private_and_the_output_keeps_its_mode(out):
    def mode(path):
        return stat.S_IMODE(Path(path).stat().st_mode)

    assert main([*MATCH, "in.jsonl", "--out", out]) == 0
    assert mode(out) == mode("in.jsonl")
    Path(out).chmod(0o600)
    with fed("--out", out, "--workers", "1") as run:
        run.feed(until=lambda: size(f".{out}.unfinished/journal"))
        assert {mode(path) for path in Path().glob(".*")} == {0o700}
        run.process.terminate()
        assert run.process.wait() == 143
    assert list(Path().glob(".*")) == [Path(f".{out}.unfinished")]
    assert main([*MATCH, "in.jsonl", "--out", out]) == 0
    assert mode(out) == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_hidden_folder_that_someone_put_there_is_not_used(capsys):
    Path("theirs").mkdir()
    Path(".o.jsonl.unfinished").symlink_to("theirs")
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl"]) == 1
    assert "someone else" in capsys.readouterr().err
    assert not list(Path("theirs").iterdir())


def test_a_run_that_fills_the_disk_goes_on_later(capsys):
    resource = pytest.importorskip("resource")
    full = subprocess.run(
        [sys.executable, "-m", "lexspan", *MATCH, "in.jsonl", "--out", "o.jsonl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        stderr=PIPE,
    )
    assert (full.returncode, b"free space" in full.stderr, Path("o.jsonl").exists()) == (1, True, False)
    assert main([*MATCH, "in.jsonl", "--out", "o.jsonl", "--resume"]) == 0
    assert "Caught up" in capsys.readouterr().err
    assert [d["id"] for d in lines(Path("o.jsonl").read_bytes())] == [*range(1500)]


def test_a_killed_run_leaves_no_output_and_no_orphans_and_resumes(capsys):
    with fed("--out", "o.conll", "--workers", "2") as run:
        run.feed(until=lambda: len(run.workers()) == 2 and size(".o.conll.unfinished/journal"))
        assert main([*MATCH, "in.jsonl", "--out", "o.conll"]) == 1
        assert "another run" in capsys.readouterr().err
        children = psutil.Process(run.process.pid).children()
        run.process.kill()

        def ended(child):
            with suppress(psutil.NoSuchProcess):
                return child.status() == psutil.STATUS_ZOMBIE
            return True

        wait_for(lambda: all(map(ended, children)))
    assert not Path("o.conll").exists()
    Path("in.jsonl").write_bytes(records(run.sent + 10))
    assert main([*MATCH, "in.jsonl", "--out", "o.conll", "--resume", "--workers", "1"]) == 0
    assert "Caught up" in capsys.readouterr().err
    assert len(list(formats.read("o.conll"))) == run.sent + 10
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    "change",
    [
        ["--threshold", "0.9"],
        ["--guess-ids"],
        ["--context", "none"],
        ["--text-field", "ward"],
        ["--terms", "terms.csv"],
    ],
)
def test_tag_resumes_only_with_the_same_model_and_options(change, model, monkeypatch, capsys):
    interrupt(monkeypatch, "o.jsonl", records(600), command=["tag", str(model)])
    Path("in.jsonl").write_bytes(records(600))
    shutil.copytree(model, "moved")
    command = ["tag", "moved", "in.jsonl", "--out", "o.jsonl", "--resume", "--workers", "1"]
    assert main([*command, *change]) == 1
    assert "differ" in capsys.readouterr().err
    assert main(command) == 0
    assert "Caught up" in capsys.readouterr().err
