"""What is read in a folder, and what an output may never destroy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sample_files import read, save

from lexspan import Document, Entity, LexspanError, formats
from lexspan.cli import main


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_folder_with_no_readable_file_leaves_the_old_output(capsys):
    save("in/sub/picture.png", b"\x89PNG\0\0\0")
    save("out.jsonl", "old")
    assert main(["convert", "in", "--out", "out.jsonl"]) == 1
    assert "holds no documents" in capsys.readouterr().err
    assert Path("out.jsonl").read_bytes() == b"old"


@pytest.mark.parametrize("command", ["convert", "count"])
def test_an_empty_input_gives_an_empty_output_but_replaces_no_results(command, capsys):
    save("empty.jsonl", "")
    assert main([command, "empty.jsonl", "--out", "out.csv"]) == 0
    save("out.csv", "old")
    assert main([command, "empty.jsonl", "--out", "out.csv"]) == 1
    assert "left as it was" in capsys.readouterr().err
    assert Path("out.csv").read_bytes() == b"old"


def test_a_damaged_file_is_named_and_the_others_are_read():
    for name in ("a.pdf", "b.docx", "c.xlsx", "d.csv.gz"):
        save(f"in/{name}", b"\x1f\x8bbroken" if "gz" in name else b"PK\x03\x04broken")
    save("in/e.html", "<style>p {}</style><p>Took aspirin.</p>")
    found = read("in")
    assert found.texts == ["Took aspirin."]
    assert [Path(problem.split(":")[0]).name for problem in found.problems] == [
        "a.pdf",
        "b.docx",
        "c.xlsx",
        "d.csv.gz",
    ]


@pytest.mark.parametrize(
    ("out", "options"),
    [
        ("a.jsonl", {}),
        ("z.jsonl.gz", {}),
        ("sub/z.csv", {}),
        ("z.xlsx", {"rows": "documents"}),
        ("z.conll", {}),
        ("sub", {"format": "brat"}),
    ],
)
def test_an_earlier_output_is_not_read_as_input(out, options):
    save("in/b.txt", "took aspirin")
    save("in/c.csv", "id,text\n1,had fever\n2,had fever\n")
    save(
        "in/d.jsonl",
        {"text": "was fine"} if "rows" in options else '{"id":4,"text":"was fine","entities":[]}',
    )
    for path in Path("in").iterdir():
        os.utime(path, (0, 0))
    before = read("in", annotations=False)
    tagged = [Document(d.text, d.id, [Entity(0, 3, "X")], row=d.row) for d in before.documents]
    formats.write(tagged, Path("in", out), **options)
    after = read("in", annotations=False)
    assert after.texts == before.texts
    assert any("earlier output" in remark for remark in after.remarks)


def tagged(folder, out):
    save("terms.txt", "fever\n")
    main(["match", "--terms", "Symptom=terms.txt", folder, "--out", out, "--workers", "1"])


@pytest.mark.parametrize("out", ["in/out.jsonl", "in/out.csv", "in/out.pubtator"])
def test_the_output_of_a_late_subfolder_is_known_too(out, monkeypatch):
    monkeypatch.setattr("lexspan.formats.earlier_outputs.FILES_TO_COMPARE", 1)
    save("in/2023/a.txt", "was fine")
    save("in/2024/a.txt", "Had fever.\nIt passed.")
    tagged("in/2024", out)
    assert read("in", annotations=False).texts == ["was fine", "Had fever.\nIt passed."]


def test_inputs_that_changed_since_do_not_double_the_others():
    for name in "abcde":
        save(f"in/{name}.txt", f"fever {name}")
    tagged("in", "in/out.jsonl")
    Path("in/a.txt").unlink()
    save("in/f.txt", "fever f")
    tagged("in", "again.jsonl")
    assert read("again.jsonl").texts == [f"fever {name}" for name in "bcdefa"]


def test_a_chart_in_the_folder_is_not_read_as_a_document():
    save("in/a.txt", "had fever")
    tagged("in", "out.jsonl")
    assert main(["count", "out.jsonl", "--out", "in/chart.html"]) == 0
    assert read("in").texts == ["had fever"]


def test_two_annotators_brat_folders_are_both_read():
    for annotator in ("first", "second"):
        formats.write([Document("one", "a")], f"in/{annotator}", format="brat")
    assert read("in", annotations=False).texts == ["one", "one"]


def test_a_file_that_adds_a_text_or_wanted_mentions_is_read():
    save("in/a.txt", "one")
    save("in/b.txt", "one")
    formats.write([Document("one", "a"), Document("two")], "in/more.jsonl")
    formats.write([Document("one", "a", [Entity(0, 3, "X")])], "in/gold.jsonl")
    assert read("in").texts == ["one", "one", "one", "one", "two"]


def test_a_text_file_that_is_read_as_another_format_is_told():
    found = read([save("a.txt", '{"text": "a"}\n'), save("b.txt", "Blood group O\nVitamin B-12\nType O\n")])
    assert found.texts == ["a", "Blood group O\nVitamin B-12\nType O\n"]
    assert len(found.remarks) == 1 and "a.txt: read as jsonl" in found.remarks[0]
    assert "read as conll" in read(save("groups", "Donor O\nRecipient B-neg\nMother O\n")).remarks[0]


@pytest.mark.parametrize(("path", "stream"), [("-", "stdin"), ("s.jsonl", "stdout")])
def test_a_redirection_does_not_make_an_input_the_output(path, stream):
    original = save("s.jsonl", '{"text": "a", "spans": []}\n').read_bytes()
    command = [
        sys.executable,
        "-m",
        "lexspan",
        "convert",
        path,
        *(["--out", "s.jsonl"] if path == "-" else []),
    ]
    with Path("s.jsonl").open("rb" if path == "-" else "ab") as file:
        done = subprocess.run(command, stderr=subprocess.PIPE, check=False, **{stream: file})
    assert (done.returncode, Path("s.jsonl").read_bytes()) == (1, original)
    assert b"among the inputs" in done.stderr


def test_output_that_is_redirected_into_the_folder_is_not_read():
    save("in/a.txt", "word " * 5000)
    with Path("in/z.jsonl").open("wb") as file:
        subprocess.run(
            [sys.executable, "-m", "lexspan", "convert", "in"], stdout=file, check=True, timeout=60
        )
    assert len(Path("in/z.jsonl").read_bytes().splitlines()) == 1


@pytest.mark.parametrize("out", ["m.xls", "m.ods", "m.pdf", "m.conllu", "d/", "", "-.arrow"])
def test_an_output_that_would_not_be_what_its_name_says_is_refused(out):
    with pytest.raises(LexspanError, match=r"does not write|is a folder|is empty"):
        formats.write([Document("a")], out)
    assert not list(Path().iterdir())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_never_replaced_by_a_file():
    os.mkfifo(pipe := Path("pipe"))
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    formats.write([Document("a")], pipe)
    assert json.loads(os.read(reader, 1000))["text"] == "a"
    formats.write([Document("a")], pipe, format="csv")
    assert os.read(reader, 1000).startswith(b"id,mention,")
    with pytest.raises(LexspanError, match="pipe or a device"):
        formats.write([Document("a")], pipe, format="xlsx")
    os.close(reader)
    assert pipe.is_fifo()
