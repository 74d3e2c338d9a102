"""What the networks read of a word. Training and tagging share this code, so they cannot drift apart."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from tokenizers import Tokenizer

from lexspan.text.segments import sentences
from lexspan.text.words import Ints, Words

WORD_CHARACTERS = 48  # a longer word is known by its two ends; its offsets stay whole
WORD_PIECES = 12
CASES = 8
LOWER, INITIAL, UPPER, TITLE, MIXED, DIGITS, ALPHANUMERIC, PUNCTUATION = range(CASES)
GAPS = 3
NGRAM_BUCKETS = 16_384
_SHORT_PASSAGE = 64  # words


def clipped(word: str) -> str:
    half = WORD_CHARACTERS // 2
    return word[:half] + word[-half:] if len(word) > WORD_CHARACTERS else word


def plain(word: str) -> str:
    """A word in one Unicode form, without invisible characters, and of bounded length."""
    word = clipped(word)
    if word.isascii():
        return word
    return "".join(filter(str.isprintable, unicodedata.normalize("NFKC", word))) or "\ufffd"


def case(word: str) -> int:
    """A word's shape, below `CASES`."""
    if word.isalpha():
        if word.islower():
            return LOWER
        if word.isupper():
            return INITIAL if len(word) == 1 else UPPER
        return TITLE if word.istitle() else MIXED  # or in a script that has no case
    return DIGITS if word.isdigit() else ALPHANUMERIC if word.isalnum() else PUNCTUATION


def gaps(words: Words) -> Ints:
    """What lies before each word: nothing (0), space (1), or a line break or the start of the text (2)."""
    found = np.empty(len(words) + 1, np.int64)  # a break may follow the last word
    found[1:-1] = words.starts[1:] > words.ends[:-1]
    found[0] = 2
    if "\n" in words.text:
        found[words.starts.searchsorted((words.codes == ord("\n")).nonzero()[0])] = 2
    return found[:-1]


def shapes(cases: Ints, gaps: Ints) -> Ints:
    """Case and gap as one number, below `CASES * GAPS`."""
    return cases * GAPS + gaps


def windows(opens: np.ndarray, dilations: tuple[int, ...]) -> Ints:
    """(layers, 3 * n): the three words that each convolution reads for a word; n past a passage's edge."""
    if len(opens) <= _SHORT_PASSAGE and np.count_nonzero(opens) == 1:
        return _windows_of_one_passage(len(opens), dilations)
    return _windows(opens, dilations)


@lru_cache(4 * _SHORT_PASSAGE)
def _windows_of_one_passage(size: int, dilations: tuple[int, ...]) -> Ints:
    return _windows(np.arange(size) == 0, dilations)


def _windows(opens: np.ndarray, dilations: tuple[int, ...]) -> Ints:
    size, steps = len(opens), np.array(dilations)[:, None]
    words, firsts = np.arange(size), opens.nonzero()[0]
    passage = np.add.accumulate(opens, dtype=np.int64)  # from 1
    edges = np.concatenate([[0], firsts, [size]])
    found = np.empty((len(dilations), size, 3), np.int64)
    before, after = words - steps, words + steps
    before[before < edges.take(passage)] = size
    after[after >= edges[1:].take(passage)] = size
    found[:, :, 0], found[:, :, 1], found[:, :, 2] = before, words, after
    return found.reshape(len(dilations), -1)


def ngrams(words: list[str]) -> tuple[Ints, Ints]:
    """The buckets of all words' character 3- and 4-grams, in a row, and how many each word has."""
    marked = [f"\x02{word.lower()}\x03" for word in words]
    sizes = np.fromiter(map(len, marked), np.int64, len(marked))
    codes = np.frombuffer("".join([*marked, "\0\0\0"]).encode("utf-32-le"), "<u4").astype(np.uint64)
    base = np.uint64(0x9E3779B97F4A7C15)
    threes = ((codes[:-3] * base + codes[1:-2]) * base + codes[2:-1]) * base
    hashes = np.stack([threes, (threes + codes[3:]) * base], axis=1)
    room = np.repeat(sizes.cumsum(), sizes) - np.arange(len(hashes))
    buckets = (hashes[room[:, None] >= [3, 4]] >> np.uint64(40)) % np.uint64(NGRAM_BUCKETS)
    return buckets.astype(np.int64), 2 * sizes - 5


