"""Which columns of a CoNLL file hold the token and the tags. Every corpus lays them out in its own way."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

DOCSTART = "-DOCSTART-"
TAG = re.compile(r"O|[BIESLUM]([-_]\S.*)?|\S+[-_][BI]")
LABELLED_TAG = re.compile(r"[BIESU][-_][^\W\d].*|[^\W\d]\S*[-_][BI]")
"""Stricter, so that "B-12" and "S" in ordinary text are not taken for tags."""
PHRASE_TAG = re.compile(r"[BIES]-(NP|VP|PP|NC|VC|PC)")
"""The tags of a column of syntax, as CoNLL-2003 has before its names."""
WORD_NUMBER = re.compile(r"\d+([-.]\d+)?")
"""In CoNLL-U, 1-2 is a word such as "del" whose parts follow, and 1.1 is a word that is not written."""
UNIVERSAL_WIDTH = 10
LAST = -1
FEWEST_BARE_TAGS = 9
"""A file in which no mention is seen needs this many lines to be taken for CoNLL."""

Cells = list[str]


class Columns(NamedTuple):
    token: int = 0
    tags: tuple[int, ...] = (LAST,)
    """More than one where nested mentions have a column of their own."""
    numbered: bool = False
    """Whether each line starts with its word's number."""
    universal: bool = False
    """Whether it is CoNLL-U, whose tenth column has the spacing, and the tag if no other has."""
    others: tuple[int, ...] = ()
    """Columns of tags that are passed over."""


def cells_of(line: str) -> Cells:
    trimmed = line.rstrip()
    return trimmed.split("\t") if "\t" in trimmed else re.split(" +", line.strip(" \t"))


def sample_of(head: str) -> list[Cells]:
    """The rows of tokens in a file's beginning. The last line may be cut short."""
    lines = head.split("\n")
    rows = (cells_of(line) for line in lines[:-1] or lines if line.strip())
    return [cells for cells in rows if cells[0] != DOCSTART and not cells[0].startswith("#")]


def columns_of(sample: Sequence[Cells]) -> Columns:
    if not sample:
        return Columns()
    width = _usual_width(sample)
    columns = list(zip(*(cells for cells in sample if len(cells) == width), strict=True))
    numbered = width > 2 and _counts_words(columns[0])
    token = 1 if numbered else 0
    universal = numbered and width >= UNIVERSAL_WIDTH
    tagged = [at for at in range(token + 1, width) if _share(columns[at], TAG) > 0.5]
    names = [at for at in tagged if not _share(columns[at], PHRASE_TAG)] or tagged
    if not names:
        if width > 1 and _share(columns[0], TAG) > 0.5 and "O" not in columns[LAST]:
            return Columns(token=LAST, tags=(0,))
        return Columns(token, () if universal else (LAST,), numbered, universal)
    if all(_is_nested(columns[at], columns[names[0]]) for at in names[1:]):
        chosen, others = names, []
    else:
        chosen, others = names[-1:], names[:-1]
    tags = tuple(LAST if at == width - 1 else at for at in chosen)
    return Columns(token, tags, numbered, universal, tuple(others))


def recognises(head: str) -> bool:
    """Whether a file's beginning is CoNLL, where its name does not say so."""
    sample = sample_of(head)
    if len(sample) < 2:
        return False
    width, columns = _usual_width(sample), columns_of(sample)
    rows = [cells for cells in sample if len(cells) == width]
    if width < 2 or len(rows) < 0.9 * len(sample):
        return False
    if columns.universal:
        return sum(cells.count("_") for cells in rows) >= len(rows) / 2
    tags = [cells[columns.tags[0]].strip() for cells in rows]
    phrases = sum(" " in cells[columns.token].strip() for cells in rows)
    labelled = [tag for tag in tags if tag != "O"]
    convincing = _share(labelled, LABELLED_TAG) > 0.5 or tags.count("O") >= FEWEST_BARE_TAGS
    return convincing and _share(tags, TAG) > 0.8 and phrases < len(rows) / 2


def _usual_width(sample: Sequence[Cells]) -> int:
    [(width, _)] = Counter(map(len, sample)).most_common(1)
    return width


def _share(cells: Sequence[str], pattern: re.Pattern[str]) -> float:
    return sum(bool(pattern.fullmatch(cell.strip())) for cell in cells) / (len(cells) or 1)


def _counts_words(cells: Sequence[str]) -> bool:
    """Whether the cells count up, and start again with each sentence."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = sum(number in (0, 1, before + 1) for before, number in zip([0, *numbers], numbers, strict=False))
    return _share(cells, WORD_NUMBER) > 0.9 and steps > 0.9 * len(numbers)


def _is_nested(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Whether a column tags only some words within another's mentions, unlike a second opinion on them."""
    within = [around != "O" for tag, around in zip(inner, outer, strict=True) if tag != "O"]
    return all(within) and len(within) <= (len(outer) - outer.count("O")) / 2
