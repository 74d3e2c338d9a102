"""Terms from a table: finding its header, and which column holds what."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lexspan.errors import LexspanError
from lexspan.formats import tables
from lexspan.formats.tables import Row
from lexspan.terms.request import Request
from lexspan.terms.term import Term

ROLES = {  # the headers of each role, surest first
    "term": ["terms?|patterns?|phrases?|mentions?|keywords?|surface forms?", "text|words?|entity|string"],
    "name": [
        "names?|(pref|preferred|canonical|standard|common|generic|scientific) (name|term|label)|canonical",
        r"(?!parent )\w+ (name|term)",
    ],
    "label": ["labels?|entity (type|label)", "type|category|class|tag|kind|semantic type"],
    "id": ["concept( id)?|cui", r"(?!parent |alt )(\w+ ){0,2}(id|identifier)|curie", r"(\w+ )?code|uri|iri"],
    "synonyms": [
        r"(exact )?(synonyms?|alias|aliases|variants?|abbreviations?|acronyms?)( \d+)?"
        "|(alt|alternate|alternative|other|brand|trade) (names|labels|terms)"
    ],
}
HEADER = re.compile("|".join(chain(*ROLES.values())))
SAMPLE_ROWS = 1000
Layout = dict[str, list[int]]
"""The columns of each role."""


def _words(header: str) -> str:
    """ "DiseaseID", "disease_id" and "# Disease ID" are the same header."""
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(s\)", " ", header))
    ).casefold()


def _known(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if len(cell) < 50 and HEADER.fullmatch(_words(cell))]


def is_header(cells: list[str]) -> bool:
    return bool(_known(cells))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "#\t")) or "".join(cells).strip() == "#"


def _is_plain(request: Request) -> bool:
    return request.place.lower().removesuffix(".gz").endswith((".txt", ".lst"))


def _width(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def delimiter_of(text: str, request: Request) -> str:
    """A list with one term a line has no delimiter, though its names may hold commas."""
    delimiter = tables.delimiter_of(text, is_header)
    if delimiter == tables.UNSPLIT and "\t" in text:
        return "\t"
    if delimiter in ("\t", tables.UNSPLIT) or request.columns:
        return delimiter
    sample = list(islice(tables.split(text, delimiter, request.place, strict=False), SAMPLE_ROWS))
    if (top := _find_header(sample, request)) is not None and len(sample[top][1]) > 1:
        return delimiter
    rows = [cells for _, cells in sample if not _is_comment(cells)]
    inside_names = all(re.search(r"\d['′]?,\d", ",".join(cells)) for cells in rows if len(cells) > 1)
    needs_labels = request.labelled and not (request.label or request.fallback)
    even = len(set(map(len, rows))) == 1
    return (
        delimiter if (even or needs_labels) and not (inside_names or _is_plain(request)) else tables.UNSPLIT
    )


def _find_header(sample: list[Row], request: Request) -> int | None:
    """The header's place among the first rows. Only titles and comments stand above it."""
    named = {_words(column) for column in request.columns.values() if not column.isdecimal()}
    widest = max((_width(cells) for _, cells in sample if not _is_comment(cells)), default=0)
    best, most, first = None, 0, True
    for top, (_, cells) in enumerate(sample[: tables.SAMPLE_ROWS]):
        known = {*_known(cells), *(index for index, cell in enumerate(cells) if _words(cell) in named)}
        if widest == 1 and not _is_comment(cells):  # here a header is easily mistaken for a term
            usual = cells[0].strip().casefold() in ("term", "terms", "name", "names")
            if _is_plain(request):
                return top if usual else None
            if (first and (known or cells[0] == request.label)) or (usual and top < 4):
                return top
            first = False
        elif _width(cells) > 1:
            # A label such as NAME is in other rows too, and a header is not.
            unique = [
                i for i in known if all(row[i : i + 1] != [cells[i]] or row == cells for _, row in sample)
            ]
            if len(unique) > (most if first and not _is_comment(cells) else max(most, 1)):
                best, most = top, len(unique)
            first = first and (_is_comment(cells) or _width(cells) < widest - 1)
    return best


def _unclear(request: Request, line: int, problem: str, role: str = "term") -> LexspanError:
    return LexspanError(
        f"{request.place}, line {line}: {problem}. Add a header such as term,label,id,synonyms, "
        f"or give the column's header or number with --term-column {role}=COLUMN."
    )


def _chosen(header: list[str], width: int, request: Request) -> Layout:
    """The columns that the user names."""
    layout = {}
    for role, column in request.columns.items():
        found = [index for index, cell in enumerate(header) if _words(cell) == _words(column)]
        if not found and column.isdecimal() and 0 < int(column) <= width:
            found = [int(column) - 1]
        if found:
            layout[role] = found
            request.found.add(role)
    return layout


def _by_header(line: int, header: list[str], request: Request) -> Layout:
    layout = _chosen(header, len(header), request)
    free = {
        i: _words(cell) for i, cell in enumerate(header) if cell.strip() and i not in chain(*layout.values())
    }
    for role in ("synonyms", "id", "label", "name", "term"):
        for tier, pattern in enumerate(ROLES[role] if role not in layout else []):
            if (
                tier
                and role in ("name", "term")
                and ("term" in layout or "name" in layout or _has_term(free))
            ):
                break
            found = [index for index, words in free.items() if re.fullmatch(pattern, words)]
            harmless = (
                role == "synonyms" or (role, tier) == ("name", 0) or (role == "label" and request.label)
            )
            if len(found) > 1 and not harmless:
                names = " or ".join(f'"{header[index]}"' for index in found)
                raise _unclear(request, line, f"the {role} may be in {names}", role)
            if found:
                layout[role] = found
                free = {index: words for index, words in free.items() if index not in found}
                break
    if "term" not in layout and "name" not in layout:
        if len(free) == 1:
            layout["term"] = list(free)
        elif not free and "label" in layout:  # to an ontology, a label is a name
            layout["name"] = layout.pop("label")
        elif free or "synonyms" not in layout:
            raise _unclear(request, line, f"no column of terms among {', '.join(filter(None, header))}")
    return layout


