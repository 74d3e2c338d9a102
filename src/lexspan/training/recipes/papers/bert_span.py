"""BERT-span (Han and Ding): one head points at the starts of mentions, and another at their ends."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.heads import pair
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.recipes import Recipe, Trained
from lexspan.training.recipes.papers import common

BETO = "dccuchile/bert-base-spanish-wwm-cased"


@dataclass
class Settings(common.Settings):
    epochs: int = 4
    batch: int = 24
    rate: float = 2e-4
    dropout: float = 0.1
    held_out: float = 0.0
    loss: str = "ce"
    smoothing: float = 0.1
    gamma: float = 2.0
    empty: float = 0.0


class Pointers(nn.Module):
    def __init__(self, size: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.start, both = nn.Dropout(dropout), nn.Linear(size, classes), size + classes
        self.end = nn.Sequential(
            nn.Linear(both, both), nn.Tanh(), nn.LayerNorm(both), nn.Linear(both, classes)
        )

    def forward(self, states: Tensor, gold: Tensor | None = None) -> Tensor:
        """(n, size) -> (n, 2 * classes). The end head sees the gold starts, or else the predicted ones."""
        states = self.dropout(states)
        starts = self.start(states)
        told = starts.softmax(dim=1) if gold is None else functional.one_hot(gold, starts.shape[1])
        return torch.cat([starts, self.end(torch.cat([states, told], dim=1))], dim=1)


def pointer_loss(logits: Tensor, wanted: Tensor, settings: Settings) -> Tensor:
    """(n, classes), (n,) -> the mean over the words."""
    smoothing = settings.smoothing if settings.loss == "lsr" else 0.0
    losses = functional.cross_entropy(logits, wanted, reduction="none", label_smoothing=smoothing)
    if settings.loss == "focal":  # the floor keeps the gradient finite for a gamma below 1
        losses = losses * (1 - (-losses).exp()).clamp(min=1e-12) ** settings.gamma
    return losses.mean()


def run(job: Job, settings: Settings) -> Trained:
    starts, ends = np.zeros((2, len(job.corpus)), np.int64)
    for (first, last), label in job.gold.items():
        starts[first] = ends[last] = label + 1
    widest = max(last - first + 1 for first, last in job.gold)
    paired = zip(*pair(starts, ends, np.zeros(len(starts), bool), widest), strict=True)
    common.note_lost(job, sum(job.gold.get(span) == starts[span[0]] - 1 for span in paired))

    trainer = common.Trainer(job, settings)
    model = trainer.model(Pointers(job.encoder.size, len(job.labels) + 1, settings.dropout))

    def loss(batch: Batch) -> Tensor:
        wanted = batch.tensor(starts[batch.words]), batch.tensor(ends[batch.words])
        as_start, as_end = model.head(model.states(*batch.inputs), wanted[0]).chunk(2, dim=1)
        return (pointer_loss(as_start, wanted[0], settings) + pointer_loss(as_end, wanted[1], settings)) / 2

    empty = trainer.reader.edges[:-1][job.rng.random(len(trainer.reader.passages)) < settings.empty]
    trainer.tune(model, loss, "Fine-tuning", trainer.holding(np.r_[np.flatnonzero(starts + ends), empty]))
    return trainer.export(model, "pointers", {"widest": np.array([widest])}, nested=True)


RECIPE = Recipe("bert-span", Settings, run, {"annotations"}, lambda _: BETO)
