"""`tag` and `match`, from one small file to broken and resumed runs, workers and a cluster."""

import gzip
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pytest

import lexspan
from lexspan import formats
from lexspan.cli import main
from lexspan.runs import workers

MATCH = ["match", "--terms", "terms.csv"]
PIPE = subprocess.PIPE


def record(number):
    text = f"Note {number}: {'very ' * (number % 40)}bad migraine, eased by aspirin."
    return json.dumps({"id": number, "text": text, "ward": number % 7}).encode() + b"\n"


def records(total):
    return b"".join(map(record, range(total)))


def lines(data):
    return [json.loads(line) for line in data.splitlines()]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_bytes(b"term,label\naspirin,Drug\nmigraine,Disease\n")
    Path("in.jsonl").write_bytes(records(1500))


@pytest.fixture
def tagged(monkeypatch):
    """The texts that a matcher tags in this process."""
    seen, pipe = [], lexspan.Matcher.pipe
    monkeypatch.setattr(lexspan.Matcher, "pipe", lambda self, texts: seen.extend(texts) or pipe(self, texts))
    return seen


class Fed:
    """A run in its own process that reads standard input, so that it lasts for as long as a test needs."""

    def __init__(self, process):
        self.process, self.sent = process, 0

    def feed(self, until):
        def step():
            self.process.stdin.write(b"".join(map(record, range(self.sent, self.sent + 500))))
            self.process.stdin.flush()
            self.sent += 500
            return until()

        wait_for(step)

    def workers(self):
        return [p for p in psutil.Process(self.process.pid).children() if "spawn_main" in str(p.cmdline())]


@contextmanager
def fed(*options, command=MATCH):
    code = "import sys, lexspan.cli as c, lexspan.runs.workers as w; w.PATIENCE = 0; sys.exit(c.main())"
    process = subprocess.Popen([sys.executable, "-c", code, *command, "-", *options], stdin=PIPE, stderr=PIPE)
    try:
        yield Fed(process)
    finally:
        process.kill()
        if not process.stderr.closed:
            process.communicate()


def size(path):
    return Path(path).stat().st_size if Path(path).exists() else 0


def interrupt(monkeypatch, out, data, command=MATCH):
    """Press Ctrl-C once `data` has been read."""

    class Input(io.BytesIO):
        def readline(self):
            if line := super().readline():
                return line
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Input(data), "utf-8"))
    assert main([*command, "-", "--out", out, "--workers", "1"]) == 130
    assert not Path(out).exists()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data + records(1500)), "utf-8"))


def test_match_keeps_order_ids_and_fields(capsys):
    Path("in.jsonl.gz").write_bytes(gzip.compress(records(1500)))
    assert main([*MATCH, "in.jsonl.gz"]) == 0
    output = capsys.readouterr()
    documents = lines(output.out)
    assert [(d["id"], d["ward"]) for d in documents] == [(number, number % 7) for number in range(1500)]
    assert {tuple(d["text"][e["start"] : e["end"]] for e in d["entities"]) for d in documents} == {
        ("migraine", "aspirin")
    }
    assert output.err == ""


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


@pytest.mark.parametrize("change", [["--threshold", "0.9"], ["--guess-ids"], ["--terms", "terms.csv"]])
def test_tag_resumes_only_with_the_same_model_and_options(change, model, monkeypatch, capsys):
    interrupt(monkeypatch, "o.jsonl", records(600), command=["tag", str(model)])
    Path("in.jsonl").write_bytes(records(600))
    shutil.copytree(model, "moved")
    command = ["tag", "moved", "in.jsonl", "--out", "o.jsonl", "--resume", "--workers", "1"]
    assert main([*command, *change]) == 1
    assert "differ" in capsys.readouterr().err
    assert main(command) == 0
    assert "Caught up" in capsys.readouterr().err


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
    ],
)
def test_a_refused_run_changes_nothing(options, cause, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main([*MATCH, "in.jsonl", *options]) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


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
    monkeypatch.setattr(workers.multiprocessing, "get_context", None)
    Path("in.jsonl").write_bytes(records(50))
    assert main([*MATCH, "in.jsonl", "--workers", "8"]) == 0


def sign(chunk):
    time.sleep(0.02 if int(chunk) % 5 == 0 else 0.001)
    return b"%b %d" % (chunk, os.getpid())


def test_workers_keep_the_order_and_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 0)
    numbers, signers = count(), []
    results = workers.run_locally(sign, (b"%d" % number for number in numbers), 2)
    while len(set(signers[-40:]) - {os.getpid()}) < 2 or os.getpid() in signers[-40:]:
        for result in islice(results, 20):
            number, signer = map(int, result.split())
            assert number == len(signers)
            signers.append(signer)
    assert next(numbers) <= len(signers) + 2 * workers.AHEAD
    results.close()
    assert not any(map(psutil.pid_exists, set(signers) - {os.getpid()}))


@contextmanager
def dask(*words):
    """A process of a cluster, in a folder that holds none of the client's files."""
    Path("remote").mkdir(exist_ok=True)
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
    with subprocess.Popen(command, cwd="remote", stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cluster_loses_and_doubles_nothing_when_a_worker_is_killed(model):
    from distributed import Client

    shutil.copytree(model, "model")
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", "."]
    with (
        dask("scheduler", "--port", "0"),
        dask(*worker) as doomed,
        Client(scheduler_file="remote/scheduler.json", timeout=120) as client,
        fed("--out", "o.jsonl", "--cluster", client.scheduler.address, command=["tag", "model"]) as run,
    ):

        def busy():
            return client.run_on_scheduler(
                lambda dask_scheduler: any(
                    w.processing or w.has_what for w in dask_scheduler.workers.values()
                )
            )

        client.wait_for_workers(1, timeout=120)
        run.feed(until=lambda: busy() or size(".o.jsonl.unfinished/journal"))
        psutil.Process(doomed.pid).suspend()  # so that it dies holding work
        if not busy():
            run.feed(until=busy)
        shutil.rmtree("model")  # the next worker gets it through the scheduler
        with dask(*worker):
            client.wait_for_workers(2, timeout=120)
            doomed.kill()
            run.feed(until=lambda: True)
            run.process.communicate(timeout=120)
            assert run.process.returncode == 0
            assert "lexspan" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))
    Path("in.jsonl").write_bytes(records(run.sent))
    assert main(["tag", str(model), "in.jsonl", "--out", "here.jsonl", "--workers", "1"]) == 0
    assert Path("o.jsonl").read_bytes() == Path("here.jsonl").read_bytes()


def test_an_absent_scheduler_gets_a_message(capsys):
    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        assert main([*MATCH, "in.jsonl", "--cluster", f"127.0.0.1:{unused.getsockname()[1]}"]) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err
