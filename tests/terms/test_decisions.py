import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexspan
from lexspan.terms.decisions import Decisions
from lexspan.terms.term import Term

LIST = [Term("aspirin", "Drug", "D1"), Term("Colds", "Drug", "C1"), Term("NO", "Drug"), Term("joint", "Drug")]


def accept(phrase, label="Drug", **more):
    return {"answer": "accept", "phrase": phrase, "label": label, **more}


def reject(phrase):
    return {"answer": "reject", "phrase": phrase}


def found(records, text, excluded=()):
    terms, excluded, _ = Decisions(records).apply(LIST, [Term(name, "") for name in excluded])
    return [(e.text, e.label, e.concept) for e in lexspan.Matcher.of(terms, excluded)(text)]


def test_answers_overrule_the_lists_and_keep_ids():
    records = [accept("dope"), accept("cold", "Symptom"), reject("Joints"), reject("no"), accept("Aspirin")]
    assert found(records, "Dope, a cold, a joint, no NO, aspirin", excluded=["dope"]) == [
        ("Dope", "Drug", None),
        ("cold", "Symptom", "C1"),
        ("NO", "Drug", None),
        ("aspirin", "Drug", "D1"),
    ]


def test_the_last_answer_holds():
    assert found([accept("dope"), reject("dope"), reject("weed"), accept("weed")], "dope weed") == [
        ("weed", "Drug", None)
    ]


def test_a_rejection_spares_the_names_inside_it():
    assert found([reject("aspirin dose")], "an aspirin dose") == [("aspirin", "Drug", "D1")]


def test_a_correction_rejects_a_longer_phrase_and_not_a_shorter():
    records = [accept("joint pain", corrects="joint"), accept("dope", corrects="some dope")]
    terms, excluded, _ = Decisions(records).apply(LIST, [])
    assert [term.text for term in terms[-3:]] == ["joint", "joint pain", "dope"]
    assert excluded == [Term("some dope", "")]


NAMES = st.sampled_from(["aspirin", "ASPIRIN", "cold", "NO", "no", "joints", "dope", "weed"])


@given(st.lists(st.one_of(st.builds(accept, NAMES, st.sampled_from("AB")), st.builds(reject, NAMES))))
def test_a_file_can_be_taken_back_out_of_a_model_but_not_by_another(records):
    decisions, excluded = Decisions(records), [Term("weed", "")]
    *lists, note = decisions.apply(LIST, excluded)
    note = json.loads(json.dumps(note))
    assert list(map(sorted, decisions.retract(*lists, note))) == [sorted(LIST), excluded]
    assert list(Decisions().retract(*lists, note)) == lists


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_readable_and_survives_an_editor(tmp_path, encoding):
    path, decisions = tmp_path / "d.jsonl", Decisions([accept("neumonía\u2028x"), reject("阿司匹林")])
    decisions.write(path)
    text = path.read_text(encoding="utf-8")
    assert text.startswith('{"lexspan_decisions": 1') and "阿司匹林" in text
    path.write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert Decisions.read(path) == decisions


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<<<<<<< HEAD", "line 2: give a JSON object"),
        ('{"answer": ["yes"]}', "one of accept, reject"),
        ('{"answer": "accept", "phrase": "x"}', 'line 2: "label"'),
        ('{"answer": "reject", "phrase": " "}', 'line 2: "phrase"'),
        ('{"answer": "reject", "phrase": "\\ud800"}', 'line 2: "phrase"'),
        ('{"answer": "recall", "sample": "a", "item": 0, "right": -1, "missed": 0}', 'line 2: "right"'),
        ('{"lexspan_decisions": 2}', "Upgrade"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (path := tmp_path / "d.jsonl").write_text(f"{json.dumps(reject('a'))}\n{line}", encoding="utf-8")
    with pytest.raises(lexspan.LexspanError, match=cause):
        Decisions.read(path)
