"""From the words on a PDF's page to lines, paragraphs and table cells. A PDF itself knows only positions.

Words are taken in the order in which the file draws them, which programs make the order of reading.
Distances are in heights of a line's type, so they hold for any size.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median_low
from typing import NamedTuple

from lexspan.formats.annotations.tags import UNSPACED
from lexspan.formats.extract.hyphens import Hyphens, is_broken
from lexspan.formats.extract.layout import Gap, Layout

WIDEST_SPACE = 0.8
"""A wider gap between words parts two cells, unless the line is justified."""
NARROWEST_GUTTER = 0.35
"""A gap this wide parts two cells if the word after it lines up with one in the next row."""
WIDEST_STRETCHED_SPACE = 2.5
EVEN_SPACES = 1.6
"""In a justified line, no space is more than this many times the usual one."""
WIDEST_PITCH = 2.6
"""From one line to the next, in double spacing."""
PARAGRAPH_PITCH = 1.2
"""A line that lies this many times further down than is usual on its page starts a paragraph."""
TALLEST_CELL = 8
"""Text that starts further up than this, to the side, is the page's next column and not the next cell."""
PROSE = 30
"""A line of this many characters is running text, and not an item or a cell."""
SENTENCE_ENDS = tuple(".!?:;。！？")

Piece = tuple[Gap, str]
"""A line's text, after the gap that comes before it."""


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    def union(self, other: "Box") -> "Box":
        left, bottom = min(self.left, other.left), min(self.bottom, other.bottom)
        return Box(left, bottom, max(self.right, other.right), max(self.top, other.top))

    def gap_to(self, other: "Box") -> float:
        """The distance sideways, which is negative if one lies over the other."""
        return max(other.left - self.right, self.left - other.right)

    def is_level_with(self, other: "Box") -> bool:
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared >= min(self.height, other.height) / 2


class Word(NamedTuple):
    text: str
    box: Box


@dataclass
class Line:
    """Words that stand side by side in one column or cell."""

    words: list[Word]
    box: Box
    text: str
    gap: Gap = Gap.PARAGRAPH
    """What parts it from the line before."""


