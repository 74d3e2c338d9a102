"""Scoring predicted mentions against gold annotations."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError

ERRORS = ("missed", "spurious", "boundary", "label")
_ADVICE = "Offsets only compare on the same text: tag the gold file itself, and score that."


class LabelledSpan(NamedTuple):
    """All that scoring compares of a mention."""

    start: int
    end: int
    label: str


class ListMatcher(Protocol):
    """What scoring needs of a `Matcher`."""

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]: ...


class Outcome(NamedTuple):
    """What became of a mention: "correct", or one of `ERRORS`. Each mention is in one outcome."""

    kind: str
    gold: Entity | None
    predicted: Entity | None
    document: Document

    @property
    def mentions(self) -> dict[str, Entity]:
        """The one or two mentions, by side."""
        return {side: e for side, e in (("gold", self.gold), ("predicted", self.predicted)) if e}


@dataclass
class Comparison:
    """The outcome of every mention, and the documents that only one side has."""

    outcomes: list[Outcome]
    paired: int
    gold_only: list[Document]
    predicted_only: list[Document]

    def scores(self, matcher: ListMatcher | None = None) -> dict[str, Any]:
        """The figures of `evaluate`."""
        gold = Counter(o.gold.label for o in self.outcomes if o.gold)
        predicted = Counter(o.predicted.label for o in self.outcomes if o.predicted)
        exact = Counter(o.gold.label for o in self.outcomes if o.gold and o.kind == "correct")
        loose = exact + Counter(o.gold.label for o in self.outcomes if o.gold and o.kind == "boundary")
        kinds = Counter(o.kind for o in self.outcomes)

        def figures(count: Callable[[Counter[str]], int]) -> dict[str, Any]:
            totals = {"gold": count(gold), "predicted": count(predicted)}
            return _rates(count(exact), **totals) | totals | {"overlap": _rates(count(loose), **totals)}

        scores = figures(Counter.total)
        scores["labels"] = {label: figures(itemgetter(label)) for label in sorted(gold | predicted)}
        scores["errors"] = {kind: kinds[kind] for kind in ERRORS}
        scores["documents"] = {
            "paired": self.paired,
            "gold_only": len(self.gold_only),
            "predicted_only": len(self.predicted_only),
        }
        if matcher is not None:
            scores |= self._recall_by_listing(matcher)
        return scores

    def _recall_by_listing(self, matcher: ListMatcher) -> dict[str, Any]:
        """Recall on the gold names that the list matches whole, and on the others."""
        names = sorted({o.gold.text for o in self.outcomes if o.gold})
        matches = zip(names, matcher.pipe(names), strict=True)
        listed = {name for name, entities in matches if any(e.text == name.strip() for e in entities)}
        found: dict[str, list[bool]] = {"listed": [], "unlisted": []}
        for outcome in self.outcomes:
            if outcome.gold:
                found["listed" if outcome.gold.text in listed else "unlisted"].append(
                    outcome.kind == "correct"
                )
        return {
            side: {"recall": sum(hits) / (len(hits) or 1), "correct": sum(hits), "gold": len(hits)}
            for side, hits in found.items()
        }


def evaluate(
    gold: Iterable[Document], predicted: Iterable[Document], matcher: ListMatcher | None = None
) -> dict[str, Any]:
    """Micro precision, recall and F1 (0 to 1) over exact (document, start, end, label), and by label.

    With a `Matcher`, recall is also given apart for the names that its list holds and those that it lacks.
    """
    return compare(gold, predicted).scores(matcher)


def compare(gold: Iterable[Document], predicted: Iterable[Document]) -> Comparison:
    """Pair the documents, then their mentions.

    A gold document with no partner counts as missed. A predicted one has no answer, so it is left out.
    """
    sides = list(gold), list(predicted)
    _check_ids(*sides)
    pairs, gold_only, predicted_only = _pair(*sides)
    outcomes = [outcome for truth, guess in pairs for outcome in _align(truth, guess)]
    outcomes += [outcome for truth in gold_only for outcome in _align(truth, Document(truth.text))]
    return Comparison(outcomes, len(pairs), gold_only, predicted_only)


def _rates(correct: int, gold: int, predicted: int) -> dict[str, Any]:
    return {
        "precision": correct / (predicted or 1),
        "recall": correct / (gold or 1),
        "f1": 2 * correct / (gold + predicted or 1),
        "correct": correct,
    }


def _pair(
    gold: list[Document], predicted: list[Document]
) -> tuple[list[tuple[Document, Document]], list[Document], list[Document]]:
    """Give the pairs, then each side's remainder. Documents with equal keys pair in order."""
    left, right = dict(enumerate(gold)), dict(enumerate(predicted))
    partners: dict[int, Document] = {}
    # Text outranks id, because readers number the documents of a format that has no ids.
    for key in (_id_and_text, _text, _id, _text_without_spacing):
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for n, document in right.items():
            waiting[key(document)].append(n)
        waiting.pop(None, None)
        for n, document in list(left.items()):
            if queue := waiting.get(key(document)):
                partners[n] = right.pop(queue.popleft())
                del left[n]
    if not partners:
        raise LexspanError(
            "The gold and the predictions have no document in common, by text or by id. "
            f"First in the gold: {_first(gold)}. First in the predictions: {_first(predicted)}. {_ADVICE}"
        )
    return [(gold[n], partners[n]) for n in sorted(partners)], list(left.values()), list(right.values())


