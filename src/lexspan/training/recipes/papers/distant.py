"""DISTANT (Yano, Miwa and Ananiadou): detect spans, then classify them by positive-unlabelled learning."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.errors import LexspanError
from lexspan.model.heads import runs
from lexspan.text.words import Ints
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.recipes import Recipe, Trained
from lexspan.training.recipes.papers import common
from lexspan.training.recipes.papers.common import Trainer, WordModel

UNLABELLED = -1  # 0 is a true negative, and k is the k-th label
Round = tuple[Ints, np.ndarray]  # which spans were spies, and each span's probability for each label


@dataclass
class Settings(common.ListSettings):
    spies: float = 0.1
    percentile: float = 2.5
    rounds: int = 3
    classifier_epochs: int = 0
    classifier_depth: float = 1.0


class Spans(NamedTuple):
    """The detected spans, and the class that the labelling functions vote for."""

    first: Ints
    last: Ints
    votes: Ints


def run(job: Job, settings: Settings) -> Trained:
    trainer = Trainer(job, settings)
    detector = train_detector(trainer)
    spans = vote(job, *detect(trainer, detector))
    rounds = [spy(trainer, spans, settings) for _ in range(settings.rounds)]
    return finish(trainer, detector, spans, rounds, settings)


def train_detector(trainer: Trainer) -> WordModel:
    """Learn which words lie in a term or a phrase. Overlapping matches so merge into one run."""
    job, size = trainer.job, trainer.job.encoder.size
    inside = np.zeros((len(job.corpus), 1), np.float32)
    trainer.note_cut(listed := common.matches(job, phrases=True))
    for first, last in listed:
        inside[first : last + 1] = 1
    model = trainer.model(common.perceptron(size, size, 1, trainer.settings.dropout))

    def loss(batch: Batch) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            model(*batch.inputs), batch.tensor(inside[batch.words])
        )

    trainer.tune(model, loss, "Training the span detector")
    return model


def detect(trainer: Trainer, detector: WordModel) -> tuple[Ints, Ints]:
    inside = trainer.predict(detector, "Detecting spans")[:, 0].cpu().numpy() > 0
    return runs(inside, ~np.isin(np.arange(len(inside)), trainer.reader.edges))


def vote(job: Job, first: Ints, last: Ints) -> Spans:
    """Each label's function votes for its own terms. No vote, or a tie, leaves a span unlabelled."""
    listed = common.matches(job, phrases=False)
    ballots = [listed.get(span, set()) for span in zip(first.tolist(), last.tolist(), strict=True)]
    votes = np.array([min(own) if len(own) == 1 else UNLABELLED for own in ballots], np.int64)
    if (votes > 0).sum() < 2:
        raise LexspanError(
            f"Of the {len(votes)} spans that the detector finds, fewer than two are listed terms, so their "
            "classes cannot be learned. Give more text, or train longer with --set epochs=N."
        )
    return Spans(first, last, votes)


def spy(trainer: Trainer, spans: Spans, settings: Settings) -> Round:
    """Hide some positives among the unlabelled, and classify both with a model of the other positives."""
    positives, labels = np.flatnonzero(spans.votes > 0), len(trainer.job.labels)
    count = min(math.ceil(settings.spies * len(positives)), len(positives) - 1)
    spies, classes = trainer.job.rng.choice(positives, count, replace=False), spans.votes.copy()
    classes[spies] = UNLABELLED
    if len(set(spans.votes[positives])) == 1:  # a lone class is certain, so the unlabelled are its rival
        model = _classifier(trainer, spans, classes.clip(min=0), labels + 1, settings)
    else:
        model = _classifier(trainer, spans, np.where(classes > 0, classes - 1, UNLABELLED), labels, settings)
    probabilities, hidden = np.zeros((len(classes), labels)), classes == UNLABELLED
    with torch.no_grad():
        for batch in trainer.reader.sweep(
            trainer.job.stage("Classifying spans"), trainer.holding(spans.first[hidden])
        ):
            own, logits = _classify(model, batch, spans, hidden)
            # In single precision, sure spies would all tie at 1.
            probabilities[own] = logits.cpu().double().softmax(dim=1)[:, -labels:].numpy()
    return spies, probabilities


def thresholds(votes: Ints, spies: Ints, probabilities: np.ndarray, percentile: float) -> np.ndarray:
    """For each label, a percentile of what its spies scored for it. One without spies takes all spies'."""
    own = votes[spies] - 1
    scores, labels = probabilities[spies, own], range(probabilities.shape[1])
    return np.array([np.percentile(scores[own == k] if k in own else scores, percentile) for k in labels])


def intersect(votes: Ints, rounds: list[Round], percentile: float) -> Ints:
    """The votes, and the unlabelled spans that all rounds call negative, or candidates of one class."""
    verdicts = []
    for spies, probabilities in rounds:
        best, limits = probabilities.argmax(axis=1), thresholds(votes, spies, probabilities, percentile)
        verdicts.append(np.where(probabilities.max(axis=1) > limits[best], best + 1, 0))
    agreed = (np.array(verdicts) == verdicts[0]).all(axis=0)
    return np.where((votes == UNLABELLED) & agreed, verdicts[0], votes)


def finish(
    trainer: Trainer, detector: WordModel, spans: Spans, rounds: list[Round], settings: Settings
) -> Trained:
    """Train the final classifier, and export it with the detector."""
    classes, listed = intersect(spans.votes, rounds, settings.percentile), spans.votes > 0
    trainer.job.notes.append(
        f"Spans: {len(classes):,} detected, {listed.sum():,} listed, {(classes[~listed] > 0).sum():,} "
        f"positive candidates, {(classes == 0).sum():,} true negatives."
    )
    classifier = _classifier(trainer, spans, classes, len(trainer.job.labels) + 1, settings)
    return trainer.export(Pipeline(detector, classifier), "segments", common.weights(classifier.head))


class Pipeline(nn.Module):
    def __init__(self, detector: WordModel, classifier: WordModel) -> None:
        super().__init__()
        self.detector, self.classifier = detector, classifier

    def forward(self, *inputs: Tensor) -> Tensor:
        inside = self.detector(*inputs)
        return common.segment_outputs(inside, inside, self.classifier.states(*inputs))


def _classifier(trainer: Trainer, spans: Spans, classes: Ints, outputs: int, settings: Settings) -> WordModel:
    size, known = trainer.job.encoder.size, classes != UNLABELLED
    model = trainer.model(
        common.perceptron(3 * size, size, outputs, settings.dropout), settings.classifier_depth
    )

    def loss(batch: Batch) -> Tensor:
        own, logits = _classify(model, batch, spans, known)
        return functional.cross_entropy(logits, batch.tensor(classes[own]))

    sentences = trainer.holding(spans.first[known])
    trainer.tune(model, loss, "Training a classifier", sentences, settings.classifier_epochs)
    return model


def _classify(model: WordModel, batch: Batch, spans: Spans, chosen: np.ndarray) -> tuple[Ints, Tensor]:
    """The numbers of a batch's chosen spans, and their logits."""
    rows = spans.first.searchsorted(batch.words).clip(max=len(chosen) - 1)
    first = np.flatnonzero((spans.first[rows] == batch.words) & chosen[rows])
    last = first + spans.last[rows[first]] - batch.words[first]
    return rows[first], model.head(common.span_features(model.states(*batch.inputs), first, last))


RECIPE = Recipe("distant", Settings, run, {"terms", "texts", "phrases"}, common.scibert)
