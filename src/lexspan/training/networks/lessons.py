"""Which passages a network sees, and how often."""

from collections.abc import Callable, Sequence

from lexspan.text.words import Ints
from lexspan.training.job import Job

_MOST_REPEATS = 4


def lessons(job: Job, passages: Sequence[Ints]) -> list[Ints]:
    """The passages, with the annotated ones twice, or up to five times if raw text would drown them."""
    annotated = [passage for passage in passages if passage[0] < job.raw_start]
    repeats = min(max(len(passages) // (2 * len(annotated) + 1), 1), _MOST_REPEATS)
    return [*passages, *annotated * repeats]


def repeated(epoch: Callable[[], list[list[Ints]]], epochs: int, least: int) -> list[list[Ints]]:
    """The steps of so many epochs, and of more until there are at least `least`."""
    steps = [step for _ in range(epochs) for step in epoch()]
    while len(steps) < least:
        steps += epoch()
    return steps
