"""Terms from the rows of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lexspan.errors import LexspanError
from lexspan.formats.tables import delimited
from lexspan.formats.tables.delimited import Row
from lexspan.terms.lists import plausible, published
from lexspan.terms.lists.header import YES_OR_NO, find_header, header_key, is_comment, is_header
from lexspan.terms.lists.layout import ROLES, Layout, by_content, by_header, named_by_user
from lexspan.terms.lists.marks import unmarked
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

SAMPLE_ROWS = 1000
MISSING = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "NaN", "nan", "\\N", "-", "–", "?"}
"""How people, R, pandas and databases fill a cell that has no value."""
YES = {"yes", "y", "true", "1", "x", "✓"}
NO = {"no", "n", "false", "0", "", *map(str.lower, MISSING)}
ABSENT = -1
"""The column of a role that has none: the empty cell that `_records` puts at the end of each row."""
NUMBERED_NAME = re.compile(r"\d['′]?,\d")
"""As in 1,2-dichloroethane, where the comma parts no columns."""


def delimiter_of(text: str, request: Request) -> str:
    """A list with one term a line has no delimiter, though its names may hold commas."""
    delimiter = delimited.delimiter_of(text, is_header)
    if delimiter in ("\t", delimited.UNSPLIT):
        return "\t" if "\t" in text else delimiter
    sample = islice(delimited.split(text, delimiter, request.place, strict=False), SAMPLE_ROWS)
    rows = [cells for _, cells in sample]
    if (top := _header_place(rows, request)) is not None:
        return delimiter if len(rows[top]) > 1 else delimited.UNSPLIT
    rows = [cells for cells in rows if not is_comment(cells)]
    is_plain_text = request.plain and (not request.needs_labels or f"{delimiter} " in text)
    split_lines = (delimiter.join(row) for row in rows if len(row) > 1)
    only_in_names = delimiter == "," and all(map(NUMBERED_NAME.search, split_lines))
    if is_plain_text or only_in_names:
        return delimiter if request.columns else delimited.UNSPLIT
    is_even = len(set(map(len, rows))) == 1
    return delimiter if request.needs_labels or is_even else delimited.UNSPLIT


def _header_place(rows: list[list[str]], request: Request) -> int | None:
    known = (top for top, cells in enumerate(rows[:100]) if len(cells) > 1 and published.by_header(cells))
    top = next(known, None)
    return find_header(rows, request) if top is None else top


def table_terms(rows: Iterator[Row], request: Request, header: list[str] | None = None) -> list[Term]:
    """The terms of a table. Its header, if it has one and none is given, is among the first rows."""
    sample, line = list(islice(rows, SAMPLE_ROWS)), 0
    if not header and (top := _header_place([cells for _, cells in sample], request)) is not None:
        (line, header), sample = sample[top], sample[top + 1 :]
    header, sample = header or [], [row for row in sample if not is_comment(row[1])]
    if not sample:
        return []
    width = len(header) or max(len(cells) for _, cells in sample)
    records = _records(chain(sample, rows), header, width, request)

    named = named_by_user(header, request) if header else {}
    if (vocabulary := published.by_header(header)) and named.keys() <= {"label"}:
        own = [at for at, title in enumerate(header) if header_key(title) == "label"]
        label = next(iter(named.get("label", own)), None)
        return published.vocabulary_terms(vocabulary, header, (cells for _, cells in records), request, label)

    layout = by_header(line, header, sample, request) if header else by_content(sample, request)
    request.account.origin = _origin(layout, header, width, request)
    term = _first(layout, "term" if "term" in layout else "name")
    names = [cells[term].strip() for _, cells in sample if 0 <= term < len(cells)]
    is_declared = "term" in request.columns or (header and header_key(header[term]).startswith("term"))
    if not is_declared:
        plausible.check_names(names, request)
    if not plausible.mostly_dates(names):
        records = _unspoiled(records, term, _first(layout, "id"), request)
    if layout.keys() <= {"term", "label"}:
        return _bare_terms(records, layout, request)
    return list(_concept_terms(records, layout, request))


def _first(layout: Layout, role: str) -> int:
    return layout.get(role, [ABSENT])[0]


def _origin(layout: Layout, header: list[str], width: int, request: Request) -> str:
    if width == 1:
        return "from its lines"
    parts = []
    for role in ROLES:
        if role in layout and not (role == "label" and (request.label or not request.labelled)):
            titles = (f'"{header[at].strip()}"' if header else f"column {at + 1}" for at in layout[role])
            parts.append(f"{role}: {' and '.join(titles)}")
    return f"({', '.join(parts)})"


def _records(rows: Iterable[Row], header: list[str], width: int, request: Request) -> Iterator[Row]:
    """The rows that are data, each longer than the table is wide."""
    padding = [""] * (width + 1)
    for row in rows:
        line, cells = row
        if (cells == header and width > 1) or (cells[0][:1] in "#`-:" and is_comment(cells)):
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            raise LexspanError(
                f"{request.at(line)}: this row has more cells than the table has columns. "
                "Put quotation marks around a name that holds the delimiter."
            )
        cells += padding[min(len(cells), width) :]
        yield row


def _unspoiled(rows: Iterable[Row], term: int, concept: int, request: Request) -> Iterator[Row]:
    """Report the names that a spreadsheet has turned into dates, and the ids that it has rounded."""
    advice = "Format the column as text, and type it again."
    for row in rows:
        line, cells = row
        if "-" in cells[term] and plausible.DATE.fullmatch(cells[term]):
            request.report(
                f'{request.at(line)}: "{cells[term]}" is a date, as Excel makes of SEPT2. {advice}'
            )
            continue
        if "E+" in cells[concept] and plausible.ROUNDED.fullmatch(cells[concept]):
            request.report(
                f'{request.at(line)}: the id "{cells[concept]}" has lost its last digits. {advice}'
            )
            cells[concept] = ""
        yield row


def _bare_terms(rows: Iterable[Row], layout: Layout, request: Request) -> list[Term]:
    term, label = _first(layout, "term"), _first(layout, "label")
    terms = []
    for line, cells in rows:
        if text := cells[term].strip():
            terms.append(Term(text, request.label_of(text, cells[label].strip(), line)))
        else:
            request.account.left_out["without a term"] += 1
    return terms


def _concept_terms(rows: Iterable[Row], layout: Layout, request: Request) -> Iterator[Term]:
    """Each row's term, or else its names, and then its synonyms."""
    term, label, id_column = (_first(layout, role) for role in ("term", "label", "id"))
    name_columns, synonym_columns = layout.get("name", []), layout.get("synonyms", [])
    mark_columns = {role: layout[role][0] for role in YES_OR_NO if role in layout}
    if synonym_columns:
        rows = list(rows)
        separator = request.separator or _separator(rows, synonym_columns, request)
        blanks = _blanks(rows, synonym_columns)
    names_concepts = bool(layout.keys() & {"id", "name", "synonyms"})
    preferred: dict[str, str] = {}
    for line, cells in rows:
        text = cells[term].strip()
        names = _names(cells, name_columns, bool(text))
        texts = [text] if text else names.copy()
        for index in synonym_columns:
            if (cell := cells[index].strip()) not in blanks:
                texts += filter(None, map(str.strip, cell.replace("\n", separator).split(separator)))
        marks = {role for role, at in mark_columns.items() if _is_yes(cells[at], role, line, request)}
        if not texts:
            request.account.left_out["without a term"] += 1
        elif "reject" in marks:
            request.rejected.append(texts[0])
        else:
            own_label = request.label_of(texts[0], cells[label].strip(), line)
            concept = "" if (cell := cells[id_column].strip()) in MISSING else cell
            name = unmarked((names or texts)[0]) if names_concepts else None
            if concept and name:
                name = preferred.setdefault(concept, name)
            for text in dict.fromkeys(texts):
                yield Term(text, own_label, concept or None, name, "cased" in marks, "blocks" in marks)


