"""Runs on real Dask clusters, on loopback."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from running import MATCH, fed, lay_out_inputs, records, size

from lexspan.cli import main
from lexspan.formats import reading
from lexspan.runs import cluster, parts
from lexspan.runs.jobs import Task
from lexspan.runs.journal import Kept
from lexspan.runs.references import Unseen, by_reference, followed, holds_no_text


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_inputs()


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


@pytest.fixture
def large_inputs():
    """Files of which some have no ids, with a blank line and a bad record that upset the numbering."""
    Path("notes").mkdir()
    for number in range(80):
        Path(f"notes/{number}.txt").write_bytes(b"aspirin " * number)
    Path("bare.jsonl").write_bytes((b'{"text": "no migraine"}\n' * 2000 + b"\n{bad\n") * 2)
    Path("in.csv").write_bytes(b"text,ward\n" + b'"some\naspirin",A\n' * 2000)
    inputs = ["in.jsonl", "notes", "bare.jsonl", "in.csv"]
    assert main([*MATCH, *inputs, "--out", "here.jsonl", "--workers", "1"]) == 1
    return inputs


@pytest.fixture
def scheduler(monkeypatch):
    """The address of a cluster within this process, and all that is sent to its workers."""
    from distributed import Client, LocalCluster

    sent, submit = [], Client.submit
    monkeypatch.setattr(
        Client, "submit", lambda *given, **more: sent.append(given[3]) or submit(*given, **more)
    )
    monkeypatch.setattr(parts, "LARGEST_PART", parts.FIRST_PART)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, local_directory="remote", **local) as started:
        yield started.scheduler_address, sent


def test_workers_that_see_the_files_read_and_write_their_own_parts(
    scheduler, large_inputs, monkeypatch, capsys
):
    address, sent = scheduler
    command = [*MATCH, *large_inputs, "--out", "o.jsonl", "--cluster", address, "--resume"]
    results, add = [], Kept.add

    def add_and_stop_once(self, key, result):
        results.append(result.data)
        if len(results) == 15:
            raise KeyboardInterrupt
        add(self, key, result)

    monkeypatch.setattr(cluster, "LARGEST_BUNDLE", 3)
    monkeypatch.setattr(Kept, "add", add_and_stop_once)
    assert main(command) == 130
    assert main(command) == 1
    assert "Caught up" in capsys.readouterr().err
    assert Path("o.jsonl").read_bytes() == Path("here.jsonl").read_bytes()
    assert all(isinstance(data, Path) for data in results[:15])
    assert len(sent) > 10
    assert not any(b"aspirin" in bundle or b"migraine" in bundle for bundle in sent)
    assert not list(Path().glob(".*"))


def test_workers_that_do_not_see_the_files_are_sent_the_text(scheduler, large_inputs, monkeypatch, capsys):
    def on_another_machine(task):
        if holds_no_text(task):
            raise Unseen
        return task

    monkeypatch.setattr(cluster, "followed", on_another_machine)
    monkeypatch.setattr(cluster, "_leave", Mock(side_effect=FileNotFoundError))
    capsys.readouterr()
    assert main([*MATCH, *large_inputs, "--out", "o.jsonl", "--cluster", scheduler[0]]) == 1
    errors = capsys.readouterr().err
    assert (errors.count("does not see"), errors.count("not valid JSON")) == (1, 2)
    assert Path("o.jsonl").read_bytes() == Path("here.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["in.jsonl", "notes/0.txt"])
@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_bytes(b"another file")])
def test_another_file_of_the_same_name_is_not_taken_for_the_input(name, change):
    Path("notes").mkdir()
    Path("notes/0.txt").write_bytes(b"aspirin")
    first = next(parts.split(reading.sources(Path(name).parts[0])))
    task = by_reference(Task(first.items, 1, first.size))
    followed(task)
    change(Path(name))
    with pytest.raises(Unseen):
        followed(task)


def test_an_absent_scheduler_gets_a_message(capsys):
    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        assert main([*MATCH, "in.jsonl", "--cluster", f"127.0.0.1:{unused.getsockname()[1]}"]) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err
