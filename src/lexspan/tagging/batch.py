"""Documents on their way through a tagger: what finding mentions leaves for the enrichers."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lexspan.documents import Entity
from lexspan.tagging.segmentation import Segmenter
from lexspan.terms.matching.finder import BareHit, Hit, as_hits
from lexspan.text.words import Block, blocks

Proposal = tuple[int, int, list[float]]
"""A span that the network puts forward: start, end, and a probability for each label."""


@dataclass(slots=True)
class Draft:
    """One text, its mentions so far, and the evidence that they were chosen from."""

    text: str
    entities: list[Entity]
    """In order of their starts, and the longer first."""
    bare_hits: Sequence[BareHit] = ()
    proposals: Sequence[Proposal] = ()
    reserves: Sequence[Entity] = ()
    """Unlikely mentions, best first, with which a low threshold fills the gaps between the others."""

    @property
    def hits(self) -> list[Hit]:
        return as_hits(self.bare_hits)


def is_blocked(blocking: Sequence[Hit], start: int, end: int) -> bool:
    """Whether a span lies within one of a text's blocking exclusions. None of these holds another."""
    before = bisect_right(blocking, start, key=lambda hit: hit.start)
    return before > 0 and end <= blocking[before - 1].end


class Batch:
    """Some texts. They are split into words once, for the list, the network and the enrichers."""

    def __init__(self, texts: list[str], segmented: bool = False) -> None:
        self.texts = texts
        self.drafts: list[Draft] = []
        """One for each text, once its mentions are found."""
        self.segmenter = Segmenter(texts) if segmented else None
        """What keeps the blocks' words for the enrichers."""

    def blocks(self, margin: int, size: int) -> Iterator[Block]:
        """The texts' words, a block at a time."""
        for block in filter(len, blocks(self.texts, margin, size)):
            yield block
            if self.segmenter:
                self.segmenter.add(block)


Enricher = Callable[[Batch], None]
"""Changes or adds to the entities of a batch's drafts, in place."""