class Pieces:
    """An encoder's tokenizer, applied to one word at a time, so that no piece crosses a word's edge."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer, self._model = tokenizer, tokenizer.model
        framed = tokenizer.encode("a")
        own = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
        self._opening, self._closing = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
        self._spaces = {tokenizer.token_to_id(mark) for mark in "▁Ġ"}
        self.unknown: int = tokenizer.encode(" ?", add_special_tokens=False).ids[-1]
        self._prepare = _preparation(tokenizer)

    def __call__(self, words: list[str]) -> list[list[int]]:
        """Between one and `WORD_PIECES` pieces for each plain word."""
        found = list(map(self._of_letters, words))
        if others := [at for at, pieces in enumerate(found) if not pieces]:
            for at, pieces in zip(others, self._of_any([words[at] for at in others]), strict=True):
                found[at] = pieces
        return found

    def _of_letters(self, word: str) -> list[int]:
        """The same in a third of the time, for a usual word of ASCII letters. For any other, nothing."""
        if not (self._prepare and word.isascii() and word.isalpha()):
            return []
        if (whole := self.tokenizer.token_to_id(prepared := self._prepare(word))) is not None:
            return [whole]
        pieces = [token.id for token in self._model.tokenize(prepared)]
        return pieces if len(pieces) <= WORD_PIECES and pieces and pieces[0] not in self._spaces else []

    def _of_any(self, words: list[str]) -> list[list[int]]:
        encoded = self.tokenizer.encode(
            [f" {word}" for word in words], is_pretokenized=True, add_special_tokens=False
        )
        found: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoded.ids, encoded.word_ids, strict=True):
            if word is not None and piece not in self._spaces:
                pieces = found[word]
                pieces[WORD_PIECES - 1 :] = [piece]  # past the limit, the last piece replaces the one before
        return [pieces or [self.unknown] for pieces in found]

    def framed(self, passages: list[list[list[int]]]) -> tuple[Ints, Ints, Ints]:
        """An encoder's input, from the pieces of each word of each passage: three of (passages, pieces).

        They are the pieces between the encoder's marks, whether each is no padding, and each one's word,
        counted through all the passages. Marks and padding belong to one word past the last.
        """
        rows = [[*self._opening, *chain.from_iterable(words), *self._closing] for words in passages]
        pieces = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask, owners = np.zeros_like(pieces), np.full_like(pieces, sum(map(len, passages)))
        first_word = 0
        for at, (row, words) in enumerate(zip(rows, passages, strict=True)):
            pieces[at, : len(row)], mask[at, : len(row)] = row, 1
            own = np.repeat(first_word + np.arange(len(words)), list(map(len, words)))
            owners[at, len(self._opening) : len(row) - len(self._closing)] = own
            first_word += len(words)
        return pieces, mask, owners


def _preparation(tokenizer: Tokenizer) -> Callable[[str], str] | None:
    """What a tokenizer does to ASCII letters before it looks for pieces, if it only marks or lowers them."""
    sample = "aBcD"
    text = tokenizer.normalizer.normalize_str(f" {sample}") if tokenizer.normalizer else f" {sample}"
    parts = tokenizer.pre_tokenizer.pre_tokenize_str(text) if tokenizer.pre_tokenizer else []
    has_added_words = any(token.content.isalpha() for token in tokenizer.get_added_tokens_decoder().values())
    if len(parts) != 1 or has_added_words:
        return None
    mark, letters = parts[0][0][: -len(sample)], parts[0][0][-len(sample) :]
    if letters == sample:
        return mark.__add__
    return (lambda word: mark + word.lower()) if letters == sample.lower() else None


def sentence_edges(words: Words) -> Ints:
    """The first word of each sentence, and then the number of words."""
    firsts = words.starts.searchsorted([start for start, _ in sentences(words.text)])
    return np.unique(np.concatenate([[0], firsts, [len(words)]]).astype(np.int64))


def passages(sentences: Ints, documents: Ints, sizes: Ints, usual: int, most: int) -> Ints:
    """The edges of what an encoder reads at once, given the edges of sentences and documents.

    A document's sentences are joined while their words' `sizes` sum to `usual` or less. A sentence above
    `most` is cut into even parts.
    """
    totals, openers = np.concatenate([[0], sizes.cumsum()]), set(documents.tolist())
    edges = [0]
    for first, stop in pairwise(np.union1d(sentences, documents).tolist()):
        if first > edges[-1] and (first in openers or totals[stop] - totals[edges[-1]] > usual):
            edges.append(first)
        if (size := totals[stop] - totals[first]) > most:
            parts = -(-size // (most - WORD_PIECES))
            edges += np.searchsorted(totals, totals[first] + size * np.arange(1, parts) // parts).tolist()
    return np.unique(np.array([*edges, len(sizes)], np.int64))
