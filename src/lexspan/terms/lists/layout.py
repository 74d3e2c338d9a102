"""Which column of a table holds what."""

import re
from collections import Counter
from itertools import chain

from lexspan.errors import LexspanError
from lexspan.formats.tables.delimited import Row
from lexspan.terms.lists.header import HEADERS, LAST_RESORTS, YES_OR_NO, filled, header_key
from lexspan.terms.lists.request import Request

Layout = dict[str, list[int]]
"""The columns of each role."""

ROLES = ("term", "label", "id", "name", "synonyms", *YES_OR_NO)
NUMBER = re.compile(r"[-+$€£]?\d[\d.,]*(e[-+]?\d+)?%?", re.I)
DIGITS_IN_A_CODE, DIGITS_IN_A_LONG_CODE = 3, 6
FEWEST_RANKED = 5
"""Fewer numbers than this may fall from first to last by chance."""
MOST_RARE_LABELS = 2
MOST_SCATTERED_LABELS = 10


def _unclear(request: Request, line: int, problem: str, role: str = "term") -> LexspanError:
    return LexspanError(
        f"{request.at(line)}: {problem}. Use headers such as term,label,id,synonyms, "
        f"or give a column's header or number with --term-column {role}=COLUMN."
    )


def named_by_user(header: list[str], request: Request) -> Layout:
    layout = {}
    for role, column in request.columns.items():
        found = [index for index, cell in enumerate(header) if header_key(cell) == header_key(column)]
        if column.isdecimal() and 0 < int(column) <= len(header):
            found = [int(column) - 1]
        if found:
            layout[role] = found
            request.found.add(role)
    return layout


def _values(sample: list[Row]) -> dict[int, list[str]]:
    """The filled cells of each column that has any."""
    values: dict[int, list[str]] = {}
    for _, cells in sample:
        for index in filled(cells):
            values.setdefault(index, []).append(cells[index].strip())
    return dict(sorted(values.items()))


def _are_numbers(values: list[str]) -> bool:
    return bool(values) and all(map(NUMBER.fullmatch, values))


def by_header(line: int, header: list[str], sample: list[Row], request: Request) -> Layout:
    layout = named_by_user(header, request)
    if len(filled(header)) == 1:
        return {"term": filled(header)}
    free = [index for index in filled(header) if index not in chain(*layout.values())]

    def take(role: str, several: bool, pattern: str) -> None:
        found = [index for index in free if re.fullmatch(pattern, header_key(header[index]))]
        is_ignored = role == "label" and request.label
        if len(found) > 1 and not several and not is_ignored:
            names = " or ".join(f'"{header[index]}"' for index in found)
            raise _unclear(request, line, f"the {role} may be in {names}", role)
        for index in found:
            layout.setdefault(role, []).append(index)
            free.remove(index)

    def has_terms() -> bool:
        return "term" in layout or "name" in layout

    for role, several, pattern in HEADERS:
        if role not in layout or (several and role not in request.columns):
            take(role, several, pattern)
    values = _values(sample)
    free = [index for index in free if not _are_numbers(values.get(index, []))] or free
    for pattern in [*LAST_RESORTS, ".*"]:
        if not has_terms():
            take("term", False, pattern)
    if not has_terms():
        if "label" in layout and ("id" in layout or "synonyms" not in layout):
            layout["name"] = layout.pop("label")  # to an ontology, a label is a name
        elif "synonyms" not in layout:
            raise _unclear(request, line, "no column holds terms")
    if layout.keys() <= {"name", "label"} and len(layout["name"]) == 1:  # nothing else bears the name
        layout["term"] = layout.pop("name")
    return layout


