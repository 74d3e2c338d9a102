import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexspan import Entity
from lexspan.tagging.enrichers.concepts import Linker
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
LINKER = Linker(Term(name, "X", key, names[0]) for key, names in CONCEPTS.items() for name in names)


def linked(marked, guess=False, label="X", linker=LINKER):
    """The entities of a text whose mentions are in braces."""
    found = enumerate(re.finditer(r"\{(.*?)\}", marked, re.S))
    entities = [Entity(m.start() - 2 * n, m.end() - 2 * n - 2, label, m[1]) for n, m in found]
    linker.link(re.sub("[{}]", "", marked), entities, guess)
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
    entities = linked("{prednisolone}, {phenobarbital}, {PB}, {flux}, {zzz}", guess=True)
    assert [(entity.concept, entity.guessed) for entity in entities] == [
        ("prednisone", True),
        ("barbital", False),
        ("barbital", True),
        (None, False),
        (None, False),
    ]
    assert linked("{Dysentery}, or {flux}", guess=True)[1].concept == "dysentery"


def test_an_id_that_is_there_stays():
    entity = Entity(0, 8, "X", concept="mine")
    LINKER.link("diarrhea", [entity], guess=True)
    assert (entity.concept, entity.guessed) == ("mine", False)


def test_a_pickled_linker_serves_many_threads():
    text, copy = "{prednisolone} and {haemolytic anaemia}", pickle.loads(pickle.dumps(LINKER))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: linked(text, True, linker=copy), range(8)))
    assert results == [linked(text, True)] * 8


@given(st.text(min_size=1), st.text(min_size=1), st.text("aAB-, ()", min_size=1))
def test_guessing_only_adds_marked_ids(name, other, punctuated):
    linker, text = Linker([Term(name, "X", "1"), Term(punctuated, "X", "2")]), name + other + punctuated
    plain, guessed = ([Entity(0, len(name), "X"), Entity(len(name), len(text), "X")] for _ in range(2))
    linker.link(text, plain)
    linker.link(text, guessed, guess=True)
    for first, second in zip(plain, guessed, strict=True):
        assert first == second or (first.concept is None and second.guessed and second.concept)
