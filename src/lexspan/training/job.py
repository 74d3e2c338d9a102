"""What a recipe is given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lexspan.documents import Document
from lexspan.tagging.matcher import Matcher
from lexspan.terms.term import Term
from lexspan.training.data.corpus import Corpus, Span
from lexspan.training.data.targets import WIDEST
from lexspan.training.networks.encoder import Encoder


@dataclass
class Job:
    corpus: Corpus
    """The annotated documents, and then the raw text."""
    annotated: int
    """How many of the documents are annotated."""
    gold: dict[Span, int]
    """Their mentions, each with its number in `labels`."""
    labels: list[str]
    matcher: Matcher
    """The user's terms and exclusions. There may be none."""
    phrases: list[Term]
    encoder: Encoder
    rng: np.random.Generator
    notes: list[str] = field(default_factory=list)
    """Lines for the summary."""
    confirmed: set[str] = field(default_factory=set)
    """The terms that the user accepted in a review, which are never doubted."""

    @property
    def raw_start(self) -> int:
        """The first word of the raw text."""
        return int(self.corpus.documents[self.annotated])

    @property
    def fully_annotated(self) -> bool:
        """Whether the annotations cover all the text and every label."""
        return self.raw_start == len(self.corpus) and len(set(self.gold.values())) == len(self.labels)


def align(
    corpus: Corpus, documents: Sequence[Document], labels: list[str]
) -> tuple[dict[Span, int], list[str]]:
    """The words of each annotation, and a line for each that cannot be learned as it is."""
    gold: dict[Span, int] = {}
    unused = []
    for number, document in enumerate(documents):
        for entity in document.entities:
            span, text = (
                corpus.span(number, entity.start, entity.end),
                document.text[entity.start : entity.end],
            )
            label, cause = labels.index(entity.label), ""
            if not 0 <= entity.start < entity.end <= len(document.text):
                cause = "not used: its offsets lie outside the text"
            elif span[1] < span[0]:
                cause = "not used: it holds no word"
            elif span[1] - span[0] >= WIDEST:
                cause = f"not used: it is longer than {WIDEST} words"
            elif re.search(r"\n\s*\n", corpus.phrase(span)):
                cause = "not used: it crosses a blank line, where every mention ends"
            elif gold.setdefault(span, label) != label:
                cause = f"not used: the same words are annotated as {labels[gold[span]]}"
            elif (whole := corpus.phrase(span)) not in text:
                cause = f"it cuts a word, so it is learned as {whole!r}"
            if cause:
                place = document.place or f"annotated document {number + 1}"
                unused.append(f"{place}, {entity.start}-{entity.end} {text[:60]!r} ({entity.label}): {cause}")
    return gold, unused


def is_nested(spans: Sequence[Span]) -> bool:
    """Whether mentions within mentions are more than a rare slip: one in two hundred."""
    inner, reach = 0, -1
    for _, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        inner += last <= reach
        reach = max(reach, last)
    return inner > len(spans) / 200
