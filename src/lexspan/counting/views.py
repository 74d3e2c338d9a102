"""Counts for a person to read: a table for the terminal, and a page with a bar chart."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from string import Template
from typing import Any

from lexspan.counting.tally import COLUMNS, Example, Row, Tally
from lexspan.display import STYLE, escape, mark, printable
from lexspan.documents import FLAGS
from lexspan.formats.tables.cells import as_text

FIRST_ROWS = 15
"""A chart shows this many bars, and the rest on a click."""
SPELLINGS_SHOWN = 12
NARROWEST_FIGURES, DIGIT_WIDTH = 5.2, 0.6
"""In rem. Every row's columns are equally wide, so that all bars have the same room."""
FIGURES = COLUMNS[COLUMNS.index("documents") :]


def table(tally: Tally) -> str:
    """Aligned columns, with the figures to the right."""
    header = tally.header()
    first_figure = header.index(FIGURES[0])
    rows = [tally.cells(row) for row in tally.rows()]
    columns = []
    for index, name in enumerate(header):
        values, is_figure = [row[index] for row in rows], index >= first_figure
        texts = [name, *(_figures(values) if is_figure else map(as_text, values))]
        cells = [printable(" ".join(text.split())) for text in texts]
        widest = max(map(_width, cells))
        pads = [" " * (widest - _width(cell)) for cell in cells]
        columns.append(
            [pad + cell if is_figure else cell + pad for pad, cell in zip(pads, cells, strict=True)]
        )
    return "".join("  ".join(line) + "\n" for line in zip(*columns, strict=True))


def _width(text: str) -> int:
    """The columns that a terminal gives a text."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def _figures(numbers: list[Any]) -> list[str]:
    """A column's numbers, all with the same decimals."""
    fractions = [number for number in numbers if isinstance(number, float)]
    decimals = 0 if not fractions else 2 if min(map(abs, fractions)) >= 0.01 else 6
    return [f"{number:,.{decimals}f}" for number in numbers]


def page(tally: Tally, title: str, notes: list[str]) -> str:
    """One HTML page that loads nothing else, with a chart for each group and label."""
    rows = tally.rows()
    sizes = {row: tally.totals(row)[0] if tally.summed else row.documents for row in rows}
    charts: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
    largest: defaultdict[str, float] = defaultdict(float)  # a label's charts share one scale
    for row in rows:
        charts[_heading(tally, row)].append(row)
        largest[row.concept.label] = max(largest[row.concept.label], sizes[row])
    totals = [total for row in rows for total in tally.totals(row)]
    sections = []
    for heading, members in charts.items():
        members.sort(key=lambda row: -sizes[row])
        shares = [max(sizes[row], 0) / (largest[row.concept.label] or 1) for row in members]
        sections.append(_chart(tally, heading, members, shares))
    return Template(files("lexspan.counting").joinpath("page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        style=STYLE,
        figure_columns=len(FIGURES) + len(tally.summed),
        figure_width=max(NARROWEST_FIGURES, DIGIT_WIDTH * max(map(len, _figures(totals)), default=0)),
        measure=f"the sum of {escape(tally.summed[0].name)} over the" if tally.summed else "the number of",
        documents=f"{tally.documents:,}",
        names=f"{len({row.concept for row in rows}):,}",
        mentions=f"{sum(row.mentions for row in rows):,}",
        notes="".join(f'<p class="note">{escape(note)}</p>' for note in notes),
        charts="\n".join(sections),
    )


def _heading(tally: Tally, row: Row) -> tuple[str, ...]:
    pairs = zip(tally.grouped, row.group, strict=True)
    return *(f"{field.name}: {as_text(value) or '(none)'}" for field, value in pairs), row.concept.label


def _chart(tally: Tally, heading: tuple[str, ...], rows: list[Row], shares: list[float]) -> str:
    header = tally.header()
    first_figure = header.index(FIGURES[0])
    columns = zip(*(tally.cells(row)[first_figure:] for row in rows), strict=True)
    figures = zip(*(_figures(list(column)) for column in columns), strict=True)
    bars = list(map(_bar, rows, shares, figures))
    titles = "".join(f"<span>{escape(name)}</span>" for name in header[first_figure:])
    parts = [f'<section><div class="line head"><h2>{escape(" · ".join(heading))}</h2>{titles}</div>']
    parts += bars[:FIRST_ROWS]
    if rest := bars[FIRST_ROWS:]:
        parts += [f'<details class="more"><summary>{len(rest):,} more</summary>', *rest, "</details>"]
    return "\n".join([*parts, "</section>"])


def _bar(row: Row, share: float, figures: tuple[str, ...]) -> str:
    concept = row.concept
    id = f" <small>{escape(concept.id)}</small>" if concept.id else ""
    cells = "".join(f"<span>{figure}</span>" for figure in figures)
    return (
        f'<details class="row"><summary class="line"><b><bdi>{escape(concept.name)}</bdi>{id}</b>'
        f'<div class="bar"><i style="width:{100 * share:.1f}%"></i></div>{cells}</summary>'
        f"{''.join(_inside(row))}</details>"
    )


def _inside(row: Row) -> Iterator[str]:
    spellings = row.concept.spellings
    if list(spellings) != [row.concept.name]:
        common = ", ".join(escape(spelling) for spelling, _ in spellings.most_common(SPELLINGS_SHOWN))
        yield f'<p class="soft">Written as {common}{", …" * (len(spellings) > SPELLINGS_SHOWN)}</p>'
    yield from map(_example, sorted(row.examples, key=lambda example: example.entity.negated))


def _example(example: Example) -> str:
    remarks = [f"document {example.document_id}"]
    if example.page:
        remarks.append(f"page {example.page}")
    remarks += [flag.replace("_", " ") for flag in (*FLAGS, "guessed") if getattr(example.entity, flag)]
    line = mark(example.line, [example.entity])
    return f'<p dir="auto">{line} <small class="soft">{escape(" · ".join(remarks))}</small></p>'
