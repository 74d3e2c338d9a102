import pickle
import random
import re
import shutil
import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexspan
from lexspan import Entity
from lexspan.model.meanings import Meanings
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.tagging.enrichers.resemblance import ENCODER, PIECES
from lexspan.terms.term import Term

CONCEPTS = {
    "anemia": ["Anemia, Hemolytic"],
    "tumor": ["Esophageal Tumors"],
    "parkinson": ["Parkinson Disease"],
    "diabetes": ["Diabetes Mellitus, Type 2"],
    "diarrhea": ["Diarrhea", "Flux"],
    "dysentery": ["Dysentery", "Flux", "diarrhea"],
    "prednisone": ["Prednisone"],
    "menthol": ["(+)-menthol"],
    "dichloro": ["1,2-dichloroethane"],
    "shunt": ["left-to-right shunt"],
    "wiskott": ["Wiskott Syndrome", "WAS"],
    "barbital": ["Phenobarbital"],
    "year": ["año"],
}
TERMS = [Term(name, "X", key, names[0]) for key, names in CONCEPTS.items() for name in names]
LINKER, GUESSER = Linker(TERMS), Linker(TERMS, guess=True)


def linked(marked, guess=False, label="X", linker=None):
    """The entities of a text whose mentions are in braces."""
    found = enumerate(re.finditer(r"\{(.*?)\}", marked, re.S))
    entities = [Entity(m.start() - 2 * n, m.end() - 2 * n - 2, label, m[1]) for n, m in found]
    (linker or (GUESSER if guess else LINKER)).link(re.sub("[{}]", "", marked), entities)
    return entities


@pytest.mark.parametrize(
    ("mention", "concept"),
    [
        ("haemolytic anaemias", "anemia"),
        ("oesophageal tumour", "tumor"),
        ("Parkinson’s disease", "parkinson"),
        ("type-2 diabetes mellitus", "diabetes"),
        ("diabetes mellitus type 2", "diabetes"),
        ("diarrhoea", "diarrhea"),
        ("WAS", "wiskott"),
    ],
)
def test_safe_variants_get_the_id_and_name(mention, concept):
    (entity,) = linked(f"{{{mention}}}")
    assert (entity.concept, entity.name, entity.guessed) == (concept, CONCEPTS[concept][0], False)
    assert linked(f"{{{mention}}}", guess=True) == [entity]
    assert linked(f"{{{mention}}}", guess=True, label="Y")[0].concept is None


@pytest.mark.parametrize(
    "mention",
    [
        *("prednisolone", "type 1 diabetes mellitus", "(-)-menthol", "menthol", "2,1-dichloroethane"),
        *("12-dichloroethane", "right-to-left shunt", "was", "ano", "anemia", "flux", "..."),
    ],
)
def test_another_name_gets_no_id(mention):
    assert linked(f"{{{mention}}}")[0].concept is None


def test_abbreviations_stand_for_their_long_forms():
    text = "{HA} is haemolytic anaemia (HA). In diabetes mellitus (DM), {type 2 DM} is common."
    assert [entity.concept for entity in linked(text)] == ["anemia", "diabetes"]
    assert linked("A wide area scan (WAS) is quick. {WAS}")[0].concept is None
    assert [e.concept for e in linked("{severe hemolytic anemia} ({HA})")] == [None, None]


def test_guesses_are_marked_and_have_limits():
    entities = linked("{prednisonee}, {phenobarbital}, {PB}, {zzz}", guess=True)
    assert [(entity.concept, entity.guessed) for entity in entities] == [
        ("prednisone", True),
        ("barbital", False),
        ("barbital", True),
        (None, False),
    ]
    assert linked("{Dysentery}, or {flux}", guess=True)[1].concept == "dysentery"


def test_an_id_that_is_there_stays():
    entity = Entity(0, 8, "X", concept="mine")
    GUESSER.link("diarrhea", [entity])
    assert (entity.concept, entity.guessed) == ("mine", False)


def test_a_pickled_linker_serves_many_threads():
    text, copy = "{prednisonee} and {haemolytic anaemia}", pickle.loads(pickle.dumps(GUESSER))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: linked(text, True, linker=copy), range(8)))
    assert results == [linked(text, True)] * 8