def _id_and_text(document: Document) -> Hashable:
    return (str(document.id), document.text) if document.text else None


def _text(document: Document) -> Hashable:
    return document.text or None


def _id(document: Document) -> Hashable:
    """Pairs the documents that have no text, and leads `_align` to report texts that differ."""
    return None if document.id is None else str(document.id)


def _text_without_spacing(document: Document) -> Hashable:
    """Leads `_align` to report texts that a tool has spaced anew."""
    return "".join(document.text.removeprefix("\ufeff").split()) or None


def _first(documents: list[Document]) -> str:
    return f"{_where(documents[0])}, {documents[0].text[:30]!r}" if documents else "it is empty"


def _check_ids(gold: list[Document], predicted: list[Document]) -> None:
    """Mentions that come without their text, as in a submission file, have only an id to go by."""
    counts = Counter(str(d.id) for d in gold) | Counter(str(d.id) for d in predicted)
    for document in gold + predicted:
        if document.entities and not document.text and counts[str(document.id)] > 1:
            raise LexspanError(
                f"The {_where(document)} has no text, and several documents have its id. Make the ids unique."
            )


def _where(document: Document) -> str:
    return f"document {document.id!r}" + (f" ({document.place})" if document.place else "")


def _align(truth: Document, guess: Document) -> Iterator[Outcome]:
    """Pair the mentions one to one: equal ones, then overlaps with one label, then any overlap."""
    if truth.text and guess.text and truth.text != guess.text:
        at = next(n for n, (a, b) in enumerate(zip_longest(truth.text, guess.text)) if a != b)
        ours, theirs = (d.text[max(at - 15, 0) : at + 25] for d in (truth, guess))
        raise LexspanError(
            f"The texts of gold {_where(truth)} and predicted {_where(guess)} differ at character {at}: "
            f"{ours!r} against {theirs!r}. {_ADVICE}"
        )
    document = truth if truth.text else replace(truth, text=guess.text)
    gold, predicted = _mentions(truth, document.text), _mentions(guess, document.text)
    for span in sorted(gold.keys() & predicted.keys()):
        yield Outcome("correct", gold.pop(span), predicted.pop(span), document)
    for label in sorted({span.label for span in gold}):
        labelled = ([span for span in side if span.label == label] for side in (gold, predicted))
        for a, b in _overlaps(*labelled):
            yield Outcome("boundary", gold.pop(a), predicted.pop(b), document)
    for a, b in _overlaps(gold, predicted):
        yield Outcome("label", gold.pop(a), predicted.pop(b), document)
    yield from (Outcome("missed", entity, None, document) for entity in gold.values())
    yield from (Outcome("spurious", None, entity, document) for entity in predicted.values())


def _mentions(document: Document, text: str) -> dict[LabelledSpan, Entity]:
    """Its mentions, each once, with their text."""
    mentions = {}
    for entity in document.entities:
        name = text[entity.start : entity.end] if text else entity.text
        # A submission file cannot hold a tab or a line break, so white space may differ.
        if not document.text and entity.text and name.split() != entity.text.split():
            raise LexspanError(
                f"The {_where(document)} has {entity.text!r} at {entity.start}-{entity.end}, where the other "
                f"file's text has {name!r}. {_ADVICE}"
            )
        named = entity if entity.text == name else replace(entity, text=name)
        mentions[LabelledSpan(entity.start, entity.end, entity.label)] = named
    return mentions


def _overlaps(
    gold: Iterable[LabelledSpan], predicted: Iterable[LabelledSpan]
) -> Iterator[tuple[LabelledSpan, LabelledSpan]]:
    """Pair spans that share a character, from left to right."""
    left, right = deque(sorted(gold)), deque(sorted(predicted))
    while left and right:
        if left[0].end <= right[0].start:
            left.popleft()
        elif right[0].end <= left[0].start:
            right.popleft()
        else:
            yield left.popleft(), right.popleft()
