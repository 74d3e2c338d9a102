"""Telling how far training has come."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

Progress = Callable[[str, float], object]
"""Is told, at every step, the stage's title and the share of it that is done."""


@dataclass(frozen=True)
class Stage:
    """A part of training that takes many steps."""

    title: str
    progress: Progress | None = None

    def follow(self, steps: Iterable[T], count: int) -> Iterator[T]:
        """Pass the steps on, under a bar if standard error is a terminal."""
        bar = tqdm(steps, self.title, count, leave=False, disable=None, file=sys.stderr)
        for done, step in enumerate(bar):
            if self.progress:
                self.progress(self.title, done / count)
            yield step
