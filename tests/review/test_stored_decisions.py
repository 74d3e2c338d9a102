"""Decisions files of every format, as their releases wrote them. None of these files may ever change."""

import json
from pathlib import Path

from lexspan import Matcher
from lexspan.terms.decisions import Decisions
from lexspan.terms.term import Term

STORED = Path(__file__).parent / "stored"
# A text and its lists, and what release 0.1.0 made of them with its file: the mentions, and a model's lists.
EXPECTED = json.loads((STORED / "format-1.expected.json").read_text(encoding="utf-8"))


def lists(source):
    return [Term(*row) for row in source["terms"]], [Term(name, "") for name in source["excluded"]]


def mentions(lessons, text):
    return [[e.text, e.label, e.concept] for e in Matcher.of(lessons.terms, lessons.excluded)(text)]


def test_format_1_gives_the_mentions_that_it_gave():
    lessons = Decisions.read(STORED / "format-1.decisions.jsonl").teach(*lists(EXPECTED))
    assert mentions(lessons, EXPECTED["text"]) == EXPECTED["mentions"]
    assert lessons.uses == []


def test_format_1_comes_back_out_of_a_model_that_learned_it():
    decisions, model = Decisions.read(STORED / "format-1.decisions.jsonl"), EXPECTED["model"]
    assert decisions.unlearned(model["note"]) == 0
    assert list(map(set, decisions.retract(*lists(model), model["note"]))) == list(map(set, lists(EXPECTED)))


def test_format_1_keeps_every_line_when_it_is_written_again(tmp_path):
    Decisions.read(old := STORED / "format-1.decisions.jsonl").write(new := tmp_path / "new.jsonl")
    assert new.read_bytes().splitlines()[1:] == old.read_bytes().splitlines()[1:]
    assert Decisions.read(new) == Decisions.read(old)


def test_format_2_gives_terms_and_judged_uses():
    lessons = Decisions.read(STORED / "format-2.decisions.jsonl").teach(*lists(EXPECTED))
    assert mentions(lessons, "ASA for knee pain, a tablet") == [
        ["ASA", "Drug", "D1"],
        ["knee pain", "Symptom", None],
        ["tablet", "Drug", None],
    ]
    assert (lessons.confirmed, lessons.contextual) == ({"ASA", "knee pain"}, {"Colds"})
    assert [(text, text[start:end], label) for text, start, end, label in lessons.uses] == [
        ("😀 My knee pain is back.", "knee", None),
        ("😀 My knee pain is back.", "knee pain", "Symptom"),
        ("I have a cold.", "cold", "Symptom"),
        ("Use cold water.", "cold", None),
        ("A cold sore.", "cold", None),
        ("A cold sore.", "cold sore", "Symptom"),
    ]