@given(st.text(min_size=1), st.text(min_size=1), st.text("aAB-, ()", min_size=1))
def test_guessing_only_adds_marked_ids(name, other, punctuated):
    terms, text = [Term(name, "X", "1"), Term(punctuated, "X", "2")], name + other + punctuated
    plain, guessed = ([Entity(0, len(name), "X"), Entity(len(name), len(text), "X")] for _ in range(2))
    Linker(terms).link(text, plain)
    Linker(terms, guess=True).link(text, guessed)
    for first, second in zip(plain, guessed, strict=True):
        assert first == second or (first.concept is None and second.guessed and second.concept)


def test_a_name_in_brackets_takes_the_concept_before_it():
    entities = linked("{Prednisone} ({Z9}) was given. {Z9} helped.", guess=True)
    assert [(e.concept, e.guessed) for e in entities] == [("prednisone", False), *[("prednisone", True)] * 2]


def test_a_term_without_an_id_is_its_own_concept():
    linker = Linker([Term("Dizziness", "X"), Term("Dizzy spells", "X", None, "Dizziness")], guess=True)
    entities = linked("{dizzyness}, {dizzy spell}, {cough}", linker=linker)
    found = [(entity.concept, entity.name, entity.guessed) for entity in entities]
    assert found == [(None, "Dizziness", True), (None, "Dizziness", False), (None, None, False)]
    listed = Entity(0, 9, "X", source="list")
    linker.link("Dizziness", [listed])
    assert (listed.name, listed.guessed) == (None, False)


def test_meaning_finds_what_spelling_cannot():
    rows = np.eye(4, dtype=np.float32)[[0, 0, 1, 2, 3]]
    files = Meanings([" tired", " fatigue", " heart", " panic", " attack"], rows).pack()
    terms = [Term("Fatigue", "X", "F"), Term("Panic attack", "X", "P")]
    assert Linker(terms).propose("tired", "X") is None
    assert Linker(terms, files).propose("tired", "X")[:2] == ("F", "Fatigue")
    assert Linker(terms, files).propose("heart attack", "X") is None
    assert Linker(terms, files).propose("attack", "X") is None


def test_a_long_list_teaches_its_synonyms(encoder):
    from lexspan.training.concepts import meanings_of
    from lexspan.training.networks.loading import load_encoder

    rng = random.Random(0)
    words = [["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(2)] for _ in range(70)]
    pairs = [(one, other) for one in range(35) for other in range(35, 70)]
    terms = [Term(f"{words[a][way]} {words[b][way]}", "X", f"{a} {b}") for a, b in pairs for way in (0, 1)]
    learned = meanings_of(terms, [], load_encoder(str(encoder)), np.random.default_rng(0))
    meanings = Meanings.unpack(learned.pack())
    ones, others = (meanings.vectors([[pair[way]] for pair in words]) for way in (0, 1))
    assert np.mean((ones @ others.T).argmax(axis=1) == np.arange(len(words))) > 0.9


def test_an_embedder_compares_the_new_names_of_its_text(encoder, tmp_path):
    from lexspan.training.concepts import meanings_of
    from lexspan.training.networks.loading import load_encoder

    shutil.copytree(encoder, tmp_path / "embedder")
    (tmp_path / "embedder/modules.json").write_text("[]", encoding="utf-8")
    loaded = load_encoder(str(tmp_path / "embedder"))
    files = meanings_of(TERMS, [("X", "prednisonee")], loaded, np.random.default_rng(0)).pack()
    assert b"prednisonee" not in b"".join(files.values())
    assert Linker(TERMS, files).guesser("X").evidence("Prednisonee").case == ENCODER
    assert Linker(TERMS[1:], files).guesser("X").evidence("prednisonee").case == PIECES
    assert Linker(TERMS, files).propose("prednisonee", "X").concept == "prednisone"


def test_a_trained_model_proposes_concepts(model):
    tagger = lexspan.load(model, terms=[("ibuprofen", "Drug", "D1", "Ibuprofen"), ("codeine", "Drug", "D2")])
    assert tagger.linker.meanings is not None
    assert tagger.linker.propose("ibuprofin", "Drug")[:2] == ("D1", "Ibuprofen")


def test_a_label_with_no_terms_has_no_concepts():
    assert GUESSER.propose("prednisone", "Y") is None
    assert Linker([Term("...", "X")]).propose("prednisone", "X") is None
