import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexspan
from lexspan.terms.answers import JudgedUse
from lexspan.terms.decisions import Decisions
from lexspan.terms.term import Term

LIST = [Term("aspirin", "Drug", "D1"), Term("Colds", "Drug", "C1"), Term("NO", "Drug"), Term("joint", "Drug")]


def accept(phrase, label="Drug", **more):
    return {"answer": "accept", "phrase": phrase, "label": label, **more}


def reject(phrase):
    return {"answer": "reject", "phrase": phrase}


def found(records, text, excluded=(), terms=LIST, language="en"):
    lessons = Decisions(records).teach(terms, [Term(name, "") for name in excluded], language)
    matcher = lexspan.Matcher.of(lessons.terms, lessons.excluded, language)
    return [(e.text, e.label, e.concept) for e in matcher(text)]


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
    terms, excluded, *_ = Decisions(records).teach(LIST, [])
    assert [term.text for term in terms[-3:]] == ["joint", "joint pain", "dope"]
    assert excluded == [Term("some dope", "")]


def test_an_answer_reaches_the_lists_other_spellings():
    terms, text = [Term("infección", "Drug", "I1")], "infección, infecciones"
    assert found([reject("infecciones")], text, terms=terms, language="es") == []
    assert found([accept("infecciones", "Sign")], text, terms=terms, language="es") == [
        ("infección", "Sign", "I1"),
        ("infecciones", "Sign", "I1"),
    ]


def test_no_to_moved_edges_leaves_the_phrase_that_was_asked_about():
    records = [reject("joint pain") | {"asked": "joint"}]
    assert found(records, "joint pain") == [("joint", "Drug", None)]


def test_a_correction_is_two_judged_uses_while_it_stands():
    correction = accept(
        "joint pain", corrects="joint", sentence="A joint pain.", span=[2, 12], wrong_span=[2, 7]
    )
    assert Decisions([correction]).teach(LIST, []).uses == [
        JudgedUse("A joint pain.", 2, 7, None),
        JudgedUse("A joint pain.", 2, 12, "Drug"),
    ]
    assert Decisions([correction, reject("joint pain")]).teach(LIST, []).uses == []


def test_the_note_tells_what_is_unlearned_and_quotes_no_sentence():
    use = {"answer": "reject_use", "phrase": "joint", "sentence": "A joint effort.", "span": [2, 7]}
    decisions = Decisions([{"answer": "depends", "phrase": "joint"}, use, accept("dope")])
    note = decisions.teach(LIST, []).note
    assert "effort" not in json.dumps(note)
    assert (decisions.unlearned({}), decisions.unlearned(note)) == (2, 0)
    decisions.records[1:] = [accept("dope", concept="D1")]
    assert decisions.unlearned(note) == 2


NAMES = st.sampled_from(["aspirin", "aspirin's", "ASPIRIN", "cold", "NO", "no", "joints", "dope", "weed"])


@given(st.lists(st.one_of(st.builds(accept, NAMES, st.sampled_from("AB")), st.builds(reject, NAMES))))
def test_a_file_can_be_taken_back_out_of_a_model_but_not_by_another(records):
    decisions, excluded = Decisions(records), [Term("weed", "")]
    lessons = decisions.teach(LIST, excluded)
    lists, note = [lessons.terms, lessons.excluded], json.loads(json.dumps(lessons.note))
    assert list(map(sorted, decisions.retract(*lists, note))) == [sorted(LIST), excluded]
    assert list(Decisions().retract(*lists, note)) == lists


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_readable_and_survives_an_editor(tmp_path, encoding):
    path, decisions = tmp_path / "d.jsonl", Decisions([accept("neumonía\u2028x"), reject("阿司匹林")])
    decisions.write(path)
    text = path.read_text(encoding="utf-8")
    assert text.startswith('{"lexspan_decisions": 2') and "阿司匹林" in text
    path.write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert Decisions.read(path) == decisions


def test_an_empty_field_is_absent(tmp_path):
    line = json.dumps(reject("a") | {"label": "", "name": None})
    (path := tmp_path / "d.jsonl").write_bytes(f"{line}\r{line}".encode())
    assert Decisions.read(path).records == [reject("a")] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<<<<<<< HEAD", "line 2: give a JSON object"),
        ('{"answer": ["yes"]}', "one of accept, reject"),
        ('{"answer": "accept", "phrase": "x"}', 'line 2: "label"'),
        ('{"answer": "reject", "phrase": " "}', 'line 2: "phrase"'),
        ('{"answer": "reject", "phrase": "\\ud800"}', 'line 2: "phrase"'),
        ('{"answer": "recall", "sample": "a", "item": 0, "right": -1, "missed": 0}', 'line 2: "right"'),
        ('{"answer": "reject_use", "phrase": "x", "sentence": "x", "span": [0, 2]}', 'line 2: "span"'),
        ('{"answer": "accept", "phrase": "x", "label": "A", "wrong_span": [0, 1]}', 'line 2: "wrong_span"'),
        ('{"lexspan_decisions": 3}', "Upgrade"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (path := tmp_path / "d.jsonl").write_text(f"{json.dumps(reject('a'))}\n{line}", encoding="utf-8")
    with pytest.raises(lexspan.LexspanError, match=cause):
        Decisions.read(path)
