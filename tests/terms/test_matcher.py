import json
import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexspan import LexspanError, Matcher
from lexspan.text.words import BLOCK


def found(terms, text, **options):
    return [entity.text for entity in Matcher([(term, "X") for term in terms], **options)(text)]


@pytest.mark.parametrize("name", ["match.jsonl", "variants.jsonl"])
def test_the_shared_cases(shared, name):
    for line in (shared / "cases" / name).read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        terms = [(term["term"], term["label"]) for term in case["terms"]]
        matcher = Matcher(terms, language=case.get("language", "en"))
        expected = [(e["start"], e["end"], e["label"], e["text"]) for e in case["entities"]]
        assert [(e.start, e.end, e.label, e.text) for e in matcher(case["text"])] == expected, case["id"]


SAME = [
    ("aspirin", "ASPIRIN"),
    ("straße", "STRASSE"),
    ("İzmir", "izmir"),
    ("ılık", "ILIK"),
    ("οδός", "ΟΔΌΣ"),
    ("fibre", "ﬁbre"),
    ("ﬂuoxetine", "Fluoxetine"),
    ("iPhone", "ｉＰｈｏｎｅ"),
    ("µ-opioid", "μ opioid"),
    ("H2O", "H₂O"),
    ("pâté", unicodedata.normalize("NFD", "PÂTÉ")),
    (unicodedata.normalize("NFD", "año"), "año"),
    ("neumonía", "neumonia"),
    ("neumonia", "neumonía"),
    ("hydrogen", "hy\u00addro\u200dgen"),
    ("hydrogen", "hydro\u200bgen"),
    ("Crohn's disease", "Crohn’s disease"),
    ("beta blocker", "beta–blockers"),
    ("beta-blocker", "betablocker"),
    ("betablocker", "beta-blocker"),
    ("non-small-cell cancer", "nonsmall cell cancer"),
    ("IL-2", "IL2"),
    ("B12", "b12"),
    ("( R)-alpha - methylhistamine", "(R)-alpha-methylhistamine"),
    ("drive belt", "drive\r\n belt"),
    ("drive belt", "drive\u3000\tbelt"),
    ("virus", "viruses"),
    ("allergy", "allergies"),
    ("psychosis", "psychoses"),
    ("varón", "varones"),
    ("seizures", "seizure"),
    ("SSRI", "SSRIs"),
    ("SSRIs", "SSRI"),
    ("iPad", "ipad"),
    ("mTOR", "MTOR"),
    ("Łódź", "Lodz"),
    ("œdème", "oedeme"),
    ("Crohn's", "Crohn´s"),
    ("aspirin", "aspi-\nrin"),
    ("beta-blocker", "beta - blocker"),
    ("C++", "C++"),
    ("Rh-", "Rh-"),
    ("eye", "eyes"),
    ("बुखार", "बुखार"),
    ("아스피린", unicodedata.normalize("NFD", "아스피린")),
    ("ガス", "ｶﾞｽ"),
]
DIFFERENT = [
    ("año", "ano"),
    ("campaña", "campana"),
    ("té", "te"),
    ("pâté", "pâte"),
    ("мой", "мои"),
    ("WAS", "was"),
    ("NO", "No"),
    ("In", "in"),
    ("AIDS", "aids"),
    ("AT-10", "at 10"),
    ("atrophy", "a trophy"),
    ("rat", "rates"),
    ("news", "new"),
    ("type I", "type is"),
    ("1-2 diol", "12 diol"),
    ("Rh-", "Rh"),
    ("drive belt", "drive\n\nbelt"),
    ("carpet", "car\n- pet"),
    ("red-pepper", "red\n- pepper"),
    ("heart attack", "heart — attack"),
    ("notable", "not - able"),
    ("iron", "ironic"),
    ("cafe", "cafe\u0301s\u0301x"),
    ("कम", "कमी"),
    ("カス", "ガス"),
]


@pytest.mark.parametrize(("term", "phrase"), SAME)
def test_a_spelling_of_a_term_matches(term, phrase):
    assert found([term], f"We saw {phrase} , once.") == [phrase]


@pytest.mark.parametrize(("term", "phrase"), DIFFERENT)
def test_another_word_does_not_match(term, phrase):
    assert found([term], f"We saw {phrase} , once.") == []


def test_scripts_without_spaces():
    assert found(["头痛", "ibuprofen"], "我吃ibuprofen治头痛了") == ["ibuprofen", "头痛"]
    assert found(["ยาแก้ปวด"], "กินยาแก้ปวดแล้ว") == ["ยาแก้ปวด"]
    assert found(["아스피린"], "아스피린을 먹었다") == ["아스피린"]


