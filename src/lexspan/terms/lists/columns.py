"""Terms from the rows of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lexspan.errors import LexspanError
from lexspan.formats.tables import rows as tables
from lexspan.formats.tables.rows import Row
from lexspan.terms.lists.layout import Layout, by_content, by_header, find_header, is_comment, is_header
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

SAMPLE_ROWS = 1000
MISSING = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "NaN", "nan", "\\N", "-", "–", "?"}
"""How people, R, pandas and databases fill a cell that has no value."""


def delimiter_of(text: str, request: Request) -> str:
    """A list with one term a line has no delimiter, though its names may hold commas."""
    delimiter = tables.delimiter_of(text, is_header)
    if delimiter in ("\t", tables.UNSPLIT):
        return "\t" if "\t" in text else delimiter
    sample = list(islice(tables.split(text, delimiter, request.place, strict=False), SAMPLE_ROWS))
    if (top := find_header(sample, request)) is not None:
        return delimiter if len(sample[top][1]) > 1 else tables.UNSPLIT
    rows = [cells for _, cells in sample if not is_comment(cells)]
    plain = request.plain and (not request.needs_labels or f"{delimiter} " in text)
    if plain or all(re.search(r"\d['′]?,\d", delimiter.join(row)) for row in rows if len(row) > 1):
        return delimiter if request.columns else tables.UNSPLIT
    return delimiter if request.needs_labels or len(set(map(len, rows))) == 1 else tables.UNSPLIT


def table_terms(rows: Iterator[Row], request: Request, header: list[str] | None = None) -> list[Term]:
    """The terms of a table. Its header, if it has one and none is given, is among the first rows."""
    sample, line = list(islice(rows, SAMPLE_ROWS)), 0
    if not header and (top := find_header(sample, request)) is not None:
        (line, header), sample = sample[top], sample[top + 1 :]
    header, sample = header or [], [row for row in sample if not is_comment(row[1])]
    if not sample:
        return []
    layout = by_header(line, header, request) if header else by_content(sample, request)
    width = len(header) or max(len(cells) for _, cells in sample)
    records = _records(chain(sample, rows), header, width, request)
    # A role with no column reads the empty cell that ends each record.
    term, label, concept = (layout.get(role, [-1])[0] for role in ("term", "label", "id"))
    if not layout.keys() <= {"term", "label"}:
        return list(_concepts(records, (term, label, concept), layout, request))
    return [
        Term(text, request.label_of(text, cells[label].strip(), line))
        for line, cells in records
        if (text := cells[term].strip())
    ]


def _records(rows: Iterable[Row], header: list[str], width: int, request: Request) -> Iterator[Row]:
    padding = [""] * (width + 1)
    for row in rows:
        line, cells = row
        if (cells == header and width > 1) or (cells[0][:1] in "#`" and is_comment(cells)):
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            raise LexspanError(
                f"{request.place}, line {line}: this row has more cells than the table has columns. "
                "Put quotation marks around a name that holds the delimiter."
            )
        cells += padding
        yield row


def _concepts(rows: Iterable[Row], at: tuple[int, ...], layout: Layout, request: Request) -> Iterator[Term]:
    """Each row's term, or else its names, and then its synonyms."""
    (term, label, concept), synonyms, name_columns = at, layout.get("synonyms", []), layout.get("name", [])
    if synonyms:
        rows = list(rows)
        separator = request.separator or _separator(rows, synonyms, request)
        # One concept may be called NA, as noradrenaline is. Several are not.
        counts = Counter(cells[index].strip() for _, cells in rows for index in synonyms)
        blanks = {cell for cell in MISSING if counts[cell] > cell.isalpha()}
    preferred: dict[str, str] = {}
    for line, cells in rows:
        names: dict[str, str] = {}
        text = cells[term].strip()
        for index in name_columns:
            if (name := cells[index].strip()) and not (name in MISSING and (text or names)):
                names.setdefault(name.casefold(), name)
        texts = [text] if text else list(names.values())
        for index in synonyms:
            if (cell := cells[index].strip()) not in blanks:
                texts += filter(None, map(str.strip, cell.replace("\n", separator).split(separator)))
        if texts:
            own, code = request.label_of(texts[0], cells[label].strip(), line), cells[concept].strip()
            code = "" if code in MISSING else code
            name = next(iter(names.values())) if names else texts[0]
            name = preferred.setdefault(code, name) if code else name
            for text in dict.fromkeys(texts):
                yield Term(text, own, code or None, name)


def _separator(rows: list[Row], columns: list[int], request: Request) -> str:
    typed = [(line, cells[index]) for line, cells in rows for index in columns]
    for separator in "|;\n":
        if any(separator in cell for _, cell in typed):
            return separator
    for line, cell in typed:
        if re.search(r"(?<![\d'′]),|,(?!\d)", cell):
            raise LexspanError(
                f'{request.place}, line {line}: "{cell}" may be one synonym or several. '
                'Pass --synonym-separator ", " to split it, or --synonym-separator "|" to keep it whole.'
            )
    return "|"