def _has_term(free: dict[int, str]) -> bool:
    return any(re.fullmatch(ROLES["term"][0], words) for words in free.values())


def _by_content(sample: list[Row], request: Request) -> Layout:
    """With no header: ids hold digits, and labels repeat."""
    line, width = sample[0][0], max(len(cells) for _, cells in sample)
    values = {
        i: [cells[i].strip() for _, cells in sample if "".join(cells[i : i + 1]).strip()]
        for i in range(width)
    }
    free = [index for index in values if values[index]]
    layout = _chosen([], width, request)
    if "term" in layout or len(free) == 1:
        return {"term": free} | layout
    ids = [i for i in free if all(re.fullmatch(r"\S*\d\S*", value) for value in values[i])]
    if len(ids) == 1 and (
        len(free) == 3 or ((request.label or request.fallback) and _varies(values, ids[0]))
    ):
        layout.setdefault("id", ids)
        free.remove(ids[0])
    if len(free) == 1:
        return {"term": free} | layout
    if len(free) > 2:
        raise _unclear(request, line, f"there are {len(free)} columns and no known header")
    # On a tie, labels are the capitalised single words, or else the second column.
    label, term = sorted(
        free[::-1], key=lambda i: (len(set(values[i])), not all(map(_like_label, values[i])))
    )
    counts = Counter(values[label])
    if len(counts) > max(10, len(sample) / 2) or (request.label and len(counts) == len(sample) > 1):
        raise _unclear(request, line, "there is no known header, and neither column looks like labels")
    if counts.pop(values[label][0]) == 1 and min(counts.values(), default=0) >= 3:
        raise _unclear(
            request, line, f'"{values[term][0]}" and "{values[label][0]}" may be headers or a term'
        )
    return {"term": [term], "label": [label]} | layout


def _varies(values: dict[int, list[str]], column: int) -> bool:
    return all(len(set(cells)) > 1 or len(cells) < 2 for cells in values.values()) and bool(values[column])


def _like_label(value: str) -> bool:
    return value[0].isupper() and value.replace("_", "").isalpha()


def _separator(rows: list[Row], columns: list[int], request: Request) -> str:
    cells = [(line, cells[index]) for line, cells in rows for index in columns if index < len(cells)]
    for separator in [request.separator] if request.separator else "|;\n":
        if request.separator or any(separator in cell for _, cell in cells):
            return separator
    for line, cell in cells:
        if re.search(r"(?<![\d'′]),|,(?!\d)", cell):
            raise LexspanError(
                f'{request.place}, line {line}: "{cell}" may be one synonym or several. '
                'Pass --synonym-separator "," to split at commas, or --synonym-separator "|" to keep it whole.'
            )
    return "|"


def terms(rows: Iterator[Row], request: Request) -> list[Term]:
    """The terms of a table, with or without a header."""
    sample = list(islice(rows, SAMPLE_ROWS))
    top = _find_header(sample, request)
    line, header = (0, []) if top is None else sample[top]
    sample = [row for row in sample[0 if top is None else top + 1 :] if not _is_comment(row[1])]
    if not sample:
        return []
    single = _width(header) == 1 and [index for index, cell in enumerate(header) if cell.strip()]
    layout = _by_header(line, header, request) if header else _by_content(sample, request)
    return _read(chain(sample, rows), header, {"term": single} if single else layout, request)


def _read(rows: Iterable[Row], header: list[str], layout: Layout, request: Request) -> list[Term]:
    synonyms, names = layout.get("synonyms", []), layout.get("name", [])
    if synonyms:
        rows = list(rows)
        separator = _separator(rows, synonyms, request)
    # A role with no column reads the empty cell that each row gets at its end.
    term, label, concept = (layout.get(role, [-1])[0] for role in ("term", "label", "id"))
    width = max(len(header), max(chain(*layout.values())) + 1)
    padding, simple = [""] * (width + 1), not (synonyms or names or concept >= 0)
    preferred: dict[str, str] = {}
    found = []
    for line, cells in rows:
        if cells == header or ("#" in cells[0] and _is_comment(cells)):
            continue
        if len(cells) > width and header and "".join(cells[width:]).strip():
            raise LexspanError(
                f"{request.place}, line {line}: there are more cells than headers. "
                "Put quotation marks around a name that holds the delimiter."
            )
        cells += padding
        text, own = cells[term].strip(), request.label or cells[label].strip()
        if simple:
            if text:
                found.append(
                    tuple.__new__(Term, (text, own or request.label_of(text, own, line), None, None))
                )
            continue
        given = [cells[index].strip() for index in names if cells[index].strip()]
        texts = [text] if text else list({name.casefold(): name for name in reversed(given)}.values())[::-1]
        for index in synonyms:
            texts += map(str.strip, cells[index].replace("\n", separator).split(separator))
        if texts := [text for text in dict.fromkeys(texts) if text]:
            own, code, name = (
                request.label_of(texts[0], own, line),
                cells[concept].strip(),
                (given or texts)[0],
            )
            name = preferred.setdefault(code, name) if code else name
            found += [tuple.__new__(Term, (text, own, code or None, name)) for text in texts]
    return found
