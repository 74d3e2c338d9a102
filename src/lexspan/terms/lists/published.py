"""Reading the vocabularies whose layouts `vocabularies` lists."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from lexspan.formats import decoding
from lexspan.terms.lists.header import header_key
from lexspan.terms.lists.languages import in_one_language
from lexspan.terms.lists.request import Request
from lexspan.terms.lists.vocabularies import VOCABULARIES, Vocabulary
from lexspan.terms.term import Term

Cells = Sequence[str]
NO_NAME = {"", "-", "n/a"}
SAMPLE_LINES, FEW_LINES = 200, 5
LINE_END = " \r\n"
MAY_BE_CODES = "Each line is one name; if it begins with an id, put a tab after that"


def by_header(header: list[str]) -> Vocabulary | None:
    """The vocabulary that has this header."""
    keys = set(map(header_key, header))
    for vocabulary in VOCABULARIES:
        needed = {*vocabulary.header, vocabulary.id} - {""}
        if not vocabulary.line and needed <= keys and keys.intersection(vocabulary.names):
            return vocabulary
    return None


def by_lines(head: str, request: Request) -> Vocabulary | None:
    """The vocabulary with no header whose lines these are. Columns that the user numbers come first."""
    if any(column.isdecimal() for column in request.columns.values()):
        return None
    lines = [line.rstrip(LINE_END) for line in decoding.split_lines([head]) if line.strip()]
    if len(lines) > FEW_LINES:
        lines.pop()  # the head may end inside it
    for vocabulary in VOCABULARIES:
        if (
            vocabulary.line
            and lines
            and all(re.fullmatch(vocabulary.line, line) for line in lines[:SAMPLE_LINES])
        ):
            if re.search(vocabulary.sign, head, re.M):
                return vocabulary
            if MAY_BE_CODES not in request.account.notes:
                request.account.notes.append(MAY_BE_CODES)
            break
    return None


def line_terms(vocabulary: Vocabulary, lines: Iterable[str], request: Request) -> list[Term]:
    pattern = re.compile(vocabulary.line)

    def rows() -> Iterator[Cells]:
        for number, line in enumerate(lines, 1):
            if problem := decoding.bad_byte(line):
                request.report(f"{request.at(number)}: {problem}")
            elif fitted := pattern.fullmatch(line.rstrip(LINE_END)):
                yield fitted.groups()
            elif line.strip():
                request.report(
                    f"{request.at(number)}: does not fit the layout of {vocabulary.title}. Correct it."
                )

    return vocabulary_terms(vocabulary, list(pattern.groupindex), rows(), request)


def vocabulary_terms(
    vocabulary: Vocabulary,
    header: list[str],
    rows: Iterable[Cells],
    request: Request,
    label: int | None = None,
) -> list[Term]:
    """The current names in one language, each once. `label` is the column of labels, if there is one."""
    places = {header_key(title): at for at, title in reversed(list(enumerate(header)))}
    columns = [(places[key], vocabulary.separators.get(key)) for key in vocabulary.names if key in places]
    titles = ", ".join(f'"{header[at]}"' for at, _ in columns)
    ids = f', with ids from "{header[places[vocabulary.id]]}"' if vocabulary.id else ""
    request.account.origin = f"from {titles}{ids} ({vocabulary.title})"

    id_at, language_at = places.get(vocabulary.id), places.get(vocabulary.language)
    is_preferred = _test(vocabulary.preferred, places)

    def concepts() -> Iterator[tuple[str, _Names]]:
        for cells in _current(vocabulary, rows, places, request):
            preferred = is_preferred(cells)
            if names := _names(cells, columns, vocabulary, preferred):
                own = request.label_of(names[0], "" if label is None else cells[label].strip())
                concept = None if id_at is None else cells[id_at].strip() or None
                yield "" if language_at is None else cells[language_at], (own, concept, preferred, names)

    return _terms(in_one_language(concepts(), request))


_Names = tuple[str, str | None, bool, tuple[str, ...]]
"""One row: its label, its id, whether it begins with the preferred name, and its names."""


def _terms(rows: list[_Names]) -> list[Term]:
    preferred_names = {concept: names[0] for _, concept, preferred, names in reversed(rows) if preferred}
    terms: dict[Term, None] = {}
    for label, concept, _, names in rows:
        name = preferred_names.setdefault(concept, names[0]) if concept else None
        for text in names:
            terms[Term(text, label, concept, name)] = None
    return list(terms)


def _names(
    cells: Cells, columns: list[tuple[int, str | None]], vocabulary: Vocabulary, preferred: bool
) -> tuple[str, ...]:
    names = []
    for at, separator in columns:
        # HGNC quotes the cells that hold several names, in a file that quotes nothing else.
        parts = re.split(separator, cells[at].strip('"')) if separator else [cells[at]]
        names += [name for part in parts if (name := part.strip()) not in NO_NAME]
    if vocabulary.noise and preferred:
        names = [re.sub(vocabulary.noise, "", name) or name for name in names]
    if vocabulary.qualifier:
        names += [re.sub(vocabulary.qualifier, "", name) for name in names[:1]]
    return tuple(names)


def _test(patterns: dict[str, str], places: dict[str, int]) -> Callable[[Cells], bool]:
    """Whether a row's cells fit their columns' patterns. A column that the file lacks is no obstacle."""
    checks = [
        (places[key], re.compile(pattern).fullmatch) for key, pattern in patterns.items() if key in places
    ]

    def fits(cells: Cells) -> bool:
        for at, fullmatch in checks:  # noqa: SIM110 (twice as fast as `all`)
            if not fullmatch(cells[at]):
                return False
        return True

    return fits


def _current(
    vocabulary: Vocabulary, rows: Iterable[Cells], places: dict[str, int], request: Request
) -> Iterator[Cells]:
    is_current = _test(vocabulary.current, places)
    retired = _retired_concepts(vocabulary, request)
    for cells in _latest(vocabulary, rows, places):
        if is_current(cells) and not (retired and cells[places[vocabulary.id]] in retired):
            yield cells
        else:
            request.account.left_out["inactive, suppressed or not names"] += 1


def _latest(vocabulary: Vocabulary, rows: Iterable[Cells], places: dict[str, int]) -> Iterable[Cells]:
    """The last version of each row."""
    if not vocabulary.versions or not places.keys() >= set(vocabulary.versions):
        return rows
    own_id, date = (places[key] for key in vocabulary.versions)
    latest: dict[str, Cells] = {}
    for cells in rows:
        if cells[date] >= latest.get(cells[own_id], cells)[date]:
            latest[cells[own_id]] = cells
    return latest.values()


def _retired_concepts(vocabulary: Vocabulary, request: Request) -> set[str]:
    """SNOMED CT keeps the descriptions of a retired concept active, so only its concept file tells."""
    retired: set[str] = set()
    if not vocabulary.concept_file:
        return retired
    files = sorted(Path(request.place).parent.glob(vocabulary.concept_file))
    if not files:
        request.account.notes.append(f"Put {vocabulary.concept_file} beside it to leave out retired concepts")
    for file in files:
        rows = (
            line.rstrip(LINE_END).split("\t") for line in decoding.split_lines(decoding.read_blocks(file))
        )
        places = {header_key(title): at for at, title in enumerate(next(rows, []))}
        is_current = _test(vocabulary.current, places)
        whole = (cells for cells in rows if len(cells) == len(places))
        retired |= {cells[0] for cells in _latest(vocabulary, whole, places) if not is_current(cells)}
    return retired
