"""What a recipe is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lexspan.documents import Document
from lexspan.tagging.matcher import Matcher
from lexspan.terms.answers import JudgedUse
from lexspan.terms.term import Term
from lexspan.text.segments import crosses_paragraphs
from lexspan.training.data.corpus import Corpus, Span
from lexspan.training.data.inputs import Inputs
from lexspan.training.data.targets import WIDEST
from lexspan.training.progress import Progress, Stage

if TYPE_CHECKING:
    import torch

    from lexspan.training.networks.encoder import Encoder


@dataclass
class Job:
    corpus: Corpus
    """The annotated documents, then the raw text, then any judged sentences that are in neither."""
    annotated: int
    """How many of the documents are annotated."""
    gold: dict[Span, int]
    """Their mentions, each with its number in `labels`."""
    labels: list[str]
    matcher: Matcher
    """The user's terms and exclusions. There may be none."""
    phrases: list[Term]
    rng: np.random.Generator
    device: "torch.device"
    encoder_name: str | None = None
    """None for a recipe that learns nothing."""
    progress: Progress | None = None
    memory: dict[Any, Any] | None = None
    """What the caller keeps for us between jobs, if anything."""
    unused: list[str] = field(default_factory=list)
    """A line for each annotation that cannot be learned as it is."""
    notes: list[str] = field(default_factory=list)
    """Lines for the summary."""
    confirmed: set[str] = field(default_factory=set)
    """The terms that the user accepted in a review, which are never doubted."""
    contextual: set[str] = field(default_factory=set)
    """The terms of which the user said that it depends, which are always doubted."""
    judged: dict[Span, int | None] = field(default_factory=dict)
    """Single uses that the user judged, each with its number in `labels`, or None if it is no mention."""

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        rng: np.random.Generator,
        device: "torch.device",
        progress: Progress | None,
        memory: dict[Any, Any] | None,
    ) -> Self:
        annotated, matcher = inputs.annotated, inputs.matcher
        texts, uses = [document.text for document in annotated] + inputs.raw, inputs.lessons.uses
        texts += dict.fromkeys(use.text for use in uses if not any(use.text in text for text in texts))
        corpus = Corpus(texts)
        annotated_labels = (entity.label for document in annotated for entity in document.entities)
        labels = sorted({*matcher.labels, *annotated_labels, *(use.label for use in uses if use.label)})
        gold, unused = align(corpus, annotated, labels)
        return cls(
            corpus,
            len(annotated),
            gold,
            labels,
            matcher,
            inputs.phrases,
            rng,
            device,
            progress=progress,
            memory=memory,
            unused=unused,
            confirmed=inputs.lessons.confirmed,
            contextual=inputs.lessons.contextual,
            judged=_locate(corpus, uses, labels),
        )

    @cached_property
    def encoder(self) -> "Encoder":
        from lexspan.training.networks.encoder import Encoder

        assert self.encoder_name, "a recipe that reads with an encoder has a default one"
        return Encoder(self.encoder_name, self.device)

    def stage(self, title: str) -> Stage:
        return Stage(title, self.progress)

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
            span = corpus.span(number, entity.start, entity.end)
            text = document.text[entity.start : entity.end]
            label, cause = labels.index(entity.label), ""
            if not 0 <= entity.start < entity.end <= len(document.text):
                cause = "not used: its offsets lie outside the text"
            elif span[1] < span[0]:
                cause = "not used: it holds no word"
            elif span[1] - span[0] >= WIDEST:
                cause = f"not used: it is longer than {WIDEST} words"
            elif crosses_paragraphs(corpus.phrase(span)):
                cause = "not used: it crosses a blank line, where every mention ends"
            elif gold.setdefault(span, label) != label:
                cause = f"not used: the same words are annotated as {labels[gold[span]]}"
            elif (whole := corpus.phrase(span)) not in text:
                cause = f"it cuts a word, so it is learned as {whole!r}"
            if cause:
                place = document.place or f"annotated document {number + 1}"
                unused.append(f"{place}, {entity.start}-{entity.end} {text[:60]!r} ({entity.label}): {cause}")
    return gold, unused


def _locate(corpus: Corpus, uses: Sequence[JudgedUse], labels: list[str]) -> dict[Span, int | None]:
    """The words of each judged use, in every document that holds its sentence."""
    judged = {}
    for use in uses:
        for number, text in enumerate(corpus.texts):
            if (at := text.find(use.text)) >= 0:
                first, last = corpus.span(number, at + use.start, at + use.end)
                if first <= last:
                    judged[first, last] = labels.index(use.label) if use.label else None
    return judged


def is_nested(spans: Sequence[Span]) -> bool:
    """Whether mentions within mentions are more than a rare slip: one in two hundred."""
    inner, reach = 0, -1
    for _, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        inner += last <= reach
        reach = max(reach, last)
    return inner > len(spans) / 200
