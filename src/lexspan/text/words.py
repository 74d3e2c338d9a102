"""Words, with offsets.

A word is a run of letters and digits, or one other character. Combining marks belong to their word, and
scripts without spaces split per character. The work is done in NumPy, on many documents at once.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lexspan.errors import LexspanError

Ints = NDArray[np.int64]

SPACE, LETTER, SINGLE, HYPHEN, MARK, INVISIBLE = range(6)
BLOCK = 32_768  # characters in a block, and between the cuts in a longer document
MARGIN = 2_048  # characters of context on each side of a cut in a longer document
_MOST_TEXTS = 1_024  # in a batch

# Korean has spaces, but its particles are written onto the names.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "YI ")
_UNSPACED_ALPHABETS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@cache
def kind(char: str) -> int:
    """The part that a character plays in words."""
    category, plain = unicodedata.category(char), unicodedata.normalize("NFKD", char)[0]
    if char.isspace() or category == "Cc" or char == "\u200b":
        return SPACE
    if category == "Cf":
        return INVISIBLE
    if unicodedata.category(plain)[0] == "M" or "\u1160" <= char <= "\u11ff":  # a Hangul syllable's tail
        return MARK
    if category == "Pd" or char == "\u2212":
        return HYPHEN
    if not char.isalnum() or unicodedata.name(char, "").startswith("SUPERSCRIPT"):  # often a footnote
        return SINGLE
    return SINGLE if is_unspaced(plain) else LETTER


def is_unspaced(char: str) -> bool:
    return unicodedata.name(char, "CJK").startswith(_UNSPACED + _UNSPACED_ALPHABETS)


class CharTable:
    """A function of one character, applied to whole arrays. It is called once per distinct character."""

    def __init__(self, function: Callable[[str], int], dtype: DTypeLike) -> None:
        self._function = function
        self._values = np.zeros(0x110000, dtype)  # each value plus one; zero is "not yet known"

    def __call__(self, codes: Ints) -> np.ndarray:
        values = self._values.take(codes)
        if np.count_nonzero(values) < len(values):
            for code in set(codes[values == 0].tolist()):
                self._values[code] = self._function(chr(code)) + 1
            values = self._values.take(codes)
        values -= 1
        return values


_kinds = CharTable(kind, np.uint8)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


class Words:
    """The words of a text, as arrays of character offsets."""

    def __init__(self, text: str) -> None:
        self.text = text
        # A closing space lets `codes[ends]` stand for the character after each word.
        self.codes = code_points(text + " ")
        self.hashes: NDArray[np.uint64] | None = None
        """Each word's hash, once a `WordTable` has needed it."""
        self.keys: NDArray[np.uint64] | None = None
        """Its `word_keys`, if the search for terms has made them on its way."""
        self.kinds = kinds = _kinds(self.codes)
        bases = np.flatnonzero(kinds < MARK) if not text.isascii() and kinds.max() >= MARK else None
        if bases is not None:
            kinds = kinds[bases]
        letter, solid = kinds == LETTER, kinds != SPACE
        joined = np.zeros(len(kinds) + 1, bool)
        np.logical_and(letter[:-1], letter[1:], out=joined[1:-1])
        self.starts: Ints = (solid > joined[:-1]).nonzero()[0]
        self.ends: Ints = (solid > joined[1:]).nonzero()[0] + 1
        if bases is not None:
            unmarked = np.flatnonzero(self.kinds != MARK)
            self.starts = bases[self.starts]
            self.ends = unmarked[np.searchsorted(unmarked, bases[self.ends - 1] + 1)]

    def __len__(self) -> int:
        return len(self.starts)

    def strings(self) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


def words(text: str) -> list[tuple[int, int]]:
    """The start and end of each word."""
    found = Words(text)
    return list(zip(found.starts.tolist(), found.ends.tolist(), strict=True))


def is_boundary(text: str, at: int) -> bool:
    """Whether an offset lies outside every word's inside."""
    if not 0 < at < len(text):
        return True
    before, after = text[at - 1], text[at]
    if before.isascii() and after.isascii():
        return not (before.isalnum() and after.isalnum())
    return kind(after) != MARK and not (kind(before) in (LETTER, MARK) and kind(after) == LETTER)


