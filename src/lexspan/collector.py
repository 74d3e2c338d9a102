"""Keeping Python's garbage collector from searching, again and again, objects that are all in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_PER_COLLECTION = 30_000


@contextmanager
def in_bulk() -> Iterator[None]:
    """For making many terms, whose list it would search as it grows."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For a long run, in which it would search the term list and each part's documents."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
