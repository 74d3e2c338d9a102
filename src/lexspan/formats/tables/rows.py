"""Reading tables as spreadsheets save them: CSV, TSV, Excel and Parquet."""

import csv
import datetime
import gzip
import io
import re
import sys
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lexspan.errors import LexspanError, Report, refuse, require
from lexspan.files import StrPath
from lexspan.formats.tables.cells import ESCAPED
from lexspan.formats.tables.writer import write_rows

__all__ = ["decode", "rows", "write_rows"]

Row = tuple[int, list[str]]
IsHeader = Callable[[list[str]], bool]

UNSPLIT = "\udfff"
"""The delimiter of a table with one column: decoded text holds no lone surrogate."""
UNQUOTED = ("\t", UNSPLIT)
"""The delimiters of files that often quote nothing."""
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SAMPLE_ROWS = 100
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS = [*UNICODE, "gb18030", *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1257)))]
NOTES = re.compile(r"notes?|read ?me|about|info(rmation)?|instructions|legend|cover|change ?log", re.I)

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document


def load(path: StrPath) -> bytes:
    """The bytes of a file, or of standard input for "-", unpacked if they are gzip."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LexspanError(f"{path}: the gzip file is damaged ({error}). Fetch or pack it again.") from error
    except OSError as error:
        raise LexspanError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def decode(data: bytes, place: str) -> str:
    """The text of a list or a table, without its byte-order mark."""
    from chardet import detect_all

    guesses = detect_all(data, ignore_threshold=True, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    # A few names say little, so the commonest code page gets the benefit of the doubt.
    prior: dict[str | None, float] = {"Windows-1252": 1.5}
    best = max(guesses, key=lambda guess: guess["confidence"] * prior.get(guess["encoding"], 1))
    try:
        return data.decode(best["encoding"] or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        raise LexspanError(f"{place}: this is not text in a known encoding. Save it as UTF-8.") from error


def rows(path: StrPath, is_header: IsHeader | None = None) -> Iterator[Row]:
    """The line number and the cells, as typed, of each row that is not blank.

    `is_header` recognises the caller's header row, which settles the delimiter where commas could be text.
    """
    data = load(path)
    if is_binary(data):
        return binary_rows(data, str(path), is_header)
    text = decode(data, str(path))
    return split(text, delimiter_of(text, is_header), str(path))


def is_binary(data: bytes) -> bool:
    """Whether a file is a workbook or Parquet. PAR1 alone could be a term, such as the gene."""
    return data.startswith((*WORKBOOKS, b"PAR1\x15", b"PAR1\x00"))


def binary_rows(data: bytes, place: str, is_header: IsHeader | None = None) -> Iterator[Row]:
    """The rows of a workbook or a Parquet file. Of several sheets, the one with the header is read."""
    return _workbook(data, place, is_header) if data.startswith(WORKBOOKS) else _parquet(data, place)


def delimiter_of(text: str, is_header: IsHeader | None = None) -> str:
    """The delimiter that splits the first rows most evenly."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):
        return declared[1]

    def merit(delimiter: str) -> tuple[bool, float]:
        sample = list(islice(filter(any, csv.reader(_lines([text]), delimiter=delimiter)), SAMPLE_ROWS))
        header = next(filter(is_header, sample), []) if is_header else []
        width, count = max(Counter(map(len, sample)).items(), key=lambda item: item[::-1], default=(1, 0))
        if delimiter == UNSPLIT:
            return bool(header), 0.49  # it wins unless half of the rows split alike
        return len(header) > 1, count / len(sample) if width > 1 else 0

    return max(("\t", ";", ",", "|", UNSPLIT), key=merit)


def split(text: str, delimiter: str, place: str, strict: bool = True) -> Iterator[Row]:
    """The rows of delimited text."""
    return stream([text], delimiter, '"' not in text or is_quoted([text], delimiter), place, strict=strict)


def is_quoted(pieces: Iterable[str], delimiter: str) -> bool:
    """Databases and editors write tabs with no quoting, so a quotation mark is a character like any other."""
    with suppress(csv.Error):
        if delimiter in UNQUOTED:
            deque(csv.reader(_lines(pieces), delimiter=delimiter, strict=True), maxlen=0)
        return True
    return False


def stream(
    pieces: Iterable[str],
    delimiter: str,
    quoted: bool,
    place: str,
    report: Report = refuse,
    strict: bool = True,
) -> Iterator[Row]:
    """The rows of text that comes in pieces of whole lines."""
    reader = csv.reader(_lines(pieces), delimiter=delimiter, strict=strict, quotechar='"' if quoted else None)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            reach = f", so the row runs on to line {reader.line_num}" if reader.line_num > line else ""
            report(
                f"{place}, line {line}: a quotation mark is not closed where its cell ends{reach}. "
                "Put the whole cell in quotation marks, and double those inside it."
            )
            continue
        if "'" in (joined := "".join(cells)):
            cells = [cell[1:] if ESCAPED.match(cell) else cell for cell in cells]
        if joined.strip() and (line > 1 or joined[:4] != "sep="):
            yield line, cells


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    """Lines with their ends. `StringIO` takes four bytes a character, so it gets a little at a time."""
    for text in pieces:
        start = 0
        while start < len(text):
            end = text.find("\n", start + 2**16) + 1 or len(text)
            yield from io.StringIO(text[start:end], newline="")
            start = end


def _workbook(data: bytes, place: str, is_header: IsHeader | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    except CalamineError as error:
        raise LexspanError(f"{place}: not a readable workbook ({error}). Save it again as .xlsx.") from error
    sheets = [sheet for sheet in sheets if sheet.start]
    sheets = [sheet for sheet in sheets if not NOTES.fullmatch(sheet.name)] or sheets
    if len(sheets) > 1 and is_header:
        tops = {s.name: [list(map(typed, row)) for row in s.to_python(nrows=SAMPLE_ROWS)] for s in sheets}
        sheets = [sheet for sheet in sheets if any(map(is_header, tops[sheet.name]))] or sheets
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise LexspanError(f"{place}: several sheets hold data ({names}). Save the one to read by itself.")
    for sheet in sheets:
        for line, values in enumerate(sheet.iter_rows(), 1):
            cells = [typed(value) for value in values]
            if "".join(cells).strip():
                yield line, cells


def _parquet(data: bytes, place: str) -> Iterator[Row]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(arrow.BufferReader(data))
        yield 1, file.schema_arrow.names
        records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
        for line, record in enumerate(records, 2):
            yield line, [typed(value) for value in record.values()]
    except (arrow.ArrowException, OSError) as error:
        raise LexspanError(f"{place}: not a readable Parquet file ({error}). Export it again.") from error


def typed(value: object) -> str:
    """A stored value as a person types it."""
    match value:
        case str():
            return value
        case _ if value is None or str(value) in ("nan", "<NA>", "NaT"):  # pandas' missing values
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case list():
            return "|".join(map(typed, value))
    return str(value)
