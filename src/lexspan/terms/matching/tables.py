"""The index's two tables of keys: a rough one for whole arrays, and an exact one."""

import numpy as np
from numpy.typing import NDArray

from lexspan.text.hashing import Hashes
from lexspan.text.words import Ints

Mask = NDArray[np.bool_]

_LEAST_BITS, _MOST_BITS = 20, 26  # of a slot's number


class Flags:
    """What each key may be. Keys share slots, so it now and then says too much."""

    def __init__(self, keys: dict[int, Hashes]) -> None:
        bits = min(max((8 * sum(map(len, keys.values()))).bit_length(), _LEAST_BITS), _MOST_BITS)
        self._shift, self._table = np.array(64 - bits, np.uint64), np.zeros(2**bits, np.uint8)
        for flag, flagged in keys.items():
            self._table[self._slots(flagged)] |= flag

    def __call__(self, keys: Hashes) -> NDArray[np.uint8]:
        """Each span's flags: those of any of its keys."""
        return np.bitwise_or.reduce(self.of_each(keys))

    def of_each(self, keys: Hashes) -> NDArray[np.uint8]:
        return self._table.take(self._slots(keys))

    def _slots(self, keys: Hashes) -> Ints:
        return (keys >> self._shift).view(np.int64)


class Entries:
    """The keys of the names, in order, each with a number."""

    def __init__(self, keys: Hashes, numbers: Ints) -> None:
        order, bits = keys.argsort(), max(len(keys).bit_length(), 1)
        self._keys, self._shift = keys.take(order), 64 - bits
        counts = np.bincount((self._keys >> np.uint64(self._shift)).view(np.int64), minlength=2**bits)
        edges = np.zeros(2**bits + 1, np.int32)
        counts.cumsum(out=edges[1:])
        # Single keys are looked up in Python, which reads memory views faster than arrays.
        self._key_view, self._numbers = self._keys.data, numbers.take(order).data
        self._edges = edges.data
        """Where the keys start that open with each pattern of bits. About one key has each."""

    def __len__(self) -> int:
        return len(self._keys)

    def numbers(self, key: int) -> list[int]:
        pattern, keys = key >> self._shift, self._key_view
        near = range(self._edges[pattern], self._edges[pattern + 1])
        return [self._numbers[at] for at in near if keys[at] == key]

    def hold(self, keys: Hashes) -> Mask:
        """Whether each of some keys is here."""
        order, held = keys.argsort(), np.empty(len(keys), bool)
        wanted = keys.take(order)  # in order, the search is much faster
        held.put(order, self._keys.take(self._keys.searchsorted(wanted), mode="clip") == wanted)
        return held
