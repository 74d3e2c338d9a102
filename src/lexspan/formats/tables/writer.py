"""Writing tables in which text stays text: CSV, TSV, Excel and Parquet."""

import csv
import gzip
import io
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

from lexspan.errors import LexspanError, require
from lexspan.files import StrPath, staged

Rows = Iterable[Sequence[Any]]

FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@])")
"""The start of a cell that gets an apostrophe. Those already there count, so reading can undo it."""
EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_576, 32_767


def write_rows(path: StrPath | None, header: Sequence[str], rows: Rows, kind: str | None = None) -> None:
    """Write a table of text, numbers and None, to standard output if `path` is None.

    `kind` is "csv", "tsv", "xlsx" or "parquet". By default the extension gives it, or else it is CSV.
    """
    name = str(path).lower()
    kind = kind or Path(name.removesuffix(".gz")).suffix[1:]
    if kind in ("xls", "xlsm", "xlsb", "ods"):
        raise LexspanError(f"{path}: lexspan does not write .{kind} workbooks. End the name with .xlsx.")
    if path is None:
        if kind in ("xlsx", "parquet"):
            raise LexspanError(f"The {kind} format needs a file. Name one with --out.")
        return _delimited(sys.stdout, chain([header], rows), kind, "\n")
    with staged(path) as new, gzip.open(new, "wb") if name.endswith(".gz") else new.open("wb") as file:
        if kind == "xlsx":
            file.write(_excel(chain([header], rows), str(path)))
        elif kind == "parquet":
            _parquet(file, header, list(rows))
        else:
            # Without a byte-order mark, Excel reads UTF-8 as the local code page.
            with io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="") as text:
                _delimited(text, chain([header], rows), kind, "\r\n")


def _delimited(file: IO[str], rows: Rows, kind: str, end: str) -> None:
    line = io.StringIO(newline="")  # `csv` quotes a lone CR only when its own lines end in CRLF
    writer = csv.writer(line, delimiter="\t" if kind == "tsv" else ",")
    for row in rows:
        writer.writerow(
            [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        )
        file.write(line.getvalue().removesuffix("\r\n") + end)
        line.seek(0)
        line.truncate()


def _excel(rows: Rows, place: str) -> bytes:
    from xlsxwriter import Workbook

    file = io.BytesIO()
    book = Workbook(file, {"in_memory": True, "nan_inf_to_errors": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(rows):
        if number == EXCEL_ROWS:
            raise LexspanError(f"{place}: Excel holds at most {EXCEL_ROWS:,} rows. Write .csv or .parquet.")
        for column, cell in enumerate(row):
            if isinstance(cell, bool | float) or (isinstance(cell, int) and abs(cell) < 10**15):
                sheet.write(number, column, cell)
            elif cell is not None:  # long numbers too, of which Excel keeps only 15 digits
                if len(str(cell).encode("utf-16-le", "replace")) > 2 * EXCEL_CHARACTERS:
                    raise LexspanError(
                        f"{place}, row {number + 1}: an Excel cell holds at most {EXCEL_CHARACTERS:,} "
                        "characters. Write .csv or .parquet."
                    )
                if (text := str(cell)).startswith("<r>"):  # the library would take it for markup
                    sheet.write_rich_string(number, column, text[0], text[1], text[2:])
                else:
                    sheet.write_string(number, column, text)
    book.close()
    return file.getvalue()


def _parquet(file: Any, header: Sequence[str], rows: list[Sequence[Any]]) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    columns = []
    for index in range(len(header)):
        cells = [row[index] for row in rows]
        try:
            columns.append(arrow.array(cells))
        except (arrow.ArrowException, OverflowError):  # a column has one type, and ids may be of two
            columns.append(arrow.array([None if cell is None else str(cell) for cell in cells]))
    parquet.write_table(arrow.table(columns, names=list(header)), file)
