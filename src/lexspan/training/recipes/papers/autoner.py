"""AutoNER (Shang et al., 2018): tie or break each gap between words, then type the segments."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.heads import runs
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Span
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.recipes import Recipe, Trained
from lexspan.training.recipes.papers import common
from lexspan.training.recipes.papers.common import perceptron

Settings = common.ListSettings
UNKNOWN, BREAK, TIE = -1, 0, 1


def choose(spans: Iterable[Span]) -> list[Span]:
    """The spans, none overlapping, with the greatest sum of squared lengths."""
    ordered = sorted(spans, key=lambda span: span[::-1])
    lasts = [last for _, last in ordered]
    earlier, best = [bisect_left(lasts, first) for first, _ in ordered], [0]  # best[n]: of the first n spans
    for (first, last), count in zip(ordered, earlier, strict=True):
        best.append(max(best[-1], best[count] + (last - first + 1) ** 2))
    chosen, count = [], len(ordered)
    while count:
        if taken := best[count] > best[count - 1]:
            chosen.append(ordered[count - 1])
        count = earlier[count - 1] if taken else count - 1
    return chosen[::-1]


def tie_or_break(matches: Mapping[Span, set[int]], size: int, classes: int) -> tuple[Ints, np.ndarray]:
    """The label of the gap before each word, and the classes that its segment may have: none in a phrase."""
    gaps, allowed = np.full(size + 1, BREAK), np.zeros((size, classes), bool)
    allowed[:, 0] = True
    for first, last in choose(matches):
        allowed[first : last + 1] = [own in matches[first, last] for own in range(classes)]
        if matches[first, last]:
            gaps[first + 1 : last + 1] = TIE
        else:
            gaps[first : last + 2] = UNKNOWN
    return gaps[:-1], allowed


def type_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Summed cross-entropy against the model's own belief among the allowed classes."""
    wanted = logits.detach().masked_fill(~allowed, -torch.inf).softmax(dim=1)
    return functional.cross_entropy(logits, wanted, reduction="sum")


class Heads(nn.Module):
    def __init__(self, size: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.gaps = perceptron(size, size, 1, dropout)
        self.types = perceptron(3 * size, size, classes, dropout)

    def forward(self, states: Tensor) -> Tensor:
        return common.segment_outputs(torch.ones_like(states[:, :1]), self.gaps(states), states)


def run(job: Job, settings: Settings) -> Trained:
    classes, listed = len(job.labels) + 1, common.matches(job, phrases=True)
    gaps, allowed = tie_or_break(listed, len(job.corpus), classes)
    trainer, heads = common.Trainer(job, settings), Heads(job.encoder.size, classes, settings.dropout)
    trainer.note_cut(listed)
    model = trainer.model(heads)

    def loss(batch: Batch) -> Tensor:
        states, own = model.states(*batch.inputs), np.where(batch.opens, UNKNOWN, gaps[batch.words])
        ties, tied = (
            heads.gaps(states[batch.tensor(own != UNKNOWN)])[:, 0],
            batch.tensor(own[own != UNKNOWN]).float(),
        )
        gap_loss = functional.binary_cross_entropy_with_logits(ties, tied, reduction="sum")
        first, last = runs(allowed[batch.words].sum(axis=1) > 0, own == TIE)
        logits = heads.types(common.span_features(states, first, last))
        return (gap_loss + type_loss(logits, batch.tensor(allowed[batch.words[first]]))) / len(states)

    trainer.tune(model, loss, "Fine-tuning")
    return trainer.export(model, "segments", common.weights(heads.types))


RECIPE = Recipe("autoner", Settings, run, {"terms", "texts", "phrases"}, common.scibert)
