"""Fit the weights with which concepts are guessed, and print them for tagging/enrichers/resemblance.py.

python benchmarks/concept_weights.py DATA

They are fitted on concept_lists/train.txt, and on BC5CDR's training set: with the whole vocabularies, and
with shorter lists drawn from them.
"""

import argparse
import random
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from concepts import linked, read_vocabularies, short_lists
from scipy.optimize import minimize

from lexspan import Matcher
from lexspan.formats import read
from lexspan.tagging.enrichers.abbreviations import written_out
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.tagging.enrichers.guesses import Guesser, concept_of
from lexspan.tagging.enrichers.resemblance import ENCODER, PIECES, SPELLING, TUNED, WEIGHTS
from lexspan.training import concepts as training
from lexspan.training.networks.loading import load_encoder

CONCEPTS, LISTED, UNLISTED, MISSPELT = 80, 100, 80, 15
PADDINGS = (0, 0, 500, 3000)
"""How many diseases that nobody mentions each drawn list has besides."""
OWN_COUNT = 36
"""A name of concept_lists/ counts as so many mentions, since those lists are the most like a user's."""
PENALTY, ROUNDS = 0.02, 3
LIKENESSES = ("trigrams", "meaning", "encoder", "the ")
"""More of these never speaks against a concept."""
AT_MOST = {"length of the list": -0.6}
"""A longer list has more chance resemblances, which two vocabularies are too few to show."""
UNSURE_AT_MOST = {"a word replaced": -3, "a word missing": -5}
"""Untuned vectors cannot tell a sibling or a part from a synonym, and a wrong id is worse than none."""
PENALTY_FOR_A_PART = 2
"""Taken off after the fit, which would only make up for a tighter limit with other weights."""
A_WORD_MISSING = list(WEIGHTS).index("a word missing")
IN_THE_DOCUMENT = list(WEIGHTS).index("in the document")


class Question(NamedTuple):
    label: str
    name: str
    concept: str
    nearby: frozenset = frozenset()


class Example(NamedTuple):
    values: np.ndarray
    concepts: np.ndarray
    right: str
    weight: float


def bare(concept):
    return concept.removeprefix("MESH:")


def unlinked(terms, documents):
    """The mentions that get no id without a guess, and how often each occurs."""
    questions = Counter()
    for document, entities in zip(documents, linked(Matcher(terms), Linker(terms), documents), strict=True):
        nearby = frozenset(bare(entity.concept) for entity in entities if entity.concept)
        names = written_out(document.text, entities, entities)
        for gold, entity, name in zip(document.entities, entities, names, strict=True):
            if not entity.concept and gold.concept and gold.concept.isalnum():
                questions[Question(gold.label, name.lower(), gold.concept, nearby)] += 1
    return questions


