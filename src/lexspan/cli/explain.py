"""`lexspan explain`: why a phrase in a text is, or is not, tagged."""

import argparse
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import lexspan
from lexspan import formats
from lexspan.cli import options, term_options
from lexspan.display import printable
from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError
from lexspan.tagging.batch import Draft
from lexspan.tagging.matcher import Matcher
from lexspan.tagging.short_forms import definitions
from lexspan.terms.matching.reasons import reasons
from lexspan.text.words import is_boundary

if TYPE_CHECKING:
    from lexspan.tagging.tagger import Tagger

AROUND = 30  # characters shown on each side of the phrase
SOURCES = {
    "list": "from the list",
    "model": "by the model",
    "abbreviation": "as a short form that the document defines",
}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("phrase", metavar="PHRASE", help="the words to ask about, as the text has them")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders; - is standard input")
    parser.add_argument("--text", help="a text to look in (default: the PATHs, or else the phrase alone)")
    parser.add_argument("--model", metavar="MODEL", help="explain `tag` with this model, and not `match`")
    term_options.add_terms(parser, "the names to find, or a list in place of the model's own")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="FILE", help="names never to tag (repeatable)"
    )
    parser.add_argument("--threshold", type=float, metavar="P", help="as for `tag`")
    parser.add_argument("--top", type=int, default=5, metavar="N", help="explain the first N (default: 5)")
    options.add_language(parser, "the model's own, or en")
    options.add_reading(parser, annotations=False)


def run(args: argparse.Namespace) -> int:
    if not args.phrase.strip():
        raise LexspanError("The phrase is blank. Give the words to ask about.")
    if args.top < 1:
        raise LexspanError(f"--top is {args.top}. Give a whole number from 1 up.")
    problems = options.Problems()
    tagger = _tagger(args, problems)
    places = list(islice(_places(args.phrase, _documents(args, problems)), args.top + 1))
    if not places:
        raise LexspanError(f'The text does not hold "{args.phrase}". Give the phrase as it is written there.')
    for document, start, end in places[: args.top]:
        print(printable(_heading(document, start, end)))
        for line in _explanation(tagger, document.text, start, end):
            print(f"  {printable(' '.join(line.split()))}")
    if len(places) > args.top:
        print(f"These are the first {args.top}. --top shows more.")
    return int(problems.count > 0)


def _tagger(args: argparse.Namespace, problems: options.Problems) -> "Matcher | Tagger":
    if not args.model and not args.terms:
        raise LexspanError("Give --terms to explain `match`, or --model to explain `tag`.")
    if not args.model and args.threshold is not None:
        raise LexspanError("--threshold is for a model. Give --model, or leave it out.")
    terms, excluded = term_options.lists(args, problems)
    if not args.model:
        return Matcher.of(terms, excluded, args.language or "en")
    return lexspan.load(
        args.model, terms or None, args.threshold, exclude=excluded or None, language=args.language
    )


def _documents(args: argparse.Namespace, problems: options.Problems) -> Iterable[Document]:
    if args.paths and args.text is not None:
        raise LexspanError("Give either files or --text, and not both.")
    if args.paths:
        return formats.read(args.paths, annotations=False, report=problems, **options.reading(args))
    return [Document(args.phrase if args.text is None else args.text)]


def _places(phrase: str, documents: Iterable[Document]) -> Iterator[tuple[Document, int, int]]:
    """Where the phrase stands, in any case. A part of a word counts only if it is nowhere a whole one."""
    pattern = re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE)
    inside_word, any_whole = None, False
    for document in documents:
        for found in pattern.finditer(document.text):
            if is_boundary(document.text, found.start()) and is_boundary(document.text, found.end()):
                any_whole = True
                yield document, *found.span()
            elif inside_word is None:
                inside_word = document, *found.span()
    if inside_word and not any_whole:
        yield inside_word


def _heading(document: Document, start: int, end: int) -> str:
    text = document.text
    shown = f"{text[max(start - AROUND, 0) : start]}[{text[start:end]}]{text[end : end + AROUND]}"
    place = f"{start}-{end}" if document.id is None else f"{document.id}, {start}-{end}"
    return f"{place}: {' '.join(shown.split())}"


def _explanation(tagger: "Matcher | Tagger", text: str, start: int, end: int) -> Iterator[str]:
    (draft,) = tagger.drafts([text])
    overlapping = [entity for entity in draft.entities if entity.start < end and start < entity.end]
    own = next((entity for entity in overlapping if (entity.start, entity.end) == (start, end)), None)
    if own:
        yield f"Tagged {_tagged(own)}."
    else:
        yield "Not tagged."
        for entity in overlapping:
            yield f'It overlaps "{entity.text}", which is tagged {_tagged(entity)}.'
    yield from reasons(tagger.finder, text, start, end, draft.hits)
    hit = next((hit for hit in draft.hits if (hit.start, hit.end) == (start, end)), None)
    if not isinstance(tagger, Matcher):
        yield from _model_reasons(tagger, draft, start, end, is_tagged=bool(overlapping))
    elif hit and hit.terms and not own:
        yield "Of matches that overlap, the leftmost wins, and then the longest."
    if own:
        yield (
            f'To stop it, put "{own.text}" in a file for --exclude. Add [cased] to stop only this case, or '
            "write a longer phrase and [blocks] to stop it only inside that."
        )
    elif hit is None and not overlapping and not tagger.finder.hits([text[start:end]])[0]:
        yield f'To tag it, add "{text[start:end]}" to the list.'


def _tagged(entity: Entity) -> str:
    concept = f" ({entity.concept})" if entity.concept else ""
    return f"{entity.label}{concept} {SOURCES[entity.source or 'model']}, with the score {entity.score:.2f}"


def _model_reasons(tagger: "Tagger", draft: Draft, start: int, end: int, is_tagged: bool) -> Iterator[str]:
    decoder = tagger.decoder
    chances = next((own for first, stop, own in draft.proposals if (first, stop) == (start, end)), [0.0])
    best = max(chances)
    if round(best, 2):
        opinion = f"The model gives it {best:.2f} as {decoder.labels[chances.index(best)]}"
    else:
        opinion = "The model sees no name in it"
    yield f"{opinion}, and the threshold is {decoder.threshold:.2f}."
    hit = next((hit for hit in draft.hits if (hit.start, hit.end) == (start, end)), None)
    is_doubted = hit is not None and any(decoder.doubts(term, draft.text[start:end]) for term in hit.terms)
    if is_doubted:
        yield "The term seemed wrong in the training text, so the model alone decides about it."
    if not is_tagged and any(short == draft.text[start:end] for short, _, _ in definitions(draft.text)):
        yield "The document defines it as the short form of something that is not tagged."
