"""Measure concepts on BC5CDR's gold spans, with MEDIC and the MeSH chemicals as lists, and on short lists.

python benchmarks/concepts.py DATA [--split test]
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from lexspan import Entity, Matcher
from lexspan.formats import read
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.tagging.short_forms import definitions
from lexspan.terms.lists import read_terms
from lexspan.terms.term import Term
from lexspan.training.concepts import ENGLISH_EMBEDDER, meanings_of
from lexspan.training.networks.loading import load_encoder


def names(documents):
    """Each mention's label and lower-case text, with a defined abbreviation replaced by its long form."""
    for document in documents:
        longs = {d.short: document.text[d.start : d.end] for d in reversed(list(definitions(document.text)))}
        for entity in document.entities:
            yield entity.label, longs.get(entity.text, entity.text).lower()


def lookup(terms, documents):
    concepts = {(term.label, term.text.lower()): term.concept for term in reversed(terms)}
    return [(concepts.get(name), False) for name in names(documents)]


def tfidf(terms, documents):
    """The nearest term by character trigrams, as in scispaCy's linker, but with an exact search."""
    exact, mentions, nearest = lookup(terms, documents), list(names(documents)), {}
    asked = defaultdict(set)
    for (label, name), (concept, _) in zip(mentions, exact, strict=True):
        if not concept:
            asked[label].add(name)
    for label, queries in asked.items():
        own, queries = [term for term in terms if term.label == label], sorted(queries)
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
        vectors = vectorizer.fit_transform(term.text for term in own).T.tocsr()
        for name, vector in zip(queries, vectorizer.transform(queries), strict=True):
            if (scores := vector @ vectors).nnz:
                nearest[label, name] = (own[scores.indices[scores.data.argmax()]].concept, True)
    return [nearest.get(name, found) for name, found in zip(mentions, exact, strict=True)]


def linked(matcher, linker, documents):
    """What the tagger does with the gold spans: a match has its id, and the linker takes the rest."""
    for document, matches in zip(documents, matcher.pipe(d.text for d in documents), strict=True):
        matched = {(match.start, match.end, match.label): match for match in matches}
        spans = [(gold.start, gold.end, gold.label) for gold in document.entities]
        entities = [matched.get(span) or Entity(*span) for span in spans]
        linker.link(document.text, entities)
        yield entities


def lexspan(matcher, linker, documents):
    return [(one.concept, one.guessed) for entities in linked(matcher, linker, documents) for one in entities]


def row(golds, results, known):
    inside, outside = [], []
    for gold, (concept, guessed) in zip(golds, results, strict=True):
        if (gold.label, gold.concept) in known:
            inside.append(concept and concept.removeprefix("MESH:") == gold.concept)
        elif gold.concept and gold.concept.isalnum():
            outside.append((bool(concept), guessed))
    right, wrong = inside.count(True), inside.count(False)
    given, guesses = map(sum, zip(*outside, strict=True))
    shares = right / len(inside), wrong / (right + wrong), given / len(outside), guesses / len(outside)
    return " | ".join(f"{share:.1%}" for share in shares), len(inside), len(outside)


def read_vocabularies(data):
    return read_terms({"Disease": data / "medic", "Chemical": data / "terms/mesh_chemicals.tsv"})


def bc5cdr(data, split, learn):
    terms = read_vocabularies(data)
    known = {(term.label, term.concept.removeprefix("MESH:")) for term in terms}
    documents, matcher = list(read(data / f"bc5cdr/{split}.pubtator")), Matcher(terms)
    golds = [entity for document in documents for entity in document.entities]
    files = learn(terms, []).pack()  # lists this long are never compared with a text
    systems = {
        "plain lookup with abbreviations": partial(lookup, terms),
        "lexspan": partial(lexspan, matcher, Linker(terms)),
        "character trigram TF-IDF": partial(tfidf, terms),
        "lexspan with guesses": partial(lexspan, matcher, Linker(terms, files, guess=True)),
    }
    print("| system | right id | wrong, of ids given | unlisted: given an id | unlisted: guessed |")
    print("|---|---|---|---|---|")
    for name, system in systems.items():
        cells, inside, outside = row(golds, system(documents), known)
        print(f"| {name} | {cells} |")
    print(f"\n{split}: {inside:,} mentions of listed concepts, {outside:,} of unlisted ones\n")


def short_lists(split):
    """Each list of concept_lists/, and its names with the concepts that they mean, or None."""
    for block in (Path(__file__).parent / f"concept_lists/{split}.txt").read_text("utf-8").split("\n[")[1:]:
        title, _, lines = block.strip().partition("]\n")
        others = dict(line.split(": ") for line in lines.split("\n"))
        cases = {name: concept for concept, names in others.items() for name in names.split(", ")}
        terms = [Term(concept, "X") for concept in others if concept != "none"]
        yield title, terms, {name: None if concept == "none" else concept for name, concept in cases.items()}


def short_list_table(learn):
    print("| list | names | right concept | wrong concept | names with none: guessed |")
    print("|---|---|---|---|---|")
    for title, terms, cases in short_lists("dev"):
        for kind, seen in (("in the training text", cases), ("new", [])):
            linker = Linker(terms, learn(terms, [("X", name) for name in seen]).pack())
            guesses = {name: guess.name for name in cases if (guess := linker.propose(name, "X"))}
            listed = [name for name in cases if cases[name]]
            right = sum(guesses.get(name) == cases[name] for name in listed)
            wrong = sum(name in guesses for name in listed) - right
            needless = sum(not cases[name] for name in guesses)
            counts = f"{right} of {len(listed)} | {wrong} | {needless} of {len(cases) - len(listed)}"
            print(f"| {title} | {kind} | {counts} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds bc5cdr/, medic/ and terms/")
    parser.add_argument("--split", choices=["train", "dev", "test"], default="dev")
    args = parser.parse_args()
    learn = partial(meanings_of, encoder=load_encoder(ENGLISH_EMBEDDER), rng=np.random.default_rng(0))
    bc5cdr(args.data, args.split, learn)
    short_list_table(learn)


if __name__ == "__main__":
    main()
