"""Training text as one row of words."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from lexspan.model.features import INITIAL, LOWER, TITLE, case, gaps, passages, plain, sentence_edges
from lexspan.text.words import Ints, Words
from lexspan.training.arrays import preceding

Span = tuple[int, int]
"""A first and a last word, counted through the whole corpus."""


class Corpus:
    """Documents laid end to end. Each array has one entry for each word, or holds edges between words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        split = Words("\n\n".join(texts))
        self._begins = np.cumsum([0] + [len(text) + 2 for text in texts])
        self._text, self._starts, self._ends = split.text, split.starts, split.ends
        numbers: dict[str, int] = {}
        self.words: Ints = np.array(
            [numbers.setdefault(plain(word), len(numbers)) for word in split.strings()], np.int64
        )
        """Each word's number in `vocabulary`."""
        self.vocabulary = list(numbers)
        self.cases: Ints = np.array(list(map(case, self.vocabulary)), np.int64)[self.words]
        self.gaps = gaps(split)
        self.documents: Ints = np.searchsorted(split.starts, self._begins)
        self.sentences: Ints = np.union1d(
            np.setdiff1d(sentence_edges(split), self._after_initials()), self.documents
        )
        """A sentence that may end inside a name is taken with the next, so that the name can be learned."""

    def _after_initials(self) -> Ints:
        """The words that follow an initial, and are seldom in lower case: the Dick of "Philip K. Dick"."""
        after = np.flatnonzero((self.stops_initial & (self.gaps == 0))[:-1]) + 1
        titled, lower = (np.bincount(self.folded, self.cases == shape) for shape in (TITLE, LOWER))
        is_name = (self.cases[after] == TITLE) & (titled > lower)[self.folded[after]]
        return after[is_name & (self.gaps[after] == 1)]

    @cached_property
    def folded_numbers(self) -> dict[str, int]:
        """A number for each word that is the same in any letter case, by its case-folded form."""
        return {word: at for at, word in enumerate(dict.fromkeys(map(str.casefold, self.vocabulary)))}

    @cached_property
    def folded(self) -> Ints:
        """Each word's number in `folded_numbers`."""
        numbers = [self.folded_numbers[word.casefold()] for word in self.vocabulary]
        return np.array(numbers, np.int64)[self.words]

    @cached_property
    def opens(self) -> np.ndarray:
        """Whether each word is a sentence's first."""
        return np.isin(np.arange(len(self)), self.sentences)

    @cached_property
    def stops_initial(self) -> np.ndarray:
        """Whether each word is a stop that follows a capital letter on its own."""
        return np.asarray(self.is_one_of(".") & preceding(self.cases == INITIAL))

    def is_one_of(self, words: Iterable[str]) -> np.ndarray:
        """Whether each word is among some case-folded ones."""
        return np.isin(self.folded, [self.folded_numbers.get(word, -1) for word in words])

    def __len__(self) -> int:
        return len(self.words)

    def span(self, document: int, start: int, end: int) -> Span:
        """The words that some characters of a document touch. If none, the last is before the first."""
        begin = self._begins[document]
        return int(self._ends.searchsorted(begin + start, "right")), int(
            self._starts.searchsorted(begin + end)
        ) - 1

    def offsets(self, span: Span) -> tuple[int, int, int]:
        """A span's document, and its start and end there."""
        document = int(self.documents.searchsorted(span[0], "right")) - 1
        begin = self._begins[document]
        return document, int(self._starts[span[0]] - begin), int(self._ends[span[1]] - begin)

    def phrase(self, span: Span) -> str:
        return self._text[self._starts[span[0]] : self._ends[span[1]]]

    def passages(self, words: int = 64) -> list[Ints]:
        """Runs of whole sentences, of about so many words or fewer."""
        return list(
            ranges(passages(self.sentences, self.documents, np.ones(len(self), np.int64), words, 512))
        )


def groups(passages: Sequence[Ints], words: int, rng: np.random.Generator) -> list[list[Ints]]:
    """The passages, shuffled, in groups of about so many words."""
    found: list[list[Ints]] = []
    size = words
    for at in rng.permutation(len(passages)):
        if size >= words:
            found.append([])
            size = 0
        found[-1].append(passages[at])
        size += len(passages[at])
    return found


def ranges(edges: Ints) -> Iterator[Ints]:
    """The words between each edge and the next."""
    return (np.arange(first, stop) for first, stop in pairwise(edges.tolist()))
