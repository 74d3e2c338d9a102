import json
import pickle
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexspan import LexspanError, Matcher
from lexspan.terms.term import Term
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


def test_scripts_without_spaces():
    assert found(["头痛", "ibuprofen"], "我吃ibuprofen治头痛了") == ["ibuprofen", "头痛"]
    assert found(["ยาแก้ปวด"], "กินยาแก้ปวดแล้ว") == ["ยาแก้ปวด"]
    assert found(["아스피린"], "아스피린을 먹었다") == ["아스피린"]


def test_a_list_in_capitals_is_not_a_list_of_acronyms():
    assert found(["ASPIRIN", "ZINC", "NO"], "No aspirin, but zinc and NO.") == ["aspirin", "zinc", "NO"]
    assert found(["IRON", "TIN", "ZINC", "STEEL", "BRASS"], "iron and Zinc") == ["iron", "Zinc"]
    assert found(["NSAID", "WAS"], "It was.") == []
    assert found(["BRCA1", "WAS", "CAT"], "The cat was WAS.") == ["WAS"]


def test_another_list_takes_nothing_from_one_in_capitals():
    for more in ([], ["gasket"], ["gasket", "O-ring", "seal", "WAS"] * 50):
        assert found(["HOSE", "BOOM", "ENGINE", *more], "It was the boom hose.") == ["boom", "hose"]


def test_a_synonym_of_a_long_name_is_an_acronym_in_any_list():
    terms = [Term("FACE", "X", "1", "FANCONI ANEMIA, GROUP E"), Term("MALARIA", "X", "2", "MALARIA")]
    assert [entity.text for entity in Matcher(terms)("Her face shows FACE.")] == ["FACE"]


NAMES = (
    "HOSE BOOM ENGINE gasket hose Hoses ALL all WAS SQL sql Bill Will C C++ IL-2 IL2 Node.js U.S. tumour II"
)
WRITTEN = st.sampled_from([*NAMES.split(), "type 2", "boom hose", "Power BI", "dolores", "dolor"])
RECASED = st.builds(lambda name, case: case(name), WRITTEN, st.sampled_from([str, str.lower, str.upper]))
LISTS = st.lists(st.tuples(RECASED, st.sampled_from(["Part", "Person"])), min_size=1, max_size=6)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(LISTS, LISTS, st.lists(st.tuples(RECASED, st.sampled_from([" ", " ", ", ", "-", "s "]))), st.randoms())
def test_more_terms_remove_a_match_only_by_overlapping_it(terms, more, words, chance):
    text, both = "".join(word + gap for word, gap in words), terms + more
    chance.shuffle(both)
    hits = Matcher(both).hits([text])[0]
    assert {hit[:2] for hit in Matcher(terms).hits([text])[0]} <= {hit[:2] for hit in hits}


def test_a_cased_term_matches_only_in_its_own_case():
    text = "Access, access, ACCESS, Power BIs, power BI, pH, PH"
    assert found(["Access [cased]", "Power BI [cased]", "pH [cased]"], text) == ["Access", "Power BIs", "pH"]


def test_a_cased_exclusion_leaves_the_other_cases():
    text = "Free access to Access, two accesses"
    assert found(["Access"], text, exclude=[Term("access", "", cased=True)]) == ["Access"]
    assert found(["Access"], text, exclude=[Term("access", "")]) == []


def test_an_exclusion_holds_in_any_case():
    assert (
        found(["can", "all"], "I can. BRING ALL YOUR PILLS", exclude=[Term("Can", ""), Term("ALL", "")]) == []
    )


@pytest.mark.parametrize("lead", ["", "x " * (BLOCK // 2 - 2)])
def test_a_blocking_exclusion_blocks_what_lies_inside_it(lead):
    terms, text = ["access", "gym", "access card"], f"{lead}Gym access, gym access card, access"
    assert found(terms, text, exclude=[Term("gym access", "", blocks=True)]) == ["access card", "access"]


def test_nested_terms_take_little_memory():
    matcher = Matcher([(" ".join(["ab"] * size), "X") for size in range(1, 201)])
    tracemalloc.start()
    try:
        entities = matcher("ab " * 1_001)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [len(entity.text.split()) for entity in entities] == [200] * 5 + [1]
    assert peak < 20e6


def test_a_pile_of_marks_is_matched_like_any_word():
    pile = "\u0301\u0316" * 15_000
    assert found(["zinc", "cafe"], f"a{pile} zinc, tin{pile}") == ["zinc"]


def test_empty_cells_are_empty_texts():
    assert list(map(len, Matcher([("zinc", "X")]).pipe([None, "zinc", float("nan")]))) == [0, 1, 0]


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


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\u2029"])
def test_a_long_form_lies_in_one_paragraph(gap):
    assert found(["failure"], f"Renal{gap}failure (RF), and RF") == ["failure"]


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
