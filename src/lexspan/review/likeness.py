"""How much each phrase resembles the names of each label, by its own words and by its neighbours.

The network has learned its own training text by heart, mistakes too. This second opinion has not.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lexspan.model.features import plain
from lexspan.model.student import Student
from lexspan.tagging.tagger import Tagger
from lexspan.training.regression import ridge_left_out

PENALTY = 10.0
ANSWER_WEIGHT = 5.0  # against 1 for a phrase of which only the model's opinion is known
_LETTER_COLUMNS = 96


@dataclass
class Company:
    """A phrase's own words, and the word before and the word after each of its uses."""

    inside: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


class Likeness:
    def __init__(self, tagger: Tagger, phrases: Sequence[Company], opinions: np.ndarray) -> None:
        """`opinions` (phrases, labels) is what the model makes of each phrase, from 0 to 1."""
        self._opinions = opinions
        sides = [[p.inside for p in phrases], [p.before for p in phrases], [p.after for p in phrases]]
        vocabulary = list(dict.fromkeys(word for side in sides for group in side for word in group))
        rows, table = {word: row for row, word in enumerate(vocabulary)}, _word_vectors(tagger, vocabulary)
        parts = []
        for side in sides:
            means = np.array([table[[rows[word] for word in group]].mean(axis=0) for group in side])
            means -= means.mean(axis=0)
            parts.append(means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9))
        self._vectors = np.hstack(parts).astype(np.float32)

    def given(self, answered: dict[int, list[bool]]) -> np.ndarray:
        """(phrases, labels): each phrase as all the others predict it. Answers replace the opinions."""
        wanted, weights = self._opinions.astype(np.float32), np.ones(len(self._opinions), np.float32)
        for row, labels in answered.items():
            wanted[row], weights[row] = labels, ANSWER_WEIGHT
        usual: np.ndarray = np.average(wanted, axis=0, weights=weights)
        return usual + ridge_left_out(self._vectors.copy(), wanted, weights, PENALTY)


def _word_vectors(tagger: Tagger, words: list[str]) -> np.ndarray:
    """(words, size): the student's. Other networks have none, so there words are alike by their letters."""
    if isinstance(tagger.network, Student):
        return tagger.network.word_vectors(list(map(plain, words)))
    table = np.zeros((len(words), _LETTER_COLUMNS), np.float32)
    for row, word in enumerate(words):
        letters = f" {word.casefold()} ".encode(errors="replace")
        for at in range(len(letters) - 2):
            code = zlib.crc32(letters[at : at + 3])
            table[row, code // 2 % _LETTER_COLUMNS] += (1 if code % 2 else -1) / len(letters) ** 0.5
    return table
