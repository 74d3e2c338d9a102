"""`tag` and `match`: options, refusals, and workers."""

import csv
import gzip
import json
import os
import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path

import psutil
import pytest
from running import MATCH, fed, lay_out_inputs, lines, records

import lexspan
from lexspan import formats
from lexspan.cli import main
from lexspan.runs import batch, workers


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_inputs()


def test_match_keeps_order_ids_and_fields(capsys):
    Path("in.jsonl.gz").write_bytes(gzip.compress(records(1500)))
    assert main([*MATCH, "in.jsonl.gz"]) == 0
    output = capsys.readouterr()
    documents = lines(output.out)
    assert [(d["id"], d["ward"]) for d in documents] == [(number, number % 7) for number in range(1500)]
    assert {tuple(d["text"][e["start"] : e["end"]] for e in d["entities"]) for d in documents} == {
        ("migraine", "aspirin")
    }
    assert "Everything else" not in output.err


@pytest.mark.parametrize("out", ["o.jsonl", "o.jsonl.gz", "o.conll", "new/o.pubtator"])
@pytest.mark.parametrize("data", [records(300), b""], ids=["some", "none"])
def test_a_run_writes_what_the_library_would(out, data):
    Path("in.jsonl").write_bytes(data)
    documents = list(formats.read("in.jsonl"))
    for document in documents:
        document.entities = lexspan.Matcher("terms.csv")(document.text)
    formats.write(documents, Path("library", out), report=print)
    main([*MATCH, "in.jsonl", "--out", out])
    read = gzip.decompress if out.endswith(".gz") else bytes
    assert read(Path(out).read_bytes()) == read(Path("library", out).read_bytes())
    assert not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ([], {}),
        (["--threshold", "0.02"], {"threshold": 0.02}),
        (["--terms", "ids.csv"], {"terms": "ids.csv"}),
        (["--terms", "ids.csv", "--guess-ids"], {"terms": "ids.csv", "guess": True}),
    ],
)
def test_tag_gives_what_the_loaded_model_does(options, settings, model, notes, capsys):
    Path("ids.csv").write_bytes(b"term,label,id\nibuprofeno,Drug,D1\nheadachy,Symptom,S1\n")
    formats.write(map(lexspan.Document, notes), "notes.jsonl")
    assert main(["tag", str(model), "notes.jsonl", *options]) == 0
    found = [[lexspan.Entity(**e) for e in d["entities"]] for d in lines(capsys.readouterr().out)]
    assert found == list(lexspan.load(model, **settings).pipe(notes))
    assert any(found)


