"""Measure the flags for context on gold mentions, beside medspaCy and negspacy.

python benchmarks/context.py DATA [--split test] [--alone] [--errors negated]
"""

import argparse
from pathlib import Path

from lexspan import Entity
from lexspan.documents import FLAGS
from lexspan.formats import read
from lexspan.tagging.batch import Draft
from lexspan.tagging.enrichers.context import Context
from lexspan.tagging.pipeline import Pipeline
from lexspan.text.words import MARGIN

LANGUAGES = {"negex_en": "en", "nubes_es": "es"}


class Given(Pipeline):
    """A tagger that is told where the mentions are."""

    enrichers = ()

    def __init__(self, documents, language):
        self.documents, self.context = iter(documents), Context.chosen(None, language)

    def find(self, batch):
        for _ in batch.blocks(MARGIN):  # the batch learns its words as its blocks pass
            pass
        return [Draft(text, bare(next(self.documents))) for text in batch.texts]


def bare(document):
    return [Entity(entity.start, entity.end, entity.label) for entity in document.entities]


def lexspan(documents, language):
    for entities in Given(documents, language).pipe(document.text for document in documents):
        yield from ({flag for flag in FLAGS if getattr(entity, flag)} for entity in entities)


def spacy_spans(nlp, component, documents):
    """Each gold mention as a span that a component has judged. Overlapping ones take a run each."""
    from spacy.util import filter_spans

    for document in documents:
        spans = [(entity.start, entity.end) for entity in document.entities]
        judged = {}
        while waiting := [span for span in spans if span not in judged]:
            doc = nlp(document.text)
            ents = {span: doc.char_span(*span, "X", alignment_mode="expand") for span in waiting}
            doc.ents = filter_spans(ents.values())
            kept = {(ent.start, ent.end): ent for ent in component(doc).ents}
            judged |= {span: kept[e.start, e.end] for span, e in ents.items() if (e.start, e.end) in kept}
        yield from map(judged.get, spans)


def sentencizer(language):
    import spacy

    nlp = spacy.blank(language)
    nlp.add_pipe("sentencizer")
    return nlp


def medspacy(documents, language):
    nlp = sentencizer(language)
    from medspacy.context import ConText

    for span in spacy_spans(nlp, ConText(nlp, language_code=language), documents):
        holds = span._.is_negated, span._.is_uncertain or span._.is_hypothetical, span._.is_family
        yield {flag for flag, held in zip(FLAGS, holds, strict=True) if held}


def negspacy(documents, language):
    nlp = sentencizer(language)
    from negspacy.negation import Negex  # noqa: F401 (it registers the component)
    from negspacy.termsets import termset

    negex = nlp.create_pipe("negex", config={"neg_termset": termset(f"{language}_clinical").get_patterns()})
    return ({"negated"} if span._.negex else set() for span in spacy_spans(nlp, negex, documents))


def cell(golds, found, flag):
    wanted, given = sum(getattr(gold, flag) for gold in golds), sum(flag in flags for flags in found)
    right = sum(getattr(gold, flag) and flag in flags for gold, flags in zip(golds, found, strict=True))
    if not wanted or not given:
        return ""
    return f"{200 * right / (wanted + given):.1f} ({100 * right / given:.1f}, {100 * right / wanted:.1f})"


def show_errors(documents, found, flag):
    mentions = ((document.text, entity) for document in documents for entity in document.entities)
    for (text, gold), flags in zip(mentions, found, strict=True):
        if getattr(gold, flag) != (flag in flags):
            marked = f"{text[: gold.start][-80:]}[{text[gold.start : gold.end]}]{text[gold.end :][:40]}"
            print("extra " if flag in flags else "missed", " ".join(marked.split()))


def load(path, language):
    documents = list(read(path))
    for document in documents:
        document.entities.sort(key=lambda entity: (entity.start, -entity.end))
        if language == "en":  # the source writes the mention in capitals
            document.text = document.text.lower()
    return documents


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds context/")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--alone", action="store_true", help="leave out medspaCy and negspacy")
    parser.add_argument("--errors", choices=FLAGS, help="list lexspan's errors on a flag")
    args = parser.parse_args()
    systems = {"lexspan": lexspan} | ({} if args.alone else {"medspaCy": medspacy, "negspacy": negspacy})
    rows = []
    for corpus, language in LANGUAGES.items():
        documents = load(args.data / "context" / corpus / f"{args.split}.jsonl", language)
        golds = [entity for document in documents for entity in document.entities]
        for name, system in systems.items():
            found = list(system(documents, language))
            rows.append([corpus, name, *(cell(golds, found, flag) for flag in FLAGS)])
            if args.errors and system is lexspan:
                show_errors(documents, found, args.errors)
    print(f"{args.split}: F1 (precision, recall)\n")
    for row in [["corpus", "system", *FLAGS], ["---"] * 5, *rows]:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
