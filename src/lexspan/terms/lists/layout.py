"""The layout of a term table: where its header is, and which column holds what."""

import re
from collections import Counter
from itertools import chain

from lexspan.errors import LexspanError
from lexspan.formats.tables.rows import Row
from lexspan.terms.lists.request import Request

Layout = dict[str, list[int]]
"""The columns of each role."""

ROLES = ("term", "label", "id", "name", "synonyms")
HEADERS = [  # role, whether several columns may have it, and its headers; the surest come first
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
LAST_RESORTS = [r"(?!parent )\w+ (name|term)", "text|words?|entity|string"]
KNOWN = re.compile("|".join([pattern for _, _, pattern in HEADERS] + LAST_RESORTS))
LONE = re.compile(r"(\w+ )?names?|terms?|text|phrases?|keywords?|words?|synonyms?|entity")


def _words(header: str) -> str:
    """One form for DiseaseID, disease_id and # Disease ID."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(s\)", " ", header[:100])
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)).casefold()


def filled(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def is_header(cells: list[str]) -> bool:
    return any(KNOWN.fullmatch(_words(cell)) for cell in cells)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "```")) or "".join(cells).strip() == "#"


def find_header(sample: list[Row], request: Request) -> int | None:
    """The header's place among the first rows. Only titles and comments stand above it."""
    rows = [cells for _, cells in sample]
    if len(rows) > 2 and _heads_numbers(rows):
        return 0
    widest = max((len(filled(cells)) for cells in rows if not is_comment(cells)), default=0)
    if widest == 1 and all(len(filled(cells)) == 1 or not is_header(cells) for cells in rows[:1]):
        return _lone_header(rows, request)
    named = {_words(column) for column in request.columns.values() if not column.isdecimal()}
    best, most, first = None, 0, True
    for top, cells in enumerate(rows[:100]):
        if len(columns := filled(cells)) < 2:
            continue
        known = sum(is_header([cell]) or _words(cell) in named for cell in cells)
        # A label is in other rows too, which tells "Morse code,Thing" from a header.
        repeats = any(row[i : i + 1] == [cells[i]] for row in rows if row != cells for i in columns)
        sure = known > 1 or (first and not repeats and not is_comment(cells))
        if sure and known > most:
            best, most = top, known
        if not is_comment(cells):
            if repeats or (best is not None and len(columns) == widest):
                break
            first = first and len(columns) < widest - 1
    return best


def _heads_numbers(rows: list[list[str]]) -> bool:
    """Whether the first row stands over a column of counts, codes or row numbers, in any language."""
    first, *rest = rows
    if len(first) < 2 or is_comment(first) or any(len(row) != len(first) for row in rest):
        return False
    columns = [(title.strip(), cells) for title, *cells in zip(*rows, strict=True)]
    return not any(title in cells for title, cells in columns) and any(
        not re.search(r"\d", title) and (title or at == 0) and all(cell.strip().isdecimal() for cell in cells)
        for at, (title, cells) in enumerate(columns)
    )


def _lone_header(rows: list[list[str]], request: Request) -> int | None:
    """In a single column a header is easily mistaken for a term, so fewer words count."""
    for top, cells in enumerate(rows[:100]):
        words = _words("".join(cells))
        if not is_comment(cells):
            usual = "".join(cells).strip().casefold() in ("term", "terms", "name", "names")
            named = words in map(_words, [request.label, *request.columns.values()]) and bool(words)
            if usual or (not request.plain and top == 0 and (named or LONE.fullmatch(words))):
                return top
            if request.plain or top > 2 or " " not in words:  # it is no title, so the terms have begun
                break
    return None


def _unclear(request: Request, line: int, problem: str, role: str = "term") -> LexspanError:
    return LexspanError(
        f"{request.place}, line {line}: {problem}. Use headers such as term,label,id,synonyms, "
        f"or give a column's header or number with --term-column {role}=COLUMN."
    )


def _chosen(header: list[str], request: Request) -> Layout:
    """The columns that the user names."""
    layout = {}
    for role, column in request.columns.items():
        found = [index for index, cell in enumerate(header) if _words(cell) == _words(column)]
        if column.isdecimal() and 0 < int(column) <= len(header):
            found = [int(column) - 1]
        if found:
            layout[role] = found
            request.found.add(role)
    return layout


def by_header(line: int, header: list[str], request: Request) -> Layout:
    layout = _chosen(header, request)
    free = [index for index in filled(header) if index not in chain(*layout.values())]
    if len(filled(header)) == 1:
        return {"term": filled(header)}

    def take(role: str, several: bool, pattern: str) -> None:
        found = [index for index in free if re.fullmatch(pattern, _words(header[index]))]
        if len(found) > 1 and not several and not (role == "label" and request.label):
            names = " or ".join(f'"{header[index]}"' for index in found)
            raise _unclear(request, line, f"the {role} may be in {names}", role)
        for index in found:
            layout.setdefault(role, []).append(index)
            free.remove(index)

    for role, several, pattern in HEADERS:
        if role not in layout or (several and role not in request.columns):
            take(role, several, pattern)
    for pattern in [*LAST_RESORTS, ".*"]:
        if not layout.keys() & {"term", "name"}:
            take("term", False, pattern)
    if not layout.keys() & {"term", "name"}:
        if "label" in layout and ("id" in layout or "synonyms" not in layout):
            layout["name"] = layout.pop("label")  # to an ontology, a label is a name
        elif "synonyms" not in layout:
            raise _unclear(request, line, "no column holds terms")
    if layout.keys() <= {"name", "label"} and len(layout["name"]) == 1:  # nothing else bears the name
        layout["term"] = layout.pop("name")
    return layout


def by_content(sample: list[Row], request: Request) -> Layout:
    """With no header: ids hold digits, and labels repeat."""
    values: dict[int, list[str]] = {}
    for _, cells in sample:
        for index in filled(cells):
            values.setdefault(index, []).append(cells[index].strip())
    line, free, distinct = sample[0][0], sorted(values), {i: len(set(values[i])) for i in values}
    layout = _chosen([""] * (free[-1] + 1), request)
    if "term" in layout:
        return layout
    ids = [i for i in free if all(re.fullmatch(r"\S*\d\S*", value) for value in values[i])]
    if len(ids) == 1 and len(free) > 1:
        no_labels = all(distinct[i] == len(sample) for i in free if i not in ids)
        if len(free) > 2 or (no_labels and (not request.needs_labels or len(sample) > 2)):
            layout.setdefault("id", ids)
            free.remove(ids[0])
    if len(free) == 1:
        return {"term": free} | layout
    if len(free) > 2:
        raise _unclear(request, line, f"there are {len(free)} columns of text and no known header")
    # On a tie, the labels are the capitalised single words, or else the second column.
    wordy = {i: not all(value[0].isupper() and value.isidentifier() for value in values[i]) for i in free}
    label, term = sorted(free, key=lambda i: (distinct[i], wordy[i], -i))
    counts = Counter(values[label])
    scattered = len(counts) > len(sample) / 2 and len(counts) > (2 if request.label and wordy[label] else 10)
    unique = len(counts) == len(sample) > (1 if request.label else 3 if wordy[label] else 10)
    if scattered or unique:
        raise _unclear(request, line, "there is no known header, and neither column looks like labels")
    if counts.pop(values[label][0]) == 1 and min(counts.values(), default=0) >= 3:
        raise _unclear(request, line, f'"{values[term][0]}" may be a header or a term')
    return {"term": [term], "label": [label]} | layout
