"""A trained model, ready to tag."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

from lexspan.collector import in_bulk
from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.files import StrPath
from lexspan.model import folder
from lexspan.model.bodies import network_of
from lexspan.model.card import card
from lexspan.model.spans import FLOOR
from lexspan.tagging.batch import Batch, Draft, Enricher, Proposal
from lexspan.tagging.decoding import SURE, Decoder
from lexspan.tagging.enrichers.abbreviations import Abbreviations
from lexspan.tagging.enrichers.concepts import Linker
from lexspan.tagging.enrichers.context import OFF, Context, ContextChoice
from lexspan.tagging.pipeline import Pipeline
from lexspan.terms.lists import read_lists
from lexspan.terms.matching.finder import BareHit, Finder, Taken
from lexspan.terms.matching.plain import PlainFinder
from lexspan.text.language import language_code
from lexspan.text.words import BLOCK, Block, batches

# In these each character is a word, so a block needs fewer for its states to stay in the processor's cache.
_UNSPACED_LANGUAGES = ("ja", "km", "ko", "lo", "my", "th", "zh")


class Tagger(Pipeline):
    """Finds mentions in text. It can be pickled, and shared between threads."""

    @in_bulk()
    def __init__(self, model: folder.Model, guess: bool = False, context: ContextChoice = None) -> None:
        self.model, self._guess = model, guess
        self.language: str = model.manifest["language"]
        self.context = Context.chosen(context, self.language)
        self.decoder = Decoder(**model.manifest["decoding"])
        self.terms, excluded = folder.unpack_terms(model.files["terms.json"])
        kind = PlainFinder if self.decoder.matching == "plain" else Finder
        self.finder = kind([] if self.decoder.matching == "none" else self.terms, excluded, self.language)
        self.block_size = BLOCK // 4 if self.language in _UNSPACED_LANGUAGES else BLOCK
        self.labels = sorted({*self.decoder.labels, *self.finder.labels})
        self.summary = ""
        """What training found, if this tagger comes straight from `train`."""
        self.network = network_of(model)
        self.linker = Linker(self.terms, model.files, self.language, guess)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.model, self._guess, self.context or OFF)

    def find(self, batch: Batch, floor: float | None = None) -> list[Draft]:
        """The drafts hold the proposals that reach `floor`: by default, those that can be chosen."""
        floor = floor or max(self.decoder.least, FLOOR)
        hits: list[list[BareHit]] = [[] for _ in batch.texts]
        proposals: list[list[Proposal]] = [[] for _ in batch.texts]
        for block in batch.blocks(self.finder.margin, self.block_size):
            listed = self.finder.collect(block, batch.texts, hits)
            self._propose(block, listed, floor, proposals)
        return list(map(self.decoder.decode, batch.texts, hits, proposals))

    @property
    def enrichers(self) -> list[Enricher]:
        abbreviations = [Abbreviations(self._stands_alone)] if self.decoder.contextual else []
        return [*abbreviations, self.decoder.apply_threshold, self.linker]

    def drafts(self, texts: Iterable[str]) -> Iterator[Draft]:
        """The drafts hold all that the network proposes, however unlikely."""
        for batch in map(Batch, batches(texts)):
            yield from self.enrich(batch, self.find(batch, FLOOR))

    def _propose(self, block: Block, listed: list[Taken], floor: float, found: list[list[Proposal]]) -> None:
        """Add to their documents' lists the network's proposals that reach a floor or may be listed."""
        first, last, probabilities = self.network(block)
        if not len(first):
            return
        is_wanted, spans = probabilities.sum(axis=1) >= floor, first * len(block) + last
        for candidates, places in listed:
            if places:
                hit_spans = (candidates.first * len(block) + candidates.last).take(places)
                hit_spans.sort()
                is_wanted |= hit_spans.take(hit_spans.searchsorted(spans), mode="clip") == spans
        wanted = is_wanted.nonzero()[0]
        if len(wanted):
            kept, documents, starts, ends = block.locate(first.take(wanted), last.take(wanted))
            rows = probabilities.take(wanted.take(kept), axis=0).tolist()
            for document, start, end, row in zip(documents, starts, ends, rows, strict=True):
                found[document].append((start, end, row))

    def _stands_alone(self, short: Entity) -> bool:
        """Whether a listed short form outweighs a long form that the network did not, or cannot, label."""
        sure = (short.score or 0.0) > SURE
        return short.source == "list" and (sure or short.label not in self.decoder.labels)

    def save(self, path: StrPath) -> None:
        """Write the model folder, whole or not at all. It replaces an earlier model, and nothing else."""
        folder.save(self.model, card(self.model.manifest, self.labels, len(self.terms)), path)


def load(
    path: StrPath,
    terms: Any = None,
    threshold: float | None = None,
    guess: bool = False,
    exclude: Any = None,
    context: ContextChoice = None,
    language: str | None = None,
) -> Tagger:
    """Open a model folder.

    `terms` replaces the list that the model was trained with, and `exclude` adds names that are never tagged.
    A higher `threshold` gives fewer and surer mentions. With `guess`, a mention that has no concept gets
    the likeliest, marked as guessed. `context` chooses the cues for negation: a file, a language, "none".
    `language` replaces the one that the model was trained with.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise LexspanError(f"The threshold is {threshold}. Give a number from 0 to 1.")
    model = folder.read(path)
    decoder = Decoder(**model.manifest["decoding"])
    if threshold is not None:
        decoder.threshold = float(threshold)
    if language is not None:
        model.manifest["language"] = language_code(language)
    if terms is not None or exclude is not None:
        own_terms, own_excluded = folder.unpack_terms(model.files["terms.json"])
        listed, excluded = read_lists(terms, exclude, language=model.manifest["language"])
        model.files["terms.json"] = folder.pack_terms(
            own_terms if terms is None else listed, own_excluded + excluded
        )
    model.manifest["decoding"] = dataclasses.asdict(decoder)
    return Tagger(model, guess, context)
