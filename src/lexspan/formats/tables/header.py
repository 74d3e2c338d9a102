"""Finding a table's header, and in it the columns that hold the text and the id."""

import re
from collections.abc import Sequence
from typing import Any

from lexspan.errors import LexspanError
from lexspan.formats.source import Source
from lexspan.formats.tables.cells import TypedRow, as_text, is_blank

TEXT_NAME = re.compile(
    r"(.*[ _-])?text|(abstract|body|comment|content|description|message|narrative|note|review|sentence)s?"
)
ID_NAME = re.compile(r"(.*[ _-])?id|pmid")
NUMBER_OR_DATE = re.compile(r"[-+]?\d[-\d.,:/ ]*")
MOST_TITLES_OF_ONE_COLUMN = 2
"""In a table of one column, only its place tells the header from a cell with the same word."""


def fold(name: Any) -> str:
    return as_text(name).strip().casefold()


def names_text(cells: Sequence[Any], source: Source) -> bool:
    """Whether a row holds the name that the user gave the text's column, or else "text"."""
    wanted = {fold(name) for name in source.text_fields}
    if not wanted or source.fields_are_hints:
        wanted.add("text")
    return not wanted.isdisjoint(map(fold, cells))


def find_header(sample: list[TypedRow], source: Source) -> int:
    """The header's place among the first rows. It is the first full row, unless a later one stands out."""
    widths = [_width(cells) for _, cells in sample]
    in_order = sorted(widths)
    full_width = in_order[-2] if len(sample) > 2 else in_order[-1]  # the widest may have stray cells
    full = [index for index, width in enumerate(widths) if width > full_width / 2]
    candidates = [full[0], *(index for index in full[1:] if _stands_out(sample, index, full[0]))]
    for index in [*candidates, *range(full[0])]:
        if names_text(sample[index][1], source):
            return index
    likely = (index for index in candidates if any(map(TEXT_NAME.fullmatch, map(fold, sample[index][1]))))
    return next(likely, full[0])


def _width(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _stands_out(sample: list[TypedRow], index: int, first_full: int) -> bool:
    """Whether a row is set off from those above it, as a header is from titles."""
    line, cells = sample[index]
    above = [row for _, row in sample[:index]]
    if _has_numbers(cells) or all(_width(row) < _width(cells) for row in above):
        return not _has_numbers(cells)
    first = [fold(cell) for cell in sample[first_full][1] if not is_blank(cell)]
    if len(first) > 1 and any(ID_NAME.fullmatch(name) or TEXT_NAME.fullmatch(name) for name in first):
        return False  # that row is a header already
    if len(first) == 1 and index <= MOST_TITLES_OF_ONE_COLUMN:
        return not TEXT_NAME.fullmatch(first[0]) or line > _last_line(sample[index - 1]) + 1
    if all(map(_is_caption, above)):
        return True
    after_a_gap = line > _last_line(sample[index - 1]) + 1
    before_a_gap = index + 1 < len(sample) and sample[index + 1][0] > line + 1
    is_set_off = (after_a_gap and not before_a_gap) or "id" in map(fold, cells)
    return is_set_off and _heads_prose(cells, [row for _, row in sample[index + 1 :]])


def _heads_prose(cells: list[Any], below: list[list[Any]]) -> bool:
    """False if a cell such as "text" stands over fewer words than another cell does: then it is a value."""
    words = [sum(len(as_text(row[at]).split()) for row in below if at < len(row)) for at in range(len(cells))]
    named = [count for cell, count in zip(cells, words, strict=True) if TEXT_NAME.fullmatch(fold(cell))]
    return not named or max(named) == max(words)


def _has_numbers(cells: list[Any]) -> bool:
    return any(NUMBER_OR_DATE.fullmatch(fold(cell)) for cell in cells)


def _is_caption(cells: list[Any]) -> bool:
    """Whether it is a line such as "Exported on,2024-05-01" or "Author:,Ann"."""
    return _has_numbers(cells) or fold(cells[0]).endswith(":")


def _last_line(row: TypedRow) -> int:
    return row[0] + sum(as_text(cell).count("\n") for cell in row[1])


def column_names(cells: Sequence[Any]) -> tuple[str, ...]:
    """A name for each column up to the last title. One with no title of its own is "column 3"."""
    titles = [as_text(cell).strip() for cell in cells]
    while titles and not titles[-1]:
        titles.pop()
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        name = title if title and title not in names else untitled(number)
        while name in names:
            name += "_"
        names[name] = None
    return tuple(names)


def untitled(number: int) -> str:
    return f"column {number}"


def text_columns(names: Sequence[str], source: Source) -> tuple[str, ...]:
    """The columns that the user named, or else "text", or else the only one with a name such as "body"."""
    by_fold = {fold(name): name for name in reversed(names)}
    if "text" in by_fold and (not source.text_fields or source.fields_are_hints):
        return (by_fold["text"],)
    named = [field if field in names else by_fold.get(fold(field)) for field in source.text_fields]
    if named and all(named):
        return tuple(filter(None, named))
    if named and not source.fields_are_hints:
        return ()
    likely = [name for name in names if TEXT_NAME.fullmatch(fold(name))]
    return tuple(likely) if len(likely) == 1 else ()


def no_text_column(names: Sequence[str], source: Source, place: str) -> LexspanError:
    listed = ", ".join(f'"{name:.40}"' for name in names[:30])
    absent = [field for field in source.text_fields if fold(field) not in map(fold, names)]
    question = f'there is no column "{absent[0]}".' if absent else "which column holds the text?"
    return LexspanError(
        f"{place}: {question} The header has {listed}. Name one with --text-field, "
        'or give the table a header with "text" in it.'
    )


def id_column(names: Sequence[str], source: Source, place: str) -> str | None:
    """The column that the user named, or else "id", or else the only one with a name such as "case_id"."""
    if source.id_field:
        if named := [name for name in names if fold(name) == fold(source.id_field)]:
            return named[0]
        if not source.fields_are_hints:
            raise LexspanError(
                f'{place}: no column "{source.id_field}" among {", ".join(names)}. Check --id-field.'
            )
    likely = [name for name in names if ID_NAME.fullmatch(fold(name))]
    plain = [name for name in likely if fold(name) == "id"]
    return plain[0] if plain else likely[0] if len(likely) == 1 else None
