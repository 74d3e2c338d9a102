from pathlib import Path

import pytest

from lexspan.cli import main

STORED_MODEL = Path(__file__).parents[1] / "stored" / "format-1" / "default"


@pytest.fixture
def explain(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    terms = "Access\nC\nWAS\nred pepper\npepper mill\ntumour\ncard\nExcel [cased]\nrenal failure\n"
    Path("terms.txt").write_text(terms, encoding="utf-8")
    Path("never.txt").write_text("gym access [blocks]\ncard\n", encoding="utf-8")

    def run(*words):
        status = main(["explain", *words, "--terms", "Skill=terms.txt", "--exclude", "never.txt"])
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        (
            "access",
            "Free access",
            ["5-11: Free [access]", "Tagged Skill from the list", "its case", "[cased]"],
        ),
        ("tumors", "Two tumors", ["Tagged Skill", 'another spelling of the term "tumour" (Skill)']),
        ("RF", "Then RF. Renal failure (RF)", ["as a short form that the document defines"]),
        ("C", "Years of C++", ["Not tagged.", "a part of a longer name"]),
        ("was", "It was", ['It is not the term "WAS" (Skill): an acronym keeps its capitals']),
        ("excel", "We excel", ['"Excel [cased]"', "only in its own case"]),
        ("access", "Free gym access", ['inside "gym access", an exclusion that blocks']),
        ("card", "A card", ["which an exclusion overrules", 'the exclusion "card"']),
        ("pepper mill", "A red pepper mill", ['It overlaps "red pepper"', "the leftmost wins"]),
        ("red pepper", "red\n\npepper", ["from one paragraph"]),
        ("access", "inaccessible", ["a part of a longer word"]),
        ("acess", "Free acess", ["No term is spelled like it", 'Nearest in the list: "Access"', "To tag it"]),
        ("gone", "Free access", ['The text does not hold "gone"']),
    ],
)
def test_it_says_why(explain, phrase, text, expected):
    printed = explain(phrase, "--text", text)
    assert [part for part in expected if part not in printed] == []


def test_it_looks_in_files_and_says_when_there_is_more(explain):
    Path("note.txt").write_text("Access, \x1b access and ACCESS", encoding="utf-8")
    printed = explain("access", "note.txt", "--top", "2")
    assert printed.count("Tagged Skill") == 2 and "These are the first 2" in printed
    assert printed.startswith("note") and "\x1b" not in printed


def test_it_gives_a_models_opinion(explain):
    printed = explain("tumour", "--model", str(STORED_MODEL), "--threshold", "0.3")
    assert "The model" in printed and "the threshold is 0.30" in printed and '"tumour" (Skill)' in printed


def test_it_needs_a_list_or_a_model(capsys):
    assert main(["explain", "aspirin"]) == 1
    assert "Give --terms" in capsys.readouterr().err