def test_odd_values_pass_through(capsys):
    given = {"id": 2**70, "text": "\ud800 😀\u2028aspirin", "more": {"a": [None, 1.5]}}
    Path("in.jsonl").write_text(json.dumps(given), encoding="utf-8")
    assert main([*MATCH, "in.jsonl"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [e["start"] for e in result.pop("entities")] == [4]
    assert result == given


def test_match_excludes_names_and_reports_terms_with_two_labels(capsys):
    Path("foods.txt").write_bytes(b"aspirin\nrice\n")
    Path("never.txt").write_bytes(b"migraine\n")
    assert main([*MATCH, "--terms", "Food=foods.txt", "--exclude", "never.txt", "in.jsonl"]) == 0
    output = capsys.readouterr()
    assert {(e["text"], e["label"]) for d in lines(output.out) for e in d["entities"]} == {
        ("aspirin", "Drug")
    }
    assert "'aspirin' (Drug, Food)" in output.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "in.jsonl"], "among the inputs"),
        (["--out", "terms.csv"], "among the inputs"),
        (["--resume"], "--out"),
        (["--cluster", "nonsense://", "--out", "o.jsonl"], "no Dask scheduler"),
        (["absent.txt", "--out", "o.jsonl"], "no such file"),
        (["--out", "."], "is a folder"),
        (["--out", "terms.csv/o.jsonl"], "cannot be written"),
        (["--out", "new/"], "is a folder"),
        (["--out", "o.xls"], "does not write .xls"),
        (["--out", "o.jsonl", "--rows", "documents"], "writes a table"),
        (["--out", "/dev/stdout", "--resume"], "--out"),
    ],
)
def test_a_refused_run_changes_nothing(options, cause, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main([*MATCH, "in.jsonl", *options]) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("out", ["o.jsonl", "o.csv"])
@pytest.mark.parametrize("given", ["empty.jsonl", "bad.jsonl", "unreadable", "bare"])
def test_an_input_without_documents_replaces_no_results(given, out, capsys):
    Path("empty.jsonl").touch()
    Path("bad.jsonl").write_bytes(b'{"note": "aspirin"}\n' * 2)
    Path("bare").mkdir()
    Path("unreadable").mkdir()
    Path("unreadable/scan.png").write_bytes(bytes(100))
    Path(out).write_bytes(b"earlier results")
    assert main([*MATCH, given, "--out", out]) == 1
    assert "no documents" in capsys.readouterr().err
    assert Path(out).read_bytes() == b"earlier results"
    assert not list(Path().glob(".*"))


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_log_that_standard_output_is_added_to_keeps_its_lines(format):
    Path("log").write_bytes(b"earlier\n")
    with Path("log").open("ab") as log:
        options = ["in.jsonl", "--out", "/dev/stdout", "--format", format]
        subprocess.run([sys.executable, "-m", "lexspan", *MATCH, *options], stdout=log, check=True)
    assert Path("log").read_bytes().startswith(b"earlier\n")
    assert b"Note 1499" in Path("log").read_bytes()


def test_match_takes_a_language_an_encoding_and_a_row_for_each_document(capsys):
    Path("es.csv").write_bytes("term,label\ninfección,Disease\ntos,Sign\n".encode("cp850"))
    Path("es notes.csv").write_bytes("text,cost\nDos infecciones más,3\nSin infección,4\n".encode("cp850"))
    command = ["match", "--terms", "es.csv", "es notes.csv", "--encoding", "cp850", "--language", "es"]
    assert main(command) == 0
    found = [(e["text"], "negated" in e) for d in lines(capsys.readouterr().out) for e in d["entities"]]
    assert found == [("infecciones", False), ("infección", True)]
    assert main([*command, "--rows", "documents", "--out", "o.csv"]) == 0
    rows = list(csv.DictReader(Path("o.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["cost"], bool(row["Disease"]), row["Sign"]) for row in rows] == [("3", 1, ""), ("4", 0, "")]


@pytest.mark.parametrize(
    ("options", "negated", "told"),
    [([], True, False), (["--context", "none"], False, False), (["--language", "fi"], False, True)],
)
def test_tag_flags_context_or_says_that_it_cannot(options, negated, told, model, capsys):
    Path("note.txt").write_bytes(b"She has no migraine.")
    assert main(["tag", str(model), "note.txt", "--terms", "terms.csv", *options]) == 0
    output = capsys.readouterr()
    assert ('"negated":true' in output.out, "no cues" in output.err) == (negated, told)


def test_a_killed_worker_gets_a_message():
    with fed("--out", "o.jsonl", "--workers", "2") as run:
        run.feed(until=lambda: len(run.workers()) == 2)
        run.workers()[0].kill()
        with pytest.raises(OSError):
            run.feed(until=lambda: False)
        error = run.process.stderr.read().decode()
        assert (run.process.wait(), Path("o.jsonl").exists()) == (1, False)
    assert "A worker process ended" in error
    assert "Traceback" not in error


def test_a_small_input_starts_no_worker(monkeypatch):
    monkeypatch.setattr(workers.processes, "start", None)
    Path("in.jsonl").write_bytes(records(50))
    assert main([*MATCH, "in.jsonl", "--workers", "8"]) == 0


@pytest.mark.parametrize(("terms", "status"), [("terms.csv", 0), ("absent.csv", 1)])
def test_workers_start_before_the_list_is_read_and_end_with_the_run(terms, status, monkeypatch):
    started, start = [], workers.processes.start
    monkeypatch.setattr(workers.processes, "start", lambda work: started.append(start(work)) or started[-1])
    monkeypatch.setattr(batch, "LONG_INPUT", 1000)
    assert main(["match", "--terms", terms, "in.jsonl", "--out", "o.jsonl", "--workers", "2"]) == status
    assert [child.process.is_alive() for child in started] == [False, False]
    assert status or [d["id"] for d in lines(Path("o.jsonl").read_bytes())] == [*range(1500)]


def sign(chunk):
    time.sleep(0.02 if int(chunk) % 5 == 0 else 0.001)
    return b"%b %d" % (chunk, os.getpid())


def test_workers_keep_the_order_and_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0)
    numbers, signers = count(), []
    results = workers.run_locally(sign, (b"%d" % number for number in numbers), workers.Pool(2))
    while len(set(signers[-40:]) - {os.getpid()}) < 2 or os.getpid() in signers[-40:]:
        for result in islice(results, 20):
            number, signer = map(int, result.split())
            assert number == len(signers)
            signers.append(signer)
    assert next(numbers) <= len(signers) + 2 * workers.AHEAD
    results.close()
    assert not any(map(psutil.pid_exists, set(signers) - {os.getpid()}))
