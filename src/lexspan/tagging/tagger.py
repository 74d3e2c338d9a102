"""A trained model, ready to tag."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.files import StrPath
from lexspan.model import folder
from lexspan.model.card import card
from lexspan.model.networks import BODIES
from lexspan.tagging.decoding import FLOOR, Decoder, Proposal
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.terms.lists import read_terms
from lexspan.terms.matching.finder import Finder, Hit
from lexspan.terms.matching.plain import PlainFinder
from lexspan.text.words import batches, blocks


class Tagger:
    """Finds mentions in text. It can be pickled, and shared between threads."""

    def __init__(self, model: folder.Model, guess: bool = False) -> None:
        self.model, self._guess = model, guess
        self.decoder = Decoder(**model.manifest["decoding"])
        self.terms, excluded = folder.unpack_terms(model.files["terms.json"])
        kind = PlainFinder if self.decoder.matching == "plain" else Finder
        self.finder = kind([] if self.decoder.matching == "none" else self.terms, excluded)
        self.labels = sorted({*self.decoder.labels, *self.finder.labels})
        self.summary = ""
        """What training found, if this tagger comes straight from `train`."""
        self.network = BODIES[model.manifest["network"]["body"]](model)
        self._linker = Linker(self.terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.model, self._guess)

    def __call__(self, text: str) -> list[Entity]:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Tag texts lazily: one list of entities for each, in order."""
        for batch in batches(texts):
            evidence = self.evidence(batch, max(self.decoder.least, FLOOR))
            for text, hits, proposals in zip(batch, *evidence, strict=True):
                entities = self.decoder(text, hits, proposals) if hits or proposals else []
                if entities:
                    self._linker.link(text, entities, self._guess)
                yield entities

    def evidence(
        self, texts: list[str], floor: float = FLOOR
    ) -> tuple[list[list[Hit]], list[list[Proposal]]]:
        """For each text, the list's hits, and the network's proposals that reach a floor or are hits."""
        hits: list[list[Hit]] = [[] for _ in texts]
        proposals: list[list[Proposal]] = [[] for _ in texts]
        for block in blocks(texts, self.finder.margin):
            if len(block):
                first, last, probabilities = self.network(block)
                wanted = probabilities.sum(axis=1) >= floor
                listed_first, listed_last = self.finder.collect(block, texts, hits)
                keys = np.append(np.sort(listed_first * len(block) + listed_last), -1)
                ours = first * len(block) + last
                wanted |= keys[np.searchsorted(keys[:-1], ours)] == ours
                if len(likely := wanted.nonzero()[0]):
                    kept, documents, starts, ends = block.locate(first[likely], last[likely])
                    rows = probabilities[likely[kept]].tolist()
                    for document, start, end, row in zip(documents, starts, ends, rows, strict=True):
                        proposals[document].append((start, end, row))
        return hits, proposals

    def save(self, path: StrPath) -> None:
        """Write the model folder, whole or not at all. It replaces an earlier model, and nothing else."""
        folder.save(self.model, card(self.model.manifest, self.labels, len(self.terms)), path)


def load(
    path: StrPath, terms: Any = None, threshold: float | None = None, guess: bool = False, exclude: Any = None
) -> Tagger:
    """Open a model folder.

    `terms` replaces the list that the model was trained with, and `exclude` adds names that are never tagged.
    A higher `threshold` gives fewer and surer mentions. With `guess`, a mention that has no id gets that of
    the nearest term, marked as guessed.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise LexspanError(f"The threshold is {threshold}. Give a number from 0 to 1.")
    model = folder.read(path)
    decoder = Decoder(**model.manifest["decoding"])
    if threshold is not None:
        decoder.threshold = float(threshold)
    if terms is not None or exclude is not None:
        listed, excluded = folder.unpack_terms(model.files["terms.json"])
        excluded += [] if exclude is None else read_terms(exclude, labelled=False)
        model.files["terms.json"] = folder.pack_terms(
            listed if terms is None else read_terms(terms), excluded
        )
    model.manifest["decoding"] = dataclasses.asdict(decoder)
    return Tagger(model, guess)
