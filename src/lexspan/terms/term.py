"""One line of a term list."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Term(NamedTuple):
    """A name to find, with the id and preferred name of its concept if the list has them."""

    text: str
    label: str
    concept: str | None = None
    name: str | None = None
    cased: bool = False
    """Whether it matches only in its own case."""
    blocks: bool = False
    """Of an exclusion: whether it also blocks the terms that lie inside it."""


@contextmanager
def in_bulk() -> Iterator[None]:
    """For making many terms. Otherwise the garbage collector scans the list again and again as it grows."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