class Block(Words):
    """Windows on documents, joined by blank lines. A window is a whole document unless that is long."""

    def __init__(self, texts: Sequence[str], windows: list[tuple[int, int]], margin: int) -> None:
        parts = [texts[document][max(0, at - margin) : at + BLOCK + margin] for document, at in windows]
        super().__init__("\n\n".join(parts))
        documents, owned = zip(*windows, strict=True)
        begins = [0, *accumulate([len(part) + 2 for part in parts])]
        shifts = [max(at - margin, 0) - begin for at, begin in zip(owned, begins, strict=False)]
        self.documents, self._owned = np.array(documents, np.int64), np.array(owned, np.int64)
        self._begins = np.array(begins, np.int64)
        self.shifts = np.array(shifts, np.int64)
        """For each window, what turns an offset in the block into one in its document."""
        self._is_one_document = len(windows) == 1 and len(texts[documents[0]]) <= BLOCK
        self._margin = margin
        self.edges: Ints = self.starts.searchsorted(self._begins)
        """The first word of each window, and then the number of words."""

    @cached_property
    def own(self) -> slice:
        """The words that this block answers for: all but those in the margins of a document that is cut."""
        start, end = self._owned[0] - self.shifts[0], self._owned[-1] + BLOCK - self.shifts[-1]
        return slice(*self.starts.searchsorted([start, end]).tolist())

    def locate(self, first: Ints, last: Ints) -> tuple[Ints, list[int], list[int], list[int]]:
        """Of spans of words, those that this block answers for: index, document, start and end in it."""
        starts, ends = self.starts[first], self.ends[last]
        if self._is_one_document:
            return np.arange(len(first)), self.documents.tolist() * len(first), starts.tolist(), ends.tolist()
        window = self._begins.searchsorted(starts, "right") - 1
        shift, owned = self.shifts[window], self._owned[window]
        inside = ends < self._begins[window + 1]
        starts, ends = starts + shift, ends + shift
        uncut = ends < owned + BLOCK + self._margin
        kept = np.flatnonzero(inside & uncut & (starts >= owned) & (starts < owned + BLOCK))
        return kept, self.documents[window[kept]].tolist(), starts[kept].tolist(), ends[kept].tolist()


def blocks(texts: Sequence[str], margin: int = MARGIN, size: int = BLOCK) -> Iterator[Block]:
    """Cover documents with blocks of about `size` characters. Where a document is cut depends on it alone."""
    windows, filled = [], 0
    for document, text in enumerate(texts):
        for at in range(0, len(text), BLOCK):
            windows.append((document, at))
            filled += len(text) - at
            if filled >= size or len(text) - at > BLOCK:  # a cut ends its block
                yield Block(texts, windows, margin)
                windows, filled = [], 0
    if windows:
        yield Block(texts, windows, margin)


def refuse_keyed(texts: object) -> None:
    """Iterating over a dict or a table gives its keys, which would pass for texts."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise LexspanError(f"A {type(texts).__name__} would give its keys. Pass its values or a column.")


def batches(texts: Iterable[str], size: int = BLOCK) -> Iterator[list[str]]:
    """Group a stream of texts into lists of about `size` characters."""
    if isinstance(texts, str):
        raise LexspanError("pipe() takes many texts, and got one string. Pass [text], or call with the text.")
    refuse_keyed(texts)
    batch, filled = [], 0
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            if not _is_empty_cell(text):
                raise LexspanError(
                    f"Text {number} is {type(text).__name__}, not a string. Convert it with str()."
                )
            text = ""
        batch.append(text)
        filled += len(text)
        if filled >= size or len(batch) >= _MOST_TEXTS:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def _is_empty_cell(value: object) -> bool:
    """Whether a value is None, or what pandas and NumPy put in a cell that has none."""
    is_nan = isinstance(value, float | np.floating) and bool(np.isnan(value))
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")
