"""Each paper's recipe, really trained on a tiny encoder."""

import pickle
import random
import re
from itertools import count

import pytest

import lexspan
from lexspan import Document, LexspanError
from lexspan.scoring import evaluate

TERMS = {"Drug": ["sertraline", "ibuprofen"], "Symptom": ["nausea", "back pain"]}
QUICK = {"epochs": 5, "rate": 2e-3, "head_rate": 1e-2, "batch": 8, "dropout": 0, "encoder_dropout": False}


@pytest.fixture(scope="module")
def annotated():
    """Sentences of so few distinct words that a random encoder learns them in a second."""
    rng, words = random.Random(0), [*TERMS["Drug"], *TERMS["Symptom"]]
    fillers = ["and", "with", "the", "after", "my"]
    clauses = (f"{rng.choice(fillers)} {rng.choice(words)} {rng.choice(fillers)}" for _ in count())
    texts = [f"I {next(clauses)} {next(clauses)}. It is {next(clauses)}." for _ in range(60)]
    return list(map(Document, texts, count(), lexspan.Matcher(TERMS).pipe(texts)))


@pytest.mark.parametrize("recipe", ["distant", "bond", "autoner", "crf", "bert-span"])
def test_a_recipe_learns_its_labels_and_tags_by_its_own_method(recipe, annotated, encoder, tmp_path):
    texts = [document.text for document in annotated]
    inputs = (
        {"annotations": annotated} if recipe in ("crf", "bert-span") else {"terms": TERMS, "texts": texts}
    )
    own = {
        "distant": {"rounds": 2, "classifier_epochs": 3, "classifier_depth": 0.5},
        "bond": {"rounds": 1, "period": 20},
        "bert-span": {"empty": 1},
    }
    settings = QUICK | own.get(recipe, {})
    trained = lexspan.train(**inputs, recipe=recipe, encoder=encoder, settings=settings)
    assert not re.search("New names.*: (.*, )?ibuprofen(,|$)", trained.summary, re.MULTILINE)
    trained.save(tmp_path / "model")
    tagger = pickle.loads(pickle.dumps(lexspan.load(tmp_path / "model")))
    found = list(tagger.pipe(texts))
    assert evaluate(annotated, map(Document, texts, range(len(texts)), found))["f1"] > 0.9
    assert {entity.source for entities in found for entity in entities} == {"model"}
    assert [tagger(text) for text in texts[:10]] == found[:10]
    assert tagger("") == []
    without = [[entity for entity in entities if entity.text != "nausea"] for entities in found]
    assert list(lexspan.load(tmp_path / "model", exclude=["nausea"]).pipe(texts)) == without != found
    assert all(entity.text == "nausea" for entity in tagger("nausea"))

    long = "\ufeff" + " ".join(texts).replace(".", ",") * 8  # longer than a block, with no sentence's end
    entities = tagger(long)
    assert all(long[entity.start : entity.end] == entity.text for entity in entities)
    assert entities[-1].end > len(long) - 1000


def test_distant_with_one_label_detects_phrases_and_then_rejects_them(annotated, encoder):
    texts, settings = [document.text for document in annotated], QUICK | {"rounds": 1}
    tagger = lexspan.train(
        {"Drug": TERMS["Drug"]},
        texts,
        phrases=["nausea"],
        recipe="distant",
        encoder=encoder,
        settings=settings,
    )
    assert {entity.text for entities in tagger.pipe(texts) for entity in entities} == set(TERMS["Drug"])
    assert f"{sum(text.count('nausea') for text in texts)} true negatives" in tagger.summary
    assert "nausea" not in str(tagger.model.manifest)


@pytest.mark.parametrize("recipe", ["distant", "autoner"])
def test_a_term_that_holds_a_sentence_break_is_named(recipe, annotated, encoder):
    texts = [document.text for document in annotated] + ["I took Calm! Tea."]
    terms = TERMS | {"Herb": ["Calm! Tea"]}
    settings = QUICK | ({"rounds": 1, "classifier_epochs": 1} if recipe == "distant" else {"epochs": 1})
    summary = lexspan.train(terms, texts, recipe=recipe, encoder=encoder, settings=settings).summary
    assert "cannot learn them: Calm! Tea\n" in summary


def test_the_dictionary_matches_whole_words_in_any_case_and_nothing_else(tmp_path):
    terms = [("WAS", "Disease"), ("A - T", "Disease"), ("ulcer", "Disease", "D1"), ("ulcer pain", "Sign")]
    lexspan.train(terms, recipe="dictionary").save(tmp_path / "model")
    entities = lexspan.load(tmp_path / "model")("It was a-t, at ulcers. Ulcer pain (UP), UP, ULCER\n\npain")
    assert [(entity.text, entity.label, entity.concept) for entity in entities] == [
        ("was", "Disease", None),
        ("a-t", "Disease", None),
        ("Ulcer pain", "Sign", None),
        ("ULCER", "Disease", "D1"),
    ]
    entities = lexspan.load(tmp_path / "model", exclude=["was", "pain"])("It was a-t pain")
    assert [entity.text for entity in entities] == ["a-t"]


def test_the_dictionary_reports_the_matches_that_it_makes():
    terms = [("ulcer", "Disease"), ("cold", "Disease"), ("cold", "Weather")]
    tagger = lexspan.train(terms, ["Ulcers, ulcers and a cold."], recipe="dictionary")
    assert tagger.summary.splitlines()[2:] == [
        "Terms: 3 read, 2 found in the text.",
        "Most frequent matches: cold (1)",
        "Listed under several labels, and given the first: cold (Disease, Weather)",
    ]
    assert [entity.label for entity in tagger("cold")] == ["Disease"]


@pytest.mark.parametrize(
    ("recipe", "key", "value"),
    [
        ("distant", "spies", 1),
        ("distant", "percentile", 101),
        ("distant", "rounds", 0),
        ("bert-span", "loss", "hinge"),
        ("bond", "confidence", 1),
        ("crf", "batch", 0),
        ("autoner", "held_out", 1),
    ],
)
def test_a_bad_setting_is_named(recipe, key, value):
    inputs = {"annotations": []} if recipe in ("crf", "bert-span") else {"terms": TERMS, "texts": []}
    with pytest.raises(LexspanError, match=f"The setting {key} is"):
        lexspan.train(**inputs, recipe=recipe, settings={key: value})


@pytest.mark.parametrize(("plain", "found"), [(False, ["Mg", "ulcers"]), (True, ["Mg", "mg"])])
def test_labels_come_from_the_term_search_or_from_the_papers_plain_match(plain, found, encoder):
    texts = ["The ulcers hurt.", "I took Mg.", "It is 5 mg a day."] * 30
    settings = QUICK | {"plain": plain, "rounds": 1}
    tagger = lexspan.train(
        {"Name": ["ulcer", "Mg"]}, texts, recipe="bond", encoder=encoder, settings=settings
    )
    assert sorted(entity.text for entities in tagger.pipe(texts[:3]) for entity in entities) == found


def test_a_list_that_gives_no_label_is_refused(encoder):
    terms = [("ulcer", "Disease"), ("ulcer", "Sign")]
    with pytest.raises(LexspanError, match="several labels"):
        lexspan.train(terms, ["The ulcer hurts. " * 40], recipe="bond", encoder=encoder)