def _names(cells: list[str], columns: list[int], has_term: bool) -> list[str]:
    """A row's preferred names, but for repeats in another case. "NA" is one only if the row has no other."""
    names: dict[str, str] = {}
    for index in columns:
        name = cells[index].strip()
        if name and not (name in MISSING and (has_term or names)):
            names.setdefault(name.casefold(), name)
    return list(names.values())


def _is_yes(cell: str, role: str, line: int, request: Request) -> bool:
    answer = cell.strip().lower()
    if answer not in YES and answer not in NO:
        raise LexspanError(
            f'{request.at(line)}: "{role}" is "{cell}". Write yes or no, or rename the column.'
        )
    return answer in YES


def _blanks(rows: list[Row], columns: list[int]) -> set[str]:
    """The cells that mean "none". One concept may be called NA, as noradrenaline is. Several are not."""
    counts = Counter(
        cell for _, cells in rows for index in columns if (cell := cells[index].strip()) in MISSING
    )
    return {cell for cell, count in counts.items() if count > 1 or not cell.isalpha()}


def _separator(rows: list[Row], columns: list[int], request: Request) -> str:
    typed = [(line, cells[index]) for line, cells in rows for index in columns]
    for separator in "|;\n":
        if any(separator in cell for _, cell in typed):
            return separator
    for line, cell in typed:
        if re.search(r"(?<![\d'′]),|,(?!\d)", cell):
            raise LexspanError(
                f'{request.at(line)}: "{cell}" may be one synonym or several. '
                'Pass --synonym-separator ", " to split it, or --synonym-separator "|" to keep it whole.'
            )
    return "|"
