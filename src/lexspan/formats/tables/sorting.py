"""Sorting more items than memory should hold."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from lexspan.errors import LexspanError

Key = TypeVar("Key", int, bytes)
Item = TypeVar("Item")

TEMPORARY = ""
"""SQLite's name for a database that moves to a private file if it grows, and goes when it is closed."""


def sorted_on_disk(keyed_items: Iterable[tuple[Key, Item]], place: str) -> Iterator[tuple[Key, Item]]:
    """The pairs in the order of their keys. Those with equal keys keep their order."""
    pickled = ((key, pickle.dumps(item)) for key, item in keyed_items)
    try:
        with closing(sqlite3.connect(TEMPORARY, check_same_thread=False)) as database:
            database.execute("CREATE TABLE items (key, item)")
            database.execute("CREATE INDEX by_key ON items (key)")
            database.executemany("INSERT INTO items VALUES (?, ?)", pickled)
            for key, item in database.execute("SELECT key, item FROM items ORDER BY key, rowid"):
                yield key, pickle.loads(item)
    except sqlite3.Error as error:
        raise LexspanError(
            f"{place}: cannot be sorted in a temporary file ({error}). Check the free space."
        ) from error
