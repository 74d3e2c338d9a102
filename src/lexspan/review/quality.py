"""Measuring a model from a person's verdicts on random samples of its work."""

import hashlib
import random
from collections.abc import Sequence

from lexspan.documents import Entity
from lexspan.terms.decisions import Record
from lexspan.text.words import sentences

PASSAGE = 300  # characters: sentences are joined until they pass this
_Z = 1.96


class Samples:
    """The mentions and the passages of some texts, each in a random order that a restart keeps."""

    def __init__(self, texts: list[str], entities: list[list[Entity]]) -> None:
        self.mentions = [(document, entity) for document, found in enumerate(entities) for entity in found]
        self.passages = [
            (document, *span)
            for document, text in enumerate(texts)
            for span in _passages(text, entities[document])
        ]
        digest = hashlib.sha256()
        for text, found in zip(texts, entities, strict=True):
            digest.update(ascii((text, [(e.start, e.end, e.label) for e in found])).encode())
        self.id = digest.hexdigest()[:12]
        """Verdicts count only for the predictions that they were given on."""
        random.Random(self.id).shuffle(self.mentions)
        random.Random(self.id).shuffle(self.passages)

    def measure(self, records: Sequence[Record], kind: str) -> Record:
        """Precision or recall so far, with its 95% interval, and the next item to judge if one is left."""
        judged = {r["item"]: r for r in records if r["answer"] == kind and r["sample"] == self.id}
        fault, items = ("wrong", self.mentions) if kind == "precision" else ("missed", self.passages)
        right = sum(record["right"] for record in judged.values())
        total = right + sum(record[fault] for record in judged.values())
        return {
            "judged": len(judged),
            "right": right,
            "total": total,
            "interval": wilson(right, total) if total else None,
            "item": next((item for item in range(len(items)) if item not in judged), None),
        }


def wilson(right: int, total: int) -> tuple[float, float]:
    """Wilson's interval for a share, which stays honest near 0 and 1 and for a few trials."""
    middle, reach = right + _Z**2 / 2, _Z * (right * (total - right) / total + _Z**2 / 4) ** 0.5
    return (middle - reach) / (total + _Z**2), (middle + reach) / (total + _Z**2)


def _passages(text: str, entities: list[Entity]) -> list[tuple[int, int]]:
    """Runs of sentences that cover the text and cut no mention."""
    passages: list[tuple[int, int]] = []
    for start, end in sentences(text):
        if passages and (start - passages[-1][0] < PASSAGE or any(e.start < start < e.end for e in entities)):
            start = passages.pop()[0]
        passages.append((start, end))
    return passages
