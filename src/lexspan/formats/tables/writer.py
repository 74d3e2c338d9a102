"""Writing rows as CSV, TSV, Excel or Parquet. Numbers stay numbers, and text never becomes a formula."""

import codecs
import csv
import datetime
import math
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from lexspan.errors import LexspanError
from lexspan.files import StrPath
from lexspan.formats import output, registry
from lexspan.formats.tables import parquet
from lexspan.formats.tables.cells import NEEDS_ESCAPE, as_written
from lexspan.formats.tables.workbook import EXACT_BELOW

Rows = Iterable[Sequence[Any]]

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
EXCEL_FIRST_YEAR = 1900
EXCEL_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",  # before date, since it is one
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
EXCEL_COLUMN_PIXELS = 140
"""Wide enough for a date with its time, which Excel would otherwise show as ####."""


def write_rows(
    path: StrPath | None,
    header: Sequence[str],
    rows: Rows,
    kind: str | None = None,
    arrow_types: Mapping[str, Any] | None = None,
) -> None:
    """Write a table of text, numbers, dates and None, to standard output if `path` is None.

    `kind` is "csv", "tsv", "xlsx" or "parquet". By default the extension gives it, or else it is CSV.
    """
    kind = output.choose(path, kind, among=registry.TABLES)
    with output.opened(path) as file:
        if kind == "xlsx":
            _excel(file, header, rows, str(path))
        elif kind == "parquet":
            parquet.write(file, header, rows, arrow_types or {})
        else:
            _delimited(file, chain([header], rows), kind, for_excel=output.is_file(path))


def fits_excel(text: str) -> bool:
    """Whether a cell can hold it. Excel counts UTF-16 units."""
    surely = len(text) <= EXCEL_CHARACTERS // 2
    return surely or len(text.encode("utf-16-le", "replace")) <= 2 * EXCEL_CHARACTERS


def _delimited(file: IO[bytes], rows: Rows, kind: str, for_excel: bool) -> None:
    def write(line: str) -> None:  # `csv` quotes a lone CR only when its own lines end in CRLF
        file.write(
            (line if for_excel else line.removesuffix("\r\n") + "\n").encode(errors="backslashreplace")
        )

    if for_excel:  # without this mark, it reads UTF-8 as the local code page
        file.write(codecs.BOM_UTF8)
    writer = csv.writer(SimpleNamespace(write=write), delimiter="\t" if kind == "tsv" else ",")
    writer.writerows([cell if cell is None else _escaped(cell) for cell in row] for row in rows)


def _escaped(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if NEEDS_ESCAPE.match(cell) else cell
    return cell if isinstance(cell, int | float) else as_written(cell)


def _excel(file: IO[bytes], header: Sequence[str], rows: Rows, place: str) -> None:
    from xlsxwriter import Workbook

    if len(header) > EXCEL_COLUMNS:
        raise LexspanError(f"{place}: Excel holds at most {EXCEL_COLUMNS:,} columns. Write .csv or .parquet.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "table.xlsx")
        with Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            sheet = _ExcelSheet(book, len(header))
            for number, row in enumerate(chain([header], rows)):
                if number == EXCEL_ROWS:
                    raise LexspanError(
                        f"{place}: Excel holds at most {EXCEL_ROWS:,} rows. Write .csv or .parquet."
                    )
                for column, cell in enumerate(row):
                    if cell is not None:
                        sheet.write(number, column, cell, place)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


class _ExcelSheet:
    """Writes each value as its own type where Excel can hold that exactly, and otherwise as text."""

    def __init__(self, book: Any, width: int) -> None:
        self.book, self.sheet = book, book.add_worksheet()
        self.styles: dict[str, Any] = {}
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_column_pixels(0, max(0, width - 1), EXCEL_COLUMN_PIXELS)

    def write(self, row: int, column: int, cell: Any, place: str) -> None:
        if isinstance(cell, str):
            self._text(row, column, cell, place)
        elif isinstance(cell, bool):
            self.sheet.write_boolean(row, column, cell)
        elif (isinstance(cell, int) and abs(cell) < EXACT_BELOW) or (
            isinstance(cell, float) and math.isfinite(cell)
        ):
            self.sheet.write_number(row, column, cell)
        elif isinstance(cell, Decimal) and cell.is_finite() and Decimal(f"{cell:.15g}") == cell:
            decimals = len(f"{cell:f}".partition(".")[2])
            self.sheet.write_number(row, column, float(cell), self._style(f"{0:.{decimals}f}"))
        elif time_format := _time_format(cell):
            self.sheet.write_datetime(row, column, cell, self._style(time_format))
        else:
            self._text(row, column, cell, place)

    def _text(self, row: int, column: int, cell: Any, place: str) -> None:
        if not fits_excel(text := as_written(cell)):
            raise LexspanError(
                f"{place}, row {row + 1}: an Excel cell holds at most {EXCEL_CHARACTERS:,} characters. "
                "Write .csv or .parquet."
            )
        if text.startswith("<r>"):  # some releases of the library take it for markup
            self.sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        elif text:
            self.sheet.write_string(row, column, text)

    def _style(self, number_format: str) -> Any:
        if number_format not in self.styles:
            self.styles[number_format] = self.book.add_format({"num_format": number_format})
        return self.styles[number_format]


def _time_format(cell: Any) -> str | None:
    """The format for a date or a time. None for anything else, and for those that Excel cannot hold."""
    if getattr(cell, "tzinfo", None) or not getattr(cell, "year", EXCEL_FIRST_YEAR) >= EXCEL_FIRST_YEAR:
        return None
    return next((shown for kind, shown in EXCEL_TIME_FORMATS.items() if isinstance(cell, kind)), None)
