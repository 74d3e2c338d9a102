"""Measuring a model from a person's verdicts on random samples of its work."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from lexspan.documents import Entity
from lexspan.review.texts import document_lots, lot
from lexspan.terms.answers import Record
from lexspan.text.segments import sentences
from lexspan.text.words import words

PASSAGE = 300  # characters: sentences are joined until they pass this
LONGEST_SENTENCE = 1_200  # characters: a longer one is cut between words
FAULTS = {"precision": "wrong", "recall": "missed"}
_Z = 1.96  # for a 95% interval


class Item(NamedTuple):
    """A stretch of a document to judge, with the mentions that the model tags in it."""

    lot: str
    document: int
    start: int
    end: int
    entities: list[Entity]


class Samples:
    """The mentions and the passages of some texts, each in a random order.

    An item's place depends on it alone, so a verdict outlasts changes to other documents and mentions.
    """

    def __init__(self, texts: list[str], entities: list[list[Entity]]) -> None:
        self._items: dict[str, list[Item]] = {"precision": [], "recall": []}
        whole = hashlib.sha256()
        for document, (text, own, found) in enumerate(
            zip(texts, document_lots(texts), entities, strict=True)
        ):
            whole.update(ascii((text, _places(found))).encode())
            mentions = [(entity.start, entity.end, [entity]) for entity in found]
            for kind, stretches in (("precision", mentions), ("recall", _passages(text, found))):
                self._items[kind] += [
                    Item(lot(own, start, end, _places(inside)), document, start, end, inside)
                    for start, end, inside in stretches
                ]
        for items in self._items.values():
            items.sort(key=lambda item: item.lot)
        self._lots = {kind: {item.lot for item in items} for kind, items in self._items.items()}
        self._whole = whole.hexdigest()[:12]
        """Format 1 names all the text and all the predictions in a verdict, and no item."""

    def measure(self, records: Sequence[Record], kind: str) -> tuple[Record, Item | None]:
        """Precision or recall so far, with its 95% interval; and the next item to judge, if one is left."""
        given = [record for record in records if record["answer"] == kind]
        verdicts = {record["drawn"]: record for record in given if "drawn" in record}
        on_whole = {(record["sample"], record.get("item")): record for record in given if "sample" in record}
        items = self._items[kind]
        # Only an unbroken run from the start is a fair sample: a gap is new text, or a new mention.
        run = [verdicts[item.lot] for item in takewhile(lambda item: item.lot in verdicts, items)]
        counted = run + [record for (sample, _), record in on_whole.items() if sample == self._whole]
        waiting = len(verdicts.keys() & self._lots[kind]) - len(run)
        right = sum(record["right"] for record in counted)
        total = right + sum(record[FAULTS[kind]] for record in counted)
        gauge = {
            "judged": len(counted),
            "waiting": waiting,
            "outdated": len(verdicts) + len(on_whole) - len(counted) - waiting,
            "right": right,
            "total": total,
            "interval": wilson(right, total) if total else None,
        }
        return gauge, items[len(run)] if len(run) < len(items) else None

    def last(self, records: Sequence[Record], kind: str) -> Record | None:
        """The latest verdict on an item that is still there."""
        given = (record for record in reversed(records) if record["answer"] == kind)
        return next((record for record in given if record.get("drawn") in self._lots[kind]), None)


def wilson(right: int, total: int) -> tuple[float, float]:
    """Wilson's interval for a share, which stays honest near 0 and 1 and for a few trials."""
    middle = right + _Z**2 / 2
    reach = _Z * (right * (total - right) / total + _Z**2 / 4) ** 0.5
    return (middle - reach) / (total + _Z**2), (middle + reach) / (total + _Z**2)


def _places(entities: list[Entity]) -> list[tuple[int, int, str]]:
    return [(entity.start, entity.end, entity.label) for entity in entities]


def _passages(text: str, entities: list[Entity]) -> Iterator[tuple[int, int, list[Entity]]]:
    """Runs of sentences that cover the text and cut no mention, each with its mentions."""
    within_mentions = {at for entity in entities for at in range(entity.start + 1, entity.end)}
    passages: list[tuple[int, int]] = []
    for start, end in _short_sentences(text):
        if passages and (start - passages[-1][0] < PASSAGE or start in within_mentions):
            start = passages.pop()[0]
        passages.append((start, end))
    starts = [entity.start for entity in entities]
    for start, end in passages:
        yield start, end, entities[bisect_left(starts, start) : bisect_left(starts, end)]


def _short_sentences(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text):
        if end - start <= LONGEST_SENTENCE:
            yield start, end
        else:
            yield from ((start + first, start + stop) for first, stop in words(text[start:end]))