def misspelt(name, rng):
    """With a letter of its longest word dropped, swapped or changed, or with that word cut short."""
    word = max(name.lower().split(), key=len)
    at = rng.randrange(1, len(word) - 1)
    ends = [word[at + 1 :], word[at + 1] + word[at] + word[at + 2 :], rng.choice("aeiou") + word[at + 1 :]]
    return name.lower().replace(
        word, rng.choice([*(word[:at] + end for end in ends), word[: len(word) // 2 + 1]])
    )


def drawn_lists(terms, documents, rng):
    """Lists with one name for each of a few diseases, and questions about those diseases and about others."""
    preferred = {bare(t.concept): t for t in terms if t.text == t.name and t.label == "Disease"}
    mentions = {
        Question(gold.label, name.lower(), gold.concept)
        for document in documents
        for gold, name in zip(
            document.entities, written_out(document.text, *[document.entities] * 2), strict=True
        )
        if gold.concept in preferred and name.lower() != preferred[gold.concept].text.lower()
    }
    mentions = sorted(mentions)
    unmentioned = sorted(preferred.keys() - {mention.concept for mention in mentions})
    for padding in PADDINGS:
        concepts = sorted({mention.concept for mention in rng.sample(mentions, CONCEPTS)})
        questions = rng.sample([mention for mention in mentions if mention.concept in concepts], LISTED)
        questions += rng.sample(
            [mention for mention in mentions if mention.concept not in concepts], UNLISTED
        )
        for concept in rng.sample(concepts, MISSPELT):
            questions.append(Question("Disease", misspelt(preferred[concept].text, rng), concept))
        yield (
            [preferred[concept] for concept in concepts + rng.sample(unmentioned, padding)],
            Counter(questions),
        )


def examples(terms, questions, meanings):
    labels = {question.label for question in questions}
    guessers = {label: Guesser([term for term in terms if term.label == label], meanings) for label in labels}
    evidence_of = cache(lambda label, name: guessers[label].evidence(name))
    for question, count in questions.items():
        if evidence := evidence_of(question.label, question.name):
            concepts = np.array([bare(concept_of(term)) for term in evidence.terms])
            values = evidence.values.astype(float)
            values[:, IN_THE_DOCUMENT] = [one in question.nearby for one in concepts]
            yield Example(values, concepts, question.concept, count**0.5)


def fit(examples, at_most):
    """A softmax over each name's concepts and "none". A concept stands or falls with its best term."""
    is_likeness = [kind.startswith(LIKENESSES) for kind in WEIGHTS]
    occurs = np.vstack([example.values for example in examples]).any(axis=0)
    weights, importance = 1.0 * occurs * is_likeness, np.array([example.weight for example in examples])
    for _ in range(ROUNDS):
        rows, owners, right = [], [], []
        for number, example in enumerate(examples):
            order = np.argsort(-example.values @ weights, kind="stable")
            best = order[np.unique(example.concepts[order], return_index=True)[1]]
            rows.append(example.values[best])
            owners += [number] * len(best)
            right += list(example.concepts[best] == example.right)
        problem = (np.vstack(rows), np.array(owners), np.array(right), importance)
        bounds = [(0 if kind.startswith(LIKENESSES) else None, at_most.get(kind)) for kind in WEIGHTS]
        weights = minimize(loss, weights, problem, jac=True, method="L-BFGS-B", bounds=bounds).x
    return weights


def loss(weights, rows, owners, right, importance):
    odds = np.exp(np.minimum(rows @ weights, 50))
    totals = 1 + np.bincount(owners, odds)
    value = importance @ np.log(totals) - (importance[owners] * right) @ (rows @ weights)
    gradient = rows.T @ (importance[owners] * (odds / totals[owners] - right))
    return value + PENALTY * weights @ weights, gradient + 2 * PENALTY * weights


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds bc5cdr/, medic/ and terms/")
    data = parser.parse_args().data
    terms, documents = read_vocabularies(data), list(read(data / "bc5cdr/train.pubtator"))
    model, tokenizer = load_encoder(training.ENGLISH_EMBEDDER)
    untuned = training.piece_vectors(model, tokenizer, terms)
    embed = training.embedder(model.eval(), tokenizer, untuned)
    asked, tuned = unlinked(terms, documents), training.tuned(untuned, terms, np.random.default_rng(0))
    cases = {
        SPELLING: list(examples(terms, asked, None)),
        PIECES: [],
        TUNED: list(examples(terms, asked, tuned)),
    }
    cases[ENCODER] = []
    tasks = list(drawn_lists(terms, documents, random.Random(0)))
    for _, listed, names in short_lists("train"):
        tasks.append(
            (listed, {Question("X", name, str(of).casefold()): OWN_COUNT for name, of in names.items()})
        )
    for listed, questions in tasks:
        untuned.comparisons = {}
        cases[SPELLING] += examples(listed, questions, None)
        cases[PIECES] += examples(listed, questions, untuned)
        names = [(question.label, question.name) for question in questions]
        untuned.comparisons = training.compare(names, listed, untuned, embed, len(names) + len(listed))
        cases[ENCODER] += examples(listed, questions, untuned)
    for example in cases[TUNED]:  # in a vocabulary, "diabetes" is simply short for "diabetes mellitus"
        example.values[:, A_WORD_MISSING] = 0
    limits = {case: AT_MOST | (UNSURE_AT_MOST if case in (SPELLING, PIECES) else {}) for case in cases}
    fitted = np.array([fit(found, limits[case]) for case, found in cases.items()])
    fitted[[SPELLING, PIECES], A_WORD_MISSING] -= PENALTY_FOR_A_PART
    # No list of the two cases for short lists comes with documents.
    fitted[[PIECES, ENCODER], IN_THE_DOCUMENT] = fitted[TUNED, IN_THE_DOCUMENT]
    for kind, weights in zip(WEIGHTS, fitted.T, strict=True):
        print(f'    "{kind}": ({", ".join(f"{weight:.2f}" for weight in weights)}),')


if __name__ == "__main__":
    main()
