"""The sheets of Excel and OpenDocument workbooks.

calamine is fast and reads every kind, but it knows no number formats, and it fills the whole rectangle
between a sheet's corners. openpyxl, ten times slower, reads the .xlsx files for which either matters.
"""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from lexspan.errors import LexspanError, Report, ignore
from lexspan.formats.decoding import too_large
from lexspan.formats.tables import far_cells
from lexspan.formats.tables.cells import TypedRow, all_blank

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
LARGEST_WORKBOOK = 1_000_000_000
"""The most bytes of a workbook, once it is unzipped."""
EXACT_BELOW = 10**15
"""Excel keeps 15 digits."""

PLAIN_FORMAT = re.compile(r"(?P<whole>0[-0 ]*|#*0)(\.(?P<fraction>0+))?")
"""A number format that only pads, groups or rounds: 00000, 000-00-0000 or 0.00."""
PADDED_STYLE = re.compile(rb'formatCode="0[-\\ ]*0')
DECIMAL_STYLE = re.compile(rb'formatCode="#*0\.0|numFmtId="2"')


class Sheet(NamedTuple):
    name: str
    rows: Callable[[], Iterator[TypedRow]]
    """Gives the rows that are not blank, as often as it is called. An empty cell is None."""


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, OLD_EXCEL))


def sheets(data: bytes, place: str, shown: bool = False, say: Report = ignore) -> list[Sheet]:
    """The visible sheets that hold anything. Numbers and dates keep their types.

    A number with leading zeros, such as a postcode, is the text that the sheet shows. With `shown`, so is
    one with fixed decimals, such as the code 250.10.
    """
    with _explained(place):
        exact = _needs_openpyxl(data, place, shown)
        found, hidden = _by_openpyxl(data, shown) if exact else _by_calamine(data)
    if hidden:
        say(f"{place}: its hidden sheets are not read: {', '.join(hidden)}.")
    guarded = [Sheet(sheet.name, partial(_filled_rows, sheet, place)) for sheet in found]
    return [sheet for sheet in guarded if next(sheet.rows(), None)]


def _filled_rows(sheet: Sheet, place: str) -> Iterator[TypedRow]:
    with _explained(place):
        yield from (row for row in sheet.rows() if not all_blank(row[1]))


@contextmanager
def _explained(place: str) -> Iterator[None]:
    from python_calamine import CalamineError, PasswordError

    damage = (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, OSError)
    try:
        yield
    except PasswordError as error:
        raise LexspanError(f"{place}: the workbook has a password. Save a copy without it.") from error
    except (CalamineError, EOFError, ExpatError, *damage) as error:
        raise LexspanError(f"{place}: not a readable workbook ({error}). Save it again as .xlsx.") from error


def _needs_openpyxl(data: bytes, place: str, shown: bool) -> bool:
    """Look a zipped workbook over before it is loaded, and refuse one that no library could hold."""
    if not data.startswith(ZIP):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
            raise too_large(place, LARGEST_WORKBOOK)
        if far_cells.in_ods(archive):
            raise LexspanError(f"{place}: a cell lies far outside the table. Delete it, or save as .xlsx.")
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
        has_formats = PADDED_STYLE.search(styles) or (shown and DECIMAL_STYLE.search(styles))
        return bool(has_formats) or far_cells.in_xlsx(archive)


def _by_calamine(data: bytes) -> tuple[list[Sheet], list[str]]:
    """The visible sheets, and the names of the hidden ones."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    def rows(sheet: Any) -> Iterator[TypedRow]:
        for line, values in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else (), 1):
            yield line, [(value or None) if type(value) is str else _plain(value) for value in values]

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    found = [
        Sheet(name, partial(rows, book.get_sheet_by_name(name, load_merged_cells=False))) for name in visible
    ]
    return found, [name for name in book.sheet_names if name not in visible]


def _by_openpyxl(data: bytes, shown: bool) -> tuple[list[Sheet], list[str]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        if isinstance(cell.value, str):
            return unescape(cell.value) or None
        if type(cell.value) in (int, float):
            return _as_shown(cell.value, cell.number_format, shown) or _plain(cell.value)
        return _plain(cell.value)

    def rows(sheet: Any, first_column: int) -> Iterator[TypedRow]:
        for line, cells in enumerate(sheet.iter_rows(min_col=first_column), 1):
            yield line, [None if cell.value is None else value(cell) for cell in cells]

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    found = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            found.append(Sheet(sheet.title, partial(rows, sheet, sheet.min_column)))
            sheet.reset_dimensions()  # or each row is as wide as the widest
    return found, [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]


def _plain(value: Any) -> Any:
    """A value as the user thinks of it. A workbook stores whole numbers as floats, and days as midnights."""
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < EXACT_BELOW else value
    if type(value) is datetime.datetime and value.time() == datetime.time.min:
        return value.date()
    return getattr(value, "value", value)  # an error, such as #N/A


def _as_shown(number: float, number_format: str, decimals_too: bool) -> str | None:
    """The text that a plain format makes of a number, if it adds zeros that the number itself lacks."""
    plain = PLAIN_FORMAT.fullmatch(number_format.replace("\\", ""))
    if not plain or not 0 <= number < EXACT_BELOW:
        return None
    pattern, decimals = plain["whole"].lstrip("#"), len(plain["fraction"] or "")
    exact = Decimal(repr(number))
    rounded = f"{exact.quantize(Decimal(10) ** -min(decimals, 12)):f}"
    if Decimal(rounded) != exact or (pattern == "0" and not (decimals_too and decimals)):
        return None
    whole, point, fraction = rounded.partition(".")
    digits = list(whole.zfill(pattern.count("0")))
    from_the_right = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
    return "".join([*digits, *reversed(from_the_right), point, fraction])