class Rules:
    """The straight lines that a page draws, such as a table's borders."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._upright = sorted((b.left, b.bottom, b.top) for b in boxes if b.height > b.width)
        self._flat = sorted((b.bottom, b.left, b.right) for b in boxes if b.height <= b.width)

    def beside(self, a: Box, b: Box) -> bool:
        """Whether a rule runs between two neighbouring words."""
        return _crosses(self._upright, min(a.right, b.right), max(a.left, b.left), (a.bottom + a.top) / 2)

    def below(self, upper: Box, lower: Box) -> bool:
        """Whether a rule runs between two lines. One that is no longer than its line only underlines it."""
        low, high = (lower.bottom + lower.top) / 2, (upper.bottom + upper.top) / 2
        return _crosses(self._flat, low, high, upper.left - 1, upper.right + 1)


def _crosses(rules: list[tuple[float, float, float]], low: float, high: float, *points: float) -> bool:
    """Whether a rule that lies between `low` and `high` reaches all the points."""
    between = rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]
    return any(start <= min(points) and max(points) <= end for _, start, end in between)


def lines_of(words: Sequence[Word], rules: Rules) -> list[Piece]:
    rows = list(_rows(words))
    lines: list[Line] = []
    for at, row in enumerate(rows):
        neighbours = rows[max(at - 1, 0) : at] + rows[at + 1 : at + 2]
        lines += map(_line, _cells(row, neighbours, rules))
    pitches = [_pitch(*pair) for pair in pairwise(lines) if _is_under(*pair)]
    widest_pitch = PARAGRAPH_PITCH * median_low(pitches or [0])
    blocks = [[line] for line in lines[:1]]
    for previous, line in pairwise(lines):
        close = _is_under(previous, line) and _pitch(previous, line) <= widest_pitch
        if close and not rules.below(previous.box, line.box):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    for before, block in pairwise(blocks):
        block[0].gap = _gap_between(before[-1], block[0])
    for at, block in enumerate(blocks):
        _join_wrapped(block, is_cell=any(each[0].gap == Gap.CELL for each in blocks[at : at + 2]))
    return [(line.gap, line.text) for line in lines]


def _rows(words: Sequence[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    for word in words:
        if row and not row[-1].box.is_level_with(word.box):
            yield row
            row = []
        row.append(word)
    if row:
        yield row


def _cells(row: list[Word], neighbours: list[list[Word]], rules: Rules) -> Iterator[list[Word]]:
    spaces = [_space(*pair) for pair in pairwise(row)]
    stretched = min(EVEN_SPACES * median_low(spaces), WIDEST_STRETCHED_SPACE) if len(spaces) > 2 else 0
    columns = {round(b.box.left, 1): _space(a, b) for other in neighbours for a, b in pairwise(other)}
    cell = [row[0]]
    for word, space in zip(row[1:], spaces, strict=True):
        # Words in type of fixed width line up too, but after equal spaces.
        above = columns.get(round(word.box.left, 1), space)
        starts_column = min(above, space) > NARROWEST_GUTTER and round(above - space, 2) != 0
        after_bullet = len(cell) == 1 and not any(map(str.isalnum, cell[0].text))
        is_wide = space > stretched and (space > WIDEST_SPACE or starts_column) and not after_bullet
        if is_wide or rules.beside(cell[-1].box, word.box):
            yield cell
            cell = []
        cell.append(word)
    yield cell


def _space(a: Word, b: Word) -> float:
    return a.box.gap_to(b.box) / max(a.box.height, b.box.height)


def _line(words: list[Word]) -> Line:
    return Line(words, words[0].box.union(words[-1].box), " ".join(word.text for word in words))


def _pitch(upper: Line, lower: Line) -> float:
    return (upper.box.bottom - lower.box.bottom) / max(upper.box.height, lower.box.height)


def _is_under(upper: Line, lower: Line) -> bool:
    return upper.box.gap_to(lower.box) < 0 < _pitch(upper, lower) <= WIDEST_PITCH


def _join_wrapped(block: list[Line], is_cell: bool) -> None:
    """A line goes on with a space if it only ran out of room. Items and the lines of a form stay lines."""
    width = max(line.box.right for line in block) - min(line.box.left for line in block)
    is_prose = any(len(a.text) >= PROSE and b.text[0].islower() for a, b in pairwise(block))
    for previous, line in pairwise(block):
        unspaced = UNSPACED.match(previous.text[-1]) and UNSPACED.match(line.text)
        next_word = line.box.height if unspaced else line.words[0].box.width
        if previous.box.width + line.box.height + next_word <= width:
            line.gap = Gap.LINE
        elif unspaced:
            line.gap = Gap.NONE
        elif (is_prose and line.text[0].isalnum()) or (is_cell and line.text[0].islower()):
            line.gap = Gap.SPACE
        else:
            line.gap = Gap.LINE


def _gap_between(last: Line, line: Line) -> Gap:
    """The gap before a line that starts another cell, column or paragraph."""
    in_one_row = last.box.gap_to(line.box) > 0 and line.box.top > last.box.bottom
    if not in_one_row:
        return Gap.PARAGRAPH
    next_column = line.box.bottom - last.box.top > TALLEST_CELL * line.box.height
    if not next_column:
        return Gap.CELL
    return Gap.SPACE if _reads_on(last.text, line.text) else Gap.PARAGRAPH


def _reads_on(last: str, following: str) -> bool:
    """Whether a sentence goes on in the next column, or on the next page."""
    is_open = len(last) >= PROSE and not last.endswith(SENTENCE_ENDS)
    return (is_open or is_broken(last, following)) and following[0].islower()


def joined(pages: Sequence[Sequence[Piece]]) -> tuple[str, list[int]]:
    """The pages as one text, with broken words mended, and the offset at which each page starts."""
    texts = [text for page in pages for _, text in page]
    gaps = [gap for page in pages for gap, _ in page]
    first_lines = list(accumulate(map(len, pages), initial=0))[:-1]
    for at in first_lines:
        if 0 < at < len(texts) and _reads_on(texts[at - 1], texts[at]):
            gaps[at] = Gap.SPACE
    hyphens = Hyphens(texts)
    for at in range(1, len(texts)):
        if gaps[at] <= Gap.LINE and is_broken(texts[at - 1], texts[at]):
            texts[at - 1], gaps[at] = hyphens.mended(texts[at - 1], texts[at]), Gap.NONE
    layout, starts = Layout(), []
    for gap, text in zip(gaps, texts, strict=True):
        layout.part(gap)
        starts.append(layout.add(text))
    starts.append(layout.length)  # for empty pages at the end
    return layout.text(), [starts[at] for at in first_lines]