def by_content(sample: list[Row], request: Request) -> Layout:
    """With no header: ids hold digits, labels repeat, and plain numbers are neither."""
    line, values = sample[0][0], _values(sample)
    layout = named_by_user([""] * (max(values) + 1), request)
    if "term" in layout:
        return layout
    for index in chain(*layout.values()):
        values.pop(index, None)
    for index in _quantities(values):
        del values[index]
        request.account.notes.append(
            f"Column {index + 1} holds numbers, and is not read; for ids, pass --term-column id={index + 1}"
        )
    if "id" not in layout and (ids := _ids(values, len(sample), request)) is not None:
        layout["id"] = [ids]
        del values[ids]
    if len(values) == 1:
        return {"term": list(values)} | layout
    if len(values) != 2 or "label" in layout:
        raise _unclear(request, line, f"there are {len(values)} columns of text and no known header")
    label, term = _label_and_term(values)
    _check_labels(values[label], values[term][0], label, line, request)
    return {"term": [term], "label": [label]} | layout


def _quantities(values: dict[int, list[str]]) -> list[int]:
    """The columns of counts, prices and the like. Taken for ids, they would merge unrelated terms."""
    numeric = [index for index, cells in values.items() if _are_numbers(cells)]
    if len(numeric) == len(values):
        return []
    return [index for index in numeric if not _are_codes(values[index], index)]


def _are_codes(numbers: list[str], column: int) -> bool:
    """Codes have leading zeros, or are long; or they come first, in order, and are not row numbers."""
    if any(re.match(r"0\d", number) for number in numbers):
        return True
    by_size = sorted(numbers, key=lambda one: (len(one), one))
    if len(numbers) >= FEWEST_RANKED and numbers == by_size[::-1] != by_size:  # the most frequent come first
        return False
    digits = min(len(number) if number.isdecimal() else 0 for number in numbers)
    in_order = numbers in (sorted(numbers), by_size)
    return digits >= DIGITS_IN_A_LONG_CODE or (column == 0 and in_order and digits >= DIGITS_IN_A_CODE)


def _ids(values: dict[int, list[str]], rows: int, request: Request) -> int | None:
    """The one column with a digit in every cell, unless it is needed as the terms or the labels."""
    coded = [
        index for index, cells in values.items() if all(re.fullmatch(r"\S*\d\S*", cell) for cell in cells)
    ]
    if len(coded) != 1 or len(values) == 1:
        return None
    if len(values) > 2:
        return coded[0]
    (other,) = values.keys() - coded
    other_holds_terms = len(set(values[other])) == rows
    may_be_labels = request.needs_labels and rows <= 2
    return coded[0] if other_holds_terms and not may_be_labels else None


def _are_capitalised_words(cells: list[str]) -> bool:
    return all(cell[0].isupper() and cell.isidentifier() for cell in cells)


def _label_and_term(values: dict[int, list[str]]) -> tuple[int, int]:
    """The labels have fewer values. On a tie they are the capitalised words, or else the second column."""

    def unlike_labels(index: int) -> tuple[int, bool, int]:
        return len(set(values[index])), not _are_capitalised_words(values[index]), -index

    label, term = sorted(values, key=unlike_labels)
    return label, term


def _check_labels(labels: list[str], first_term: str, column: int, line: int, request: Request) -> None:
    """Refuse a column that hardly repeats: it may as well hold brands, synonyms or translations."""
    counts = Counter(labels)
    used_once = sum(count == 1 for count in counts.values())
    # After LABEL= the column would be dropped, so it takes more to believe that it holds only labels.
    most_rare = 1 if request.label else MOST_RARE_LABELS
    most_scattered = (
        most_rare + 1 if request.label and not _are_capitalised_words(labels) else MOST_SCATTERED_LABELS
    )
    half = len(labels) / 2
    if used_once > max(most_rare, half) or len(counts) > max(most_scattered, half):
        question = f'What is column {column + 1} ("{labels[0]}", ...)'
        problem = f"neither column looks like labels. {question}? There is no known header"
        raise _unclear(request, line, problem, "label")
    if counts.pop(labels[0]) == 1 and min(counts.values(), default=0) >= 3:
        raise _unclear(request, line, f'"{first_term}" may be a header or a term')
