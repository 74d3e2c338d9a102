"""BOND (Liang et al., 2020): a BIO tagger that learns the dictionary's labels briefly, and then its own."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor
from torch.nn import functional

from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.recipes import Recipe, Trained
from lexspan.training.recipes.papers import common


@dataclass
class Settings(common.ListSettings):
    held_out: float = 0.0
    steps: int = 900
    period: int = 450
    rounds: int = 3
    confidence: float = 0.9


def soft_labels(probabilities: Tensor) -> Tensor:
    """(words, tags): squared, divided by each tag's total over the words, and normalised."""
    sharpened = probabilities.square() / probabilities.sum(dim=0).clamp(min=1e-12)
    return sharpened / sharpened.sum(dim=1, keepdim=True)


def confident_loss(logits: Tensor, soft: Tensor, confidence: float) -> Tensor:
    """The mean KL divergence on the words whose soft label is confident."""
    sure = soft.amax(dim=1) > confidence
    total = functional.kl_div(logits[sure].log_softmax(dim=1), soft[sure], reduction="sum")
    return total / sure.sum().clamp(min=1)


def run(job: Job, settings: Settings) -> Trained:
    listed = {span: min(own) for span, own in common.matches(job, phrases=False).items() if len(own) == 1}
    tags, trainer = common.bio(listed, len(job.corpus)), common.Trainer(job, settings)
    model = trainer.tagger()

    def distant_loss(batch: Batch) -> Tensor:
        return functional.cross_entropy(model(*batch.inputs), batch.tensor(tags[batch.words]))

    def taught_loss(soft: Tensor, batch: Batch) -> Tensor:
        return confident_loss(model(*batch.inputs), soft[batch.tensor(batch.words)], settings.confidence)

    trainer.tune(model, distant_loss, "Learning the list's labels", most_steps=settings.steps)
    for _ in range(settings.rounds):  # a frozen teacher is its labels, so they stand for it
        soft = soft_labels(trainer.predict(model, "Refreshing the teacher").softmax(dim=1))
        trainer.tune(model, partial(taught_loss, soft), "Self-training", most_steps=settings.period)
    return trainer.export(model, "tags", {"transitions": np.zeros([2 * len(job.labels) + 1] * 2, np.float32)})


RECIPE = Recipe("bond", Settings, run, {"terms", "texts"}, common.scibert)
