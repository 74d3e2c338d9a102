"""Making files in the current folder, and reading them with everything that the user is told."""

import datetime
import json
import tracemalloc
from pathlib import Path
from typing import NamedTuple

from xlsxwriter import Workbook

from lexspan import formats


def save(name, content):
    """Write text, bytes or a JSON value."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = json.dumps(content) if isinstance(content, dict | list) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(name, **sheets):
    """Write sheets, each a list of rows."""
    with Workbook(name) as book:
        dated = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    sheet.write(row, column, cell, dated if isinstance(cell, datetime.date) else None)
    return Path(name)


class Reading(NamedTuple):
    documents: list
    problems: list
    remarks: list

    @property
    def texts(self):
        return [document.text for document in self.documents]


def read(paths, **options):
    problems, remarks = [], []
    documents = list(formats.read(paths, report=problems.append, say=remarks.append, **options))
    return Reading(documents, problems, remarks)


def count_and_peak(path, is_right):
    """How many of a file's documents are right, and the most bytes that reading them takes."""
    next(formats.read(path))  # what is imported does not count
    tracemalloc.start()
    try:
        return sum(map(is_right, formats.read(path))), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
