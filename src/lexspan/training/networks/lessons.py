"""Which passages a network sees, and how often."""

from collections.abc import Callable, Sequence

import numpy as np

from lexspan.text.words import Ints
from lexspan.training.job import Job

_MOST_REPEATS = 4


def lessons(job: Job, passages: Sequence[Ints]) -> list[Ints]:
    """The passages, with the annotated ones twice, or up to five times if raw text would drown them.

    Those with a use that a review judged come five times too.
    """
    annotated = [passage for passage in passages if passage[0] < job.raw_start]
    repeats = min(max(len(passages) // (2 * len(annotated) + 1), 1), _MOST_REPEATS)
    judged_words = np.array([first for first, _ in job.judged], np.int64)
    judged = [passage for passage in passages if len(judged_words) and np.isin(judged_words, passage).any()]
    return [*passages, *annotated * repeats, *judged * _MOST_REPEATS]


def repeated(epoch: Callable[[], list[list[Ints]]], epochs: int, least: int) -> list[list[Ints]]:
    """The steps of so many epochs, and of more until there are at least `least`."""
    steps = [step for _ in range(epochs) for step in epoch()]
    while len(steps) < least:
        steps += epoch()
    return steps
