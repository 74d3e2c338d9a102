"""Noticing a stray cell far from a sheet's table, before a library allocates the rectangle between them."""

import re
from xml.parsers import expat
from zipfile import ZipFile

ROOMY_AREA = 10_000_000
"""The cells that a sheet's rectangle may have, however few of them are filled."""
FEWEST_BYTES_A_CELL = 4
"""A sheet with less XML than this for each cell of its rectangle is nearly empty."""
LETTERS = 26


def _is_sparse(area: int, archive: ZipFile, name: str) -> bool:
    return area > max(ROOMY_AREA, archive.getinfo(name).file_size / FEWEST_BYTES_A_CELL)


def in_xlsx(archive: ZipFile) -> bool:
    sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    return any(_is_sparse(_xlsx_area(archive, name), archive, name) for name in sheets)


def _xlsx_area(archive: ZipFile, name: str) -> int:
    """Each cell names its place, as in r="B7". The dimensions that a sheet declares are often wrong."""
    height, columns = 0, set()
    with archive.open(name) as xml:
        while piece := xml.read(1 << 20):
            columns.update(re.findall(rb' r="([A-Z]{2,3})', piece))
            height = max([height, *map(int, re.findall(rb' r="([0-9]{1,9})"', piece))])
    return height * max(map(_column_number, columns), default=LETTERS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * LETTERS**power for power, letter in enumerate(reversed(letters)))


def in_ods(archive: ZipFile) -> bool:
    if "content.xml" not in archive.namelist():
        return False
    extent, parser = _OdsExtent(), expat.ParserCreate()
    parser.StartElementHandler = extent.element
    with archive.open("content.xml") as xml:
        parser.ParseFile(xml)
    return _is_sparse(extent.largest_area, archive, "content.xml")


class _OdsExtent:
    """Follows a cell's place, which OpenDocument gives only by repeating the rows and cells before it."""

    def __init__(self) -> None:
        self.row = self.column = self.width = self.largest_area = 0

    def element(self, name: str, attributes: dict[str, str]) -> None:
        if name == "table:table":
            self.row = self.width = 0
        elif name == "table:table-row":
            self.row += int(attributes.get("table:number-rows-repeated", 1))
            self.column = 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self.width = max(self.width, self.column)
                self.largest_area = max(self.largest_area, self.row * self.width)
