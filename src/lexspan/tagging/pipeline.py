"""The way through a matcher or a tagger: find mentions, then enrich them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from lexspan.documents import Entity
from lexspan.tagging.batch import Batch, Draft, Enricher
from lexspan.tagging.enrichers.context import Context
from lexspan.text.words import BLOCK, batches


class Pipeline(ABC):
    context: Context | None
    """The last enricher. Training and review do without it, and a language may have none."""
    block_size = BLOCK
    """About how many characters are worked on at once."""

    @abstractmethod
    def find(self, batch: Batch) -> list[Draft]:
        """Each text's mentions, before any enricher has seen them."""

    @property
    @abstractmethod
    def enrichers(self) -> list[Enricher]:
        """In the order in which they run."""

    def __call__(self, text: str) -> list[Entity]:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Tag texts lazily: one list of entities for each, in order."""
        for some in batches(texts, self.block_size):
            batch = Batch(some, segmented=self.context is not None)
            drafts = self.enrich(batch, self.find(batch))
            if self.context:
                self.context(batch)
            for draft in drafts:
                yield draft.entities

    def mentions(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """As `pipe`, without the flags for context."""
        for batch in map(Batch, batches(texts, self.block_size)):
            for draft in self.enrich(batch, self.find(batch)):
                yield draft.entities

    def drafts(self, texts: Iterable[str]) -> Iterator[Draft]:
        """As `mentions`, with the evidence for each text."""
        for batch in map(Batch, batches(texts, self.block_size)):
            yield from self.enrich(batch, self.find(batch))

    def enrich(self, batch: Batch, drafts: list[Draft]) -> list[Draft]:
        batch.drafts = drafts
        for enricher in self.enrichers:
            enricher(batch)
        return drafts
