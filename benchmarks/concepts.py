"""Measure concept ids on BC5CDR's gold spans, with MEDIC and the MeSH chemicals as the term lists.

python benchmarks/concepts.py DATA [--split test]
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from lexspan import Entity, Matcher
from lexspan.formats import read
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.terms.lists import read_terms
from lexspan.terms.matching.abbreviations import definitions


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


def lexspan(matcher, linker, guess, documents):
    """What the tagger does: a list match has its id, and the linker takes the rest."""
    results = []
    for document, matches in zip(documents, matcher.pipe(d.text for d in documents), strict=True):
        matched = {(match.start, match.end, match.label): match for match in matches}
        spans = [(gold.start, gold.end, gold.label) for gold in document.entities]
        entities = [matched.get(span) or Entity(*span) for span in spans]
        linker.link(document.text, entities, guess)
        results += [(entity.concept, entity.guessed) for entity in entities]
    return results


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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds bc5cdr/, medic/ and terms/")
    parser.add_argument("--split", choices=["train", "dev", "test"], default="dev")
    args = parser.parse_args()
    terms = read_terms({"Disease": args.data / "medic", "Chemical": args.data / "terms/mesh_chemicals.tsv"})
    known = {(term.label, term.concept.removeprefix("MESH:")) for term in terms}
    documents = list(read(args.data / f"bc5cdr/{args.split}.pubtator"))
    golds = [entity for document in documents for entity in document.entities]
    ours = partial(lexspan, Matcher(terms), Linker(terms))
    systems = {
        "plain lookup with abbreviations": partial(lookup, terms),
        "lexspan": partial(ours, False),
        "character trigram TF-IDF": partial(tfidf, terms),
        "lexspan with guesses": partial(ours, True),
    }
    print("| system | right id | wrong, of ids given | unlisted: given an id | unlisted: guessed |")
    print("|---|---|---|---|---|")
    for name, system in systems.items():
        cells, inside, outside = row(golds, system(documents), known)
        print(f"| {name} | {cells} |")
    print(f"\n{args.split}: {inside:,} mentions of listed concepts, {outside:,} of unlisted ones")


if __name__ == "__main__":
    main()
