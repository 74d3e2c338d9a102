"""However the input is cut, and whoever reads the parts, a run gives what one reader would."""

import gzip
import json
import os
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lexspan
from lexspan import formats
from lexspan.cli import main
from lexspan.formats import reading
from lexspan.runs import batch, cutting, parts, sinks, workers

MATCHER = lexspan.Matcher([("aspirin", "Drug")])


@pytest.fixture(autouse=True)
def small_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parts, "FIRST_PART", 16)
    monkeypatch.setattr(parts, "LARGEST_PART", 32)
    monkeypatch.setattr(cutting, "WIDEST_CUT", 128)


def far_ahead(job, tasks, pool):
    """As on a large cluster, every part is sent before any result is known."""
    yield from map(job, list(tasks))


def assert_as_one_reader(monkeypatch, paths, out="out.jsonl"):
    wanted, problems = [], []
    documents = list(formats.read(paths, annotations=False, report=wanted.append))
    for document in documents:
        document.entities = MATCHER(document.text)
    formats.write(documents, f"one-{out}")
    monkeypatch.setattr(batch, "run_locally", far_ahead)
    sink = sinks.choose(out, None, "mentions", [])
    run = batch.Run(MATCHER, sink, workers.Pool(1), None, False, bytes, problems.append, print, int)
    run.tag(reading.sources(paths, annotations=False))
    unpack = gzip.decompress if out.endswith(".gz") else bytes
    assert unpack(Path(out).read_bytes()) == unpack(Path(f"one-{out}").read_bytes())
    assert sorted(problems) == sorted(wanted)


LINES = ['{"text": "aspirin"}', '{"id": "x,y", "text": "é"}', "", "{bad", '["a", "b"]', " " * 200 + "7"]
CELLS = ["aspirin", ",", ",", '"', '"', '""', "\n", "\n", "\r\n", "\r", "é", '"a\nb"', "x" * 70]
quick = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@quick
@given(
    st.lists(st.sampled_from(LINES), max_size=20),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["out.jsonl", "out.jsonl.gz", "out.csv"]),
)
def test_json_lines_keep_their_numbers_and_places(monkeypatch, lines, end, out):
    Path("in.jsonl").write_bytes(end.join([LINES[0], LINES[0], *lines]).encode())
    assert_as_one_reader(monkeypatch, ["in.jsonl", "in.jsonl"], out)


@quick
@given(st.lists(st.sampled_from(CELLS), min_size=10, max_size=60), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_csv_is_cut_only_between_rows_whatever_its_quotation_marks(monkeypatch, cells, encoding):
    top = 'text,"the\r\nward"\r\n' + "aspirin,A\n" * 100
    Path("in.csv").write_bytes((top + "".join(cells)).encode(encoding))
    assert_as_one_reader(monkeypatch, ["in.csv"])


def mixed_folder():
    Path("in/deep").mkdir(parents=True)
    for number in range(5):
        Path(f"in/deep/{number}.txt").write_bytes(b"aspirin " * number)
    Path("in/a.jsonl").write_bytes(b'{"text": "a"}\n{"text": "b"}\n')
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "no aspirin"}\n\n' * 9))
    Path("in/c.csv").write_bytes(b"text,cost\n" + b"more aspirin,3\n" * 9)
    Path("in/d.bin").write_bytes(b"\0" * 99)
    Path("in/e.jsonl").write_bytes(b'{"text": "last"}\n')
    Path("in/e.mbox").write_bytes(b"From a Sat Jan  2 10:00:00 2021\nSubject: Pain\n\nTake aspirin.\n\n" * 3)
    book = openpyxl.Workbook()
    for row in (["text", "day"], ["aspirin again", date(2020, 1, 2)]):
        book.active.append(row)
    book.save("in/f.xlsx")


@pytest.mark.parametrize("out", ["out.jsonl", "out.json"])
def test_a_folder_of_many_kinds_of_file(monkeypatch, out):
    mixed_folder()
    assert_as_one_reader(monkeypatch, ["in"], out)


def test_the_parent_reads_no_record_of_what_can_be_cut(monkeypatch):
    Path("notes").mkdir()
    Path("notes/a.txt").write_bytes(b"aspirin")
    Path("notes/b.html").write_bytes(b"<p>aspirin</p>" * 99)
    Path("c.pdf").write_bytes(b"%PDF-" * 99)
    Path("d.jsonl").write_bytes(b'{"text": "aspirin"}\n' * 9)
    Path("e.csv").write_bytes(b"text,ward\n" + b'"an\naspirin",A\n' * 9)
    Path("f.mbox").write_bytes(b"From a Sat Jan  2 10:00:00 2021\nSubject: Pain\n\nTake aspirin.\n")
    split = list(parts.split(reading.sources(["notes", "c.pdf", "d.jsonl", "e.csv", "f.mbox"])))
    assert {type(item) for part in split for item in part.items} == {parts.Files, parts.Lines, parts.Message}
    assert sum(part.expected for part in split) == 22


def test_fields_count_towards_a_part(monkeypatch):
    Path("in.json").write_text(json.dumps([{"text": "", "more": "x" * 5000}] * 9), encoding="utf-8")
    monkeypatch.setattr(parts, "FIRST_PART", 1000)
    monkeypatch.setattr(parts, "LARGEST_PART", 2000)
    assert len(list(parts.split(reading.sources("in.json")))) == 9


def test_real_workers_read_their_parts_and_tell_the_parent_what_is_wrong(monkeypatch, capsys):
    def only_in_workers(job, tasks, pool):
        try:
            assert all(started.result() for started in pool.start(job))
            yield from workers.in_order(map(pool.submit, tasks), lambda: pool.size)
        finally:
            pool.close()

    mixed_folder()
    Path("in/g.jsonl").write_bytes(b'{"text": "g"}\n{bad\n')
    Path("broken.pdf").write_bytes(b"%PDF-1.4 torn")
    Path("terms.csv").write_bytes(b"term,label\naspirin,Drug\n")
    command = ["match", "--terms", "terms.csv", "in", "--workers", "2"]
    assert main(command) == 1
    alone = capsys.readouterr()
    monkeypatch.setattr(batch, "run_locally", only_in_workers)
    assert main(command) == 1
    together = capsys.readouterr()
    assert together.out == alone.out
    assert f"in{os.sep}g.jsonl, line 2" in together.err
    assert main(["match", "--terms", "terms.csv", "broken.pdf", "--workers", "1"]) == 1
    assert "broken.pdf" in capsys.readouterr().err
