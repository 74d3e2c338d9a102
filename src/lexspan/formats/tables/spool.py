"""Going through rows twice without keeping them in memory: a table's header depends on all of them."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Generic, Self, TypeVar

Item = TypeVar("Item")

ITEMS_A_BATCH = 256
BYTES_IN_MEMORY = 16_000_000


class Spool(Generic[Item]):
    """Holds items in a private temporary file, which goes when the block or the process ends."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items, self._batch_count = iter(items), 0

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY)
        try:
            while batch := list(islice(self._items, ITEMS_A_BATCH)):
                pickle.dump(batch, self._file)
                self._batch_count += 1
        except BaseException:
            self._file.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def batches(self) -> Iterator[list[Item]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batch_count))

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.batches())
