"""Splitting CSV and TSV into rows, as spreadsheets, databases and people write them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from lexspan.documents import LONGEST_TEXT, too_long
from lexspan.errors import LexspanError, Report, refuse
from lexspan.formats.decoding import bad_byte, split_lines
from lexspan.formats.tables.cells import ESCAPED

Row = tuple[int, list[str]]
"""A row's line number and its cells."""
IsHeader = Callable[[list[str]], bool]

UNSPLIT = "\udfff"
"""The delimiter of a table with one column: no decoded text holds it."""
DELIMITERS = ("\t", ";", ",", "|", UNSPLIT)
OFTEN_UNQUOTED = ("\t", UNSPLIT)
"""The delimiters of files in which a quotation mark may be a character like any other."""
SAMPLE_ROWS = 100
ONE_COLUMN_EVENNESS = 0.49
"""A table has one column, unless some delimiter splits half of its rows alike."""
DIGITS = re.compile("[0-9]+")
ID = re.compile(r"[0-9]{1,18}|[A-Za-z#][\w#/-]{0,30}[0-9]")
QUOTING_ADVICE = "Put the whole cell in quotation marks, and double those inside it."

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))  # a cell may hold a whole document


def delimiter_of(text: str, is_header: IsHeader | None = None) -> str:
    """The delimiter that gives the caller's header, or else that splits the first rows most evenly."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):
        return declared[1]
    beginning = text[:LONGEST_TEXT]

    def merit(delimiter: str) -> tuple[bool, float]:
        rows = filter(any, csv.reader(split_lines([beginning]), delimiter=delimiter))
        sample = list(islice(rows, SAMPLE_ROWS))
        header = next(filter(is_header, sample), []) if is_header else []
        if delimiter == UNSPLIT:
            return bool(header), ONE_COLUMN_EVENNESS
        rows_by_width = Counter(map(len, sample))
        usual_width = max(rows_by_width, key=lambda width: (rows_by_width[width], width), default=1)
        evenness = rows_by_width[usual_width] / len(sample) if usual_width > 1 else 0
        return len(header) > 1, evenness

    return max(DELIMITERS, key=merit)


def is_quoted(blocks: Iterable[str], delimiter: str) -> bool:
    """Whether quotation marks enclose cells. Databases and editors write tabs with no quoting at all."""
    if delimiter not in OFTEN_UNQUOTED:
        return True
    tabs_by_line: list[int] = []

    def lines() -> Iterator[str]:
        for line in split_lines(blocks):
            if line.strip():
                tabs_by_line.append(line.count("\t"))
            yield line

    width_above = 0
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, strict=True):
            # Two stray marks make one cell of all between them, though each of those lines is a whole row.
            if len(tabs_by_line) > 1 and width_above > 1 and set(tabs_by_line) == {width_above - 1}:
                return False
            width_above = len(cells) or width_above
            tabs_by_line.clear()
    except csv.Error:
        return False
    return True


def is_padded(text: str, delimiter: str) -> bool:
    """Whether the first line is a header like "id, text", with a space after each delimiter."""
    title = r'"?\w+(?: \w+)?"?'
    return bool(re.match(rf"{title}(?:{re.escape(delimiter)} {title})+[\r\n]", text))


def split(text: str, delimiter: str, place: str, strict: bool = True) -> Iterator[Row]:
    """The rows of a whole text that are not blank."""
    quoted = '"' not in text or is_quoted([text], delimiter)
    return stream([text], delimiter, quoted, place, strict=strict)


def stream(
    blocks: Iterable[str],
    delimiter: str,
    quoted: bool,
    place: str,
    report: Report = refuse,
    strict: bool = True,
    first_line: int = 1,
    padded: bool = False,
) -> Iterator[Row]:
    """The rows that are not blank, from text that comes in blocks of whole lines."""
    quote = '"' if quoted else None
    reader = csv.reader(
        split_lines(blocks), delimiter=delimiter, strict=strict, quotechar=quote, skipinitialspace=padded
    )
    while True:
        line = first_line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            report(_unsplittable(error, f"{place}, line {line}", line, first_line + reader.line_num - 1))
            continue
        joined = "".join(cells)
        spans_lines = first_line + reader.line_num > line + 1
        if problem := bad_byte(joined) or (spans_lines and _swallowed_rows(cells, delimiter)):
            report(f"{place}, line {line}: {problem}")
        elif joined.strip() and not (line == 1 and joined.startswith("sep=")):
            yield (
                line,
                [cell[1:] if ESCAPED.match(cell) else cell for cell in cells] if "'" in joined else cells,
            )


def _unsplittable(error: csv.Error, place: str, first_line: int, last_line: int) -> str:
    """The problem with a row. If no later row can be told from it, that is raised."""
    if "field limit" in str(error):
        if last_line == first_line:
            return str(too_long(place))
        raise LexspanError(
            f"{place}: a quotation mark is still open after {LONGEST_TEXT:,} characters, which is the limit "
            f"for a document. {QUOTING_ADVICE}"
        )
    reach = f", so the row runs on to line {last_line}" if last_line > first_line else ""
    return f"{place}: a quotation mark is not closed where its cell ends{reach}. {QUOTING_ADVICE}"


def _swallowed_rows(cells: list[str], delimiter: str) -> str | None:
    """The problem with a row whose further lines each begin with an id like its own, as rows would."""
    if not ID.fullmatch(cells[0]):
        return None
    further_lines = delimiter.join(cells).splitlines()[1:]
    starts = [line.partition(delimiter) for line in further_lines]
    if starts and all(found for _, found, _ in starts) and _are_ids(cells[0], [id for id, _, _ in starts]):
        return f"a stray quotation mark makes one row of {len(further_lines) + 1} lines. {QUOTING_ADVICE}"
    return None


def _are_ids(first: str, others: list[str]) -> bool:
    """Whether they are the next numbers, or else differ from one such as WO-17 only in their digits."""
    if DIGITS.fullmatch(first):
        return others == [str(int(first) + step).zfill(len(first)) for step in range(1, len(others) + 1)]
    return all(DIGITS.split(other) == DIGITS.split(first) for other in others)
