"""What is unclear, or no term list, gets a message."""

import gc
import gzip
import zipfile
from pathlib import Path

import pytest
from list_files import saved

from lexspan import LexspanError
from lexspan.terms.lists import read_terms
from lexspan.terms.term import Term

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("terms.csv", "", "terms.csv: the term list is empty"),
        ("terms.csv", "term,label\n\n", "terms.csv: the term list is empty"),
        ("terms.csv", "term,label\na,X\nb,\n", 'line 3: no label for "b"'),
        ("terms.csv", "1,2-DMH\n1,3-DMH\n", 'line 1: no label for "1,2-DMH"'),
        ("terms.csv", "a,D1\nb,D2\nc,D3\n", 'line 1: no label for "a"'),
        ("terms.csv", "term,label\n1,2-DMH,X\n", "line 2: this row has more cells"),
        ("terms.csv", "nombre,tipo\na,X\nb,X\nc,X\n", '"nombre" may be a header'),
        ("terms.csv", "".join(f"a {n},b {n}\n" for n in range(20)), "neither column looks like labels"),
        ("X=terms.csv", "name,mesh_id,omim_id\na,1,2\n", 'the id may be in "mesh_id" or "omim_id"'),
        ("X=terms.csv", 'name,synonyms\na,"b, c"\n', "--synonym-separator"),
        ("terms.csv", '{"label": "X", "pattern": "a"}\n{"label"\n', "line 2: not valid JSON"),
        ("X=terms.csv", '<?xml version="1.0"?>\n<Ontology/>', "not a term list, but XML"),
        ("X=absent.csv", "", "^absent.csv: cannot be read"),
        (r"C:\lists\a=b.csv", "", r"^C:\\lists\\a=b.csv: cannot be read"),
        ([], "", "empty"),
        ([("a", "")], "", 'no label for "a"'),
        ([("a", "X"), (float("nan"), "X")], "", "Term 2 is"),
    ],
)
def test_what_is_unclear_gets_a_message(source, text, message):
    saved(text)
    with pytest.raises(LexspanError, match=message):
        read_terms(source)
    assert gc.isenabled()


def test_patterns_that_are_not_phrases_are_reported():
    lines = [
        "// exported",
        '{"label": "B", "pattern": [{"LOWER": "land"}, {"lower": "\'s"}, {"ORTH": "End"}], "id": 4}',
        '{"label": "B", "pattern": [{"LOWER": "a", "OP": "?"}]}',
        '{"label": "B", "pattern": [{"TEXT": {"REGEX": "a+"}}]}',
        '{"label": "B", "pattern": [{"LEMMA": "be"}]}',
        '{"label": "B", "pattern": "H&M"}',
    ]
    problems = []
    terms = read_terms(saved("\r".join(lines), "a.jsonl"), report=problems.append)
    assert terms == [Term("land's End", "B", "4"), Term("H&M", "B")]
    assert [problem.split(":")[0] for problem in problems] == [f"a.jsonl, line {n}" for n in (3, 4, 5)]
    with pytest.raises(LexspanError, match="not a literal phrase"):
        read_terms("a.jsonl")


@pytest.mark.parametrize(
    ("label", "text", "message"),
    [
        ("Drug=", "aspirin, ibuprofen, codeine, tramadol\n", "on one line"),
        ("Drug=", "drug,maker,count\naspirin,A,3\ncodeine,B,3\ntramadol,C,4\n", '"drug" or "maker"'),
        ("", "aspirin,Aspro\nibuprofen,Advil\ncodeine,Tylex\n", r'What is column 2 \("Aspro"'),
        ("Drug=", "aspirin,Aspro\nibuprofen,Advil\n", "What is column 2"),
        (
            "",
            "aspirin,Aspro\nibuprofen,Advil\nibuprofen,Motrin\ncodeine,Tylex\nwarfarin,Marevan\n",
            "What is column",
        ),
        (
            "Drug=",
            "Brand,Generic\nAdvil,ibuprofen\nMotrin,ibuprofen\nTylenol,paracetamol\n",
            "neither column",
        ),
        ("", "Drug,Symptom\naspirin,fever\ncodeine,rash\ntramadol,cough\n", "neither column"),
    ],
)
def test_a_layout_that_would_lose_or_invent_names_is_refused(label, text, message):
    with pytest.raises(LexspanError, match=message):
        read_terms(label + saved(text))


def test_what_a_spreadsheet_spoiled_is_reported():
    problems = []
    text = "term,id\nTP53,1\n2-Sep,2\n2024-03-01,3\nBRCA1,9.00E+17\nEGFR,5\n"
    terms = read_terms("Gene=" + saved(text), report=problems.append)
    assert [(term.text, term.concept) for term in terms] == [("TP53", "1"), ("BRCA1", None), ("EGFR", "5")]
    assert [problem.split(":")[0] for problem in problems] == [f"terms.csv, line {n}" for n in (3, 4, 5)]
    assert len(read_terms("Day=" + saved("2024-03-01\n2024-03-02\n"))) == 2


@pytest.mark.parametrize(
    "data",
    [
        b"%PDF-1.7\n1 0 obj\n",
        b"{\\rtf1 aspirin}",
        b"<html><body>aspirin</body></html>",
        b'{\n "name": "app",\n "version": "1.0"\n}',
        b'{"text": "We gave aspirin.", "entities": []}\n{"text": "None.", "entities": []}\n',
        b"drugs:\n  - aspirin\n  - codeine\n",
        b"[drugs]\nfirst = aspirin\nsecond = codeine\n",
        b"CREATE TABLE drugs (name text);\nINSERT INTO drugs VALUES ('aspirin');\n",
        b"Prefix(:=<http://example.org/>)\nOntology(\nDeclaration(Class(:Aspirin))\n)\n",
        b"*NEWRECORD\nRECTYPE = D\nMH = Aspirin\nUI = D1\n",
        b"The patient was given aspirin for a week.\nShe had no more pain after the first day.\n",
    ],
)
def test_a_file_that_is_no_list_is_refused(data):
    Path("a.txt").write_bytes(data)
    with pytest.raises(LexspanError, match="not a term list"):
        read_terms("X=a.txt")


def test_a_program_and_wrapped_prose_are_refused():
    prose = (
        "The fitter came in on Monday to look at the boom. He found that the\n"
        "hose had worn through where it passes over the frame, and that the\n"
        "pump had been running dry for most of the week, which is why it had\n"
        "seized.\n"
    )
    for name in (saved(prose, "notes.txt"), saved("import os\nimport sys\n", "job.py")):
        with pytest.raises(LexspanError, match="not a term list"):
            read_terms({"X": name})


@pytest.mark.parametrize("line", [b"word\n", b"word ", b"901\t|\tfinch\t|\t\t|\tcommon name\t|\n"])
def test_a_list_that_unpacks_without_end_is_refused(line, monkeypatch):
    monkeypatch.setattr("lexspan.terms.lists.files.ALWAYS_UNPACKED", 1000)
    Path("a.gz").write_bytes(gzip.compress(line * 200_000))
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", line * 200_000)
    for name in ("a.gz", "a.zip"):
        with pytest.raises(LexspanError, match="past the limit"):
            read_terms({"X": name})
