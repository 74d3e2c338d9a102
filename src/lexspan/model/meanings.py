"""What a model keeps of its encoder's sense of meaning: a vector for each piece of a word."""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import orjson
import safetensors.numpy
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Comparisons = dict[str, list[tuple[int, float]]]
"""By a digest of a name and its list: the numbers of some spellings, and how alike the encoder finds them."""

VECTORS_FILE, WORDS_FILE = "meanings.safetensors", "meanings.json"
LONGEST_PIECE = 20
GRAM = 4
_WORD = re.compile(r"\d+|[^\s\d!-/:-@\[-`{-~‐-‧]+|[+#]")
_CACHED_WORDS = 100_000


def words_of(name: str) -> list[str]:
    """A name's words and numbers, in lower case and without punctuation."""
    return _WORD.findall(unicodedata.normalize("NFKC", name).lower())


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


class Meanings:
    """A word's vector is the sum of its pieces' rows. A piece that starts a word starts with a space.

    After a long list has tuned them, the pieces' rows are followed by rows for hashed runs of four letters.
    """

    def __init__(self, pieces: list[str], rows: Floats, comparisons: Comparisons | None = None) -> None:
        self.pieces, self.rows = pieces, rows
        self.comparisons = comparisons or {}
        self.is_tuned = len(rows) > len(pieces)
        self._numbers = {piece: at for at, piece in enumerate(pieces)}
        self.vector = lru_cache(_CACHED_WORDS)(self._vector)

    @classmethod
    def unpack(cls, files: Mapping[str, bytes]) -> "Meanings | None":
        """None for a model that has none, such as one of format 1."""
        if VECTORS_FILE not in files:
            return None
        stored, words = safetensors.numpy.load(files[VECTORS_FILE]), orjson.loads(files[WORDS_FILE])
        return cls(words["pieces"], stored["rows"] * stored["scales"], words["comparisons"])

    def pack(self) -> dict[str, bytes]:
        scales = np.abs(self.rows).max(axis=1, keepdims=True) / 127 + 1e-12
        stored = {"rows": np.round(self.rows / scales).astype(np.int8), "scales": scales.astype(np.float32)}
        words = {"pieces": self.pieces, "comparisons": self.comparisons}
        return {VECTORS_FILE: safetensors.numpy.save(stored), WORDS_FILE: orjson.dumps(words)}

    def knows(self, word: str) -> bool:
        """Whether it is so common that the encoder has it whole. Then it is hardly a misspelling."""
        return f" {word}" in self._numbers

    def rows_of(self, word: str) -> tuple[list[int], list[float]]:
        """The rows that make up a word, and their weights. Each piece is the longest that fits."""
        pieces, rest = [], f" {word}"
        while rest:
            ends = range(min(len(rest), LONGEST_PIECE), 0, -1)
            end = next((end for end in ends if rest[:end] in self._numbers), 1)
            # Chinese characters are known only as words of their own.
            number = self._numbers.get(rest[:end], self._numbers.get(f" {rest[:end]}"))
            if number is not None:
                pieces.append(number)
            rest = rest[end:]
        grams = []
        if buckets := len(self.rows) - len(self.pieces):
            padded = f" {word} ".encode(errors="replace")
            hashes = (zlib.crc32(padded[at : at + GRAM]) for at in range(len(padded) - GRAM + 1))
            grams = [len(self.pieces) + value % buckets for value in hashes]
        return pieces + grams, [len(part) ** -0.5 for part in (pieces, grams) for _ in part]

    def _vector(self, word: str) -> Floats:
        rows, weights = self.rows_of(word)
        return np.array(weights, np.float32) @ self.rows[rows]

    def vectors(self, names: Sequence[Sequence[str]]) -> Floats:
        """Names, each of one word or more -> (names, size), of length 1."""
        parts = []
        for start in range(0, len(names), 10_000):  # so that few words' vectors are copied at once
            part = names[start : start + 10_000]
            words = np.array([self.vector(word) for word in chain.from_iterable(part)])
            parts.append(unit(np.add.reduceat(words, np.cumsum([0, *map(len, part[:-1])]))))
        return np.concatenate(parts)