def test_a_list_in_capitals_is_not_a_list_of_acronyms():
    assert found(["ASPIRIN", "ZINC", "NO"], "No aspirin, but zinc and NO.") == ["aspirin", "zinc", "NO"]
    assert found(["IRON", "TIN", "ZINC", "STEEL", "BRASS"], "iron and Zinc") == ["iron", "Zinc"]
    assert found(["NSAID", "WAS"], "It was.") == []
    assert found(["BRCA1", "WAS", "CAT"], "The cat was WAS.") == ["WAS"]


def test_leftmost_and_then_longest():
    terms = ["red pepper", "pepper mill stand", "red", "mill"]
    assert found(terms, "red pepper mill stand") == ["red pepper", "mill"]


def test_an_exclusion_blocks_its_own_phrase_only():
    terms, text = ["lead", "lead time", "pain", "AIDS"], "Lead time, severe pain, AIDS"
    assert found(terms, text, exclude=["lead time", "severe pain", "aid"]) == ["Lead", "pain", "AIDS"]


def test_abbreviations_take_the_label_and_concept_of_their_long_form():
    matcher = Matcher([("renal failure", "Disease", "D1"), ("RF", "Device", "X9"), ("TNF", "Gene", "G1")])
    text = "RF first. Renal failure (RF), acute renal failure (ARF), tumour necrosis factor (TNF); RFs, ARF."
    assert [(e.text, e.label, e.source, e.concept) for e in matcher(text)] == [
        ("RF", "Disease", "abbreviation", "D1"),
        ("Renal failure", "Disease", "list", "D1"),
        ("RF", "Disease", "abbreviation", "D1"),
        ("renal failure", "Disease", "list", "D1"),
        ("ARF", "Disease", "abbreviation", None),
        ("TNF", "Gene", "list", "G1"),
        ("RFs", "Disease", "abbreviation", "D1"),
        ("ARF", "Disease", "abbreviation", None),
    ]
    assert [e.label for e in matcher("RF alone")] == ["Device"]


def test_a_term_with_two_labels_or_two_ids():
    matcher = Matcher(
        [("cold", "Illness"), ("Cold", "Weather"), ("flu", "Illness", "1"), ("flu", "Illness", "2")]
    )
    assert matcher.ambiguous == {"cold": ["Illness", "Weather"]}
    assert [(e.text, e.score, e.concept) for e in matcher("cold, flu")] == [
        ("cold", 0.5, None),
        ("flu", 1, None),
    ]


@pytest.mark.parametrize("filler", ["x", "word ", "字", "- ", "\u0301"])
def test_a_long_document_is_matched_across_every_cut(filler):
    matcher = Matcher([("stainless steel", "X")])
    for shift in (-16, -10, -9, -1, 0):
        lead = (filler * BLOCK)[: BLOCK + shift - 1]
        text = f"{lead} stainless steel {filler * 2 * BLOCK} stainless steel"
        assert [e.start for e in matcher(text)] == [BLOCK + shift, len(text) - 15]


def test_bad_calls_are_named():
    matcher = Matcher([("zinc", "X")])
    with pytest.raises(LexspanError, match="Text 2 is int"):
        list(matcher.pipe(["zinc", 7]))
    with pytest.raises(LexspanError, match="one string"):
        list(matcher.pipe("zinc"))
    with pytest.raises(LexspanError, match="would give its keys"):
        list(matcher.pipe({"id": "zinc"}))
    with pytest.raises(LexspanError, match="one term on each line"):
        Matcher([("zinc " * 1000, "X")])


def test_a_matcher_pickles():
    matcher = pickle.loads(pickle.dumps(Matcher([("zinc", "X"), ("tin", "X")], exclude=["tin"])))
    assert [e.text for e in matcher("zinc, tin")] == ["zinc"]


TERMS = ["zinc", "zinc oxide", "ZnO", "茶", "crème"]
PARTS = st.one_of(
    st.text(st.characters(), max_size=4), st.sampled_from([*TERMS, " ", "-", " (ZO)", "\n", "\ud800"])
)


@given(st.lists(st.lists(PARTS, max_size=10).map("".join), max_size=5))
def test_offsets_hold_and_batches_change_nothing(texts):
    matcher = Matcher([(term, "X") for term in TERMS])
    together = list(matcher.pipe(texts))
    assert together == [matcher(text) for text in texts]
    for text, entities in zip(texts, together, strict=True):
        assert all(text[e.start : e.end] == e.text != "" for e in entities)
        assert all(left.end <= right.start for left, right in zip(entities, entities[1:], strict=False))  # noqa: RUF007


@given(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=12))
def test_any_name_matches_itself(name):
    name = f"x{name}"
    assert found([name], f"( {name} )") == [name]
