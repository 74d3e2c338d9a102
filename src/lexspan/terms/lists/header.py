"""Which row of a table is its header, and which headers are known."""

import re

from lexspan.terms.lists.request import Request

Cells = list[str]

HEADERS = [  # role, whether several columns may have it, and its headers; the surest come first
    ("cased", False, "cased|case sensitive|match case"),
    ("blocks", False, "blocks"),
    ("reject", False, "reject(ed)?"),
    ("synonyms", True, r"(exact )?(synonyms?|alias|aliases|variants?|abbreviations?|acronyms?)( \d+)?"),
    ("synonyms", True, "(alt|alternate|alternative|other|brand|trade) (names|labels|terms)"),
    ("id", False, "concept( id)?|cui"),
    ("id", False, r"(?!parent |alt )(\w+ ){0,2}(id|identifier)|curie"),
    ("id", False, r"(\w+ )?code|uri|iri"),
    ("label", False, "labels?|entity (type|label)"),
    ("label", False, "type|category|class|tag|kind|semantic type"),
    ("term", False, "terms?|patterns?|phrases?|mentions?|keywords?|surface forms?"),
    ("name", True, "(pref|preferred|canonical|standard) (name|term|label)|canonical"),
    ("name", True, "names?|(common|generic|scientific) name"),
]
YES_OR_NO = ("cased", "blocks", "reject")
"""The roles of columns that mark a row. Their headers are ordinary words, so they prove no header."""
LAST_RESORTS = [r"(?!parent )\w+ (name|term)", "text|words?|entity|string"]
"""The headers of the terms' column, where none of `HEADERS` is."""
KNOWN = re.compile(
    "|".join([pattern for role, _, pattern in HEADERS if role not in YES_OR_NO] + LAST_RESORTS)
)
LONE = re.compile(r"(\w+ )?names?|terms?|text|phrases?|keywords?|words?|synonyms?|entity")
"""The headers of a spreadsheet's only column."""
RULE = re.compile(r"(?=.*---)[-: ]+")
SURE_WHEN_LONE = ("term", "terms", "name", "names")
MOST_ROWS_ABOVE = 100
MOST_TITLES_ABOVE_LONE = 3


def header_key(header: str) -> str:
    """One form for DiseaseID, disease_id and # Disease ID."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(s\)", " ", header[:100])
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)).casefold()


def filled(cells: Cells) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def is_header(cells: Cells) -> bool:
    return any(KNOWN.fullmatch(header_key(cell)) for cell in cells)


def is_comment(cells: Cells) -> bool:
    """A comment, or the fence or the rule of a table in Markdown."""
    joined = "".join(cells).strip()
    return cells[0].startswith(("# ", "```")) or joined == "#" or bool(RULE.fullmatch(joined))


def find_header(rows: list[Cells], request: Request) -> int | None:
    """The header's place among the first rows. Only titles and comments stand above it."""
    if _heads_numbers(rows):
        return 0
    width = max((len(filled(cells)) for cells in rows if not is_comment(cells)), default=0)
    starts_with_wide_header = bool(rows) and len(filled(rows[0])) > 1 and is_header(rows[0])
    if width == 1 and not starts_with_wide_header:
        return _lone_header(rows, request)
    return _wide_header(rows, width, request)


def _wide_header(rows: list[Cells], width: int, request: Request) -> int | None:
    """The row with the most known headers, before the data begins."""
    named = {header_key(column) for column in request.columns.values() if not column.isdecimal()}
    best, most_known, only_titles_above = None, 0, True
    for top, cells in enumerate(rows[:MOST_ROWS_ABOVE]):
        cell_count = len(filled(cells))
        if cell_count < 2:
            continue
        known = sum(is_header([cell]) or header_key(cell) in named for cell in cells)
        is_data = _shares_a_cell(cells, rows)
        # One known word may be a term, as in "Morse code,Thing", so it counts only where a header belongs.
        in_place = only_titles_above and not is_data and not is_comment(cells)
        if known > most_known and (known > 1 or in_place):
            best, most_known = top, known
        if is_comment(cells):
            continue
        if is_data or (best is not None and cell_count == width):
            break
        is_title = cell_count < width - 1
        only_titles_above = only_titles_above and is_title
    return best


def _shares_a_cell(cells: Cells, rows: list[Cells]) -> bool:
    """Whether another row has the same value in some column, as rows with one label do."""
    others = [row for row in rows if row != cells]
    return any(at < len(row) and row[at] == cells[at] for at in filled(cells) for row in others)


def _heads_numbers(rows: list[Cells]) -> bool:
    """Whether the first row stands over a column of counts, codes or row numbers, in any language."""
    if len(rows) < 3 or len(rows[0]) < 2 or is_comment(rows[0]) or len(set(map(len, rows))) > 1:
        return False
    over_numbers = False
    for at, (title, *cells) in enumerate(zip(*rows, strict=True)):
        title = title.strip()
        if title in cells:
            return False
        # pandas and R leave the title of their row numbers empty.
        is_title = not re.search(r"\d", title) if title else at == 0
        over_numbers |= is_title and all(cell.strip().isdecimal() for cell in cells)
    return over_numbers


def _lone_header(rows: list[Cells], request: Request) -> int | None:
    """In a single column a header is easily mistaken for a term, so fewer words count."""
    named = {header_key(name) for name in (request.label, *request.columns.values())} - {""}
    for top, cells in enumerate(rows[:MOST_ROWS_ABOVE]):
        if is_comment(cells):
            continue
        cell = "".join(cells).strip()
        if cell.casefold() in SURE_WHEN_LONE:
            return top
        if request.plain:
            break
        key = header_key(cell)
        if top == 0 and (key in named or LONE.fullmatch(key)):
            return top
        if top >= MOST_TITLES_ABOVE_LONE or " " not in key:  # it is no title, so the terms have begun
            break
    return None
