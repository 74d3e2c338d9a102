"""CoNLL: a token a line with its tag last, a blank line after a sentence, and -DOCSTART- between documents.

Tokens alone lose the text's spacing, so the writer puts it in a middle column, which other tools pass over.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple
from urllib.parse import quote, unquote

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats.annotations import fitting
from lexspan.formats.annotations import tags as tagged
from lexspan.formats.source import Source

DOCSTART = "-DOCSTART-"
OWN_START = re.compile(r"Id=(\S*)\|(\S+)")
NAMED_GAPS = {" ": "_", "": "SpaceAfter=No"}


class Row(NamedTuple):
    token: str
    middle: str
    tag: str
    place: str


def read(source: Source) -> Iterator[Document]:
    sample = [line.split("\t" if "\t" in line else " ")[0] for line in source.head.split("\n")[:-1]]
    characters = tagged.by_character([token for token in sample if token != DOCSTART])
    start, grouped = None, DOCSTART in source.head
    sentences: list[list[Row]] = []
    for sentence in _sentences(source):
        if sentence[0].token == DOCSTART:
            yield from _document(source, start, sentences, characters)
            start, sentences = sentence[0], []
        elif start or grouped:
            sentences.append(sentence)
        else:
            yield from _document(source, None, [sentence], characters)
    yield from _document(source, start, sentences, characters)


def _sentences(source: Source) -> Iterator[list[Row]]:
    """The rows of each sentence. A -DOCSTART- comes alone."""
    for blank, lines in groupby(source.lines(), key=lambda pair: not pair[1].strip()):
        rows: list[Row] = []
        for place, line in () if blank else lines:
            cells = line.rstrip().split("\t") if "\t" in line.rstrip() else re.split(" +", line.strip(" \t"))
            row = Row(cells[0].strip(" ") or " ", "".join(cells[1:-1]), cells[-1].strip(), place)
            if row.token == DOCSTART:
                yield from filter(None, [rows, [row]])
                rows = []
            elif not rows and line.startswith("# ") and not re.fullmatch(r"O|[BIESLU]-\S+", row.tag):
                continue  # a comment
            elif len(cells) > 1 and row.tag[:1].isalpha():
                rows.append(row)
            else:
                if source.annotations:
                    source.report(f"{place}: the last column is not a tag, such as O or B-Drug. Correct it.")
                rows.append(row._replace(tag="O"))
        if rows:
            yield rows


def _document(
    source: Source, start: Row | None, sentences: list[list[Row]], characters: bool
) -> Iterator[Document]:
    own = start and OWN_START.fullmatch(start.middle)
    if not sentences and not own:
        return
    pieces = [_gap(own[2]) if own else ""]  # gaps and tokens take turns
    for rows in sentences:
        gaps = [_gap(row.middle) for row in rows] if own else tagged.gaps([r.token for r in rows], characters)
        if not own and rows is not sentences[-1]:
            gaps[-1] = "\n"
        pieces += [piece for row, gap in zip(rows, gaps, strict=True) for piece in (row.token, gap)]
    id = unquote(own[1], errors="surrogatepass") if own else None
    document = source.document("".join(pieces), id, (start or sentences[0][0]).place)
    edges, done = list(accumulate(map(len, pieces))), 0
    for rows in sentences:
        for first, last, label in tagged.chunks([row.tag for row in rows]):
            source.annotate(document, edges[2 * (done + first)], edges[2 * (done + last) + 1], label)
        done += len(rows)
    yield document


def _gap(column: str) -> str:
    return {"_": " ", "SpaceAfter=No": ""}.get(column, unquote(column.removeprefix("SpacesAfter=")))


def _column(gap: str) -> str:
    return NAMED_GAPS.get(gap) or f"SpacesAfter={quote(gap)}"


def encode(documents: Iterable[Document], report: Report, scheme: str) -> Iterator[bytes]:
    from lexspan.text.words import sentences

    for document in documents:
        text, tokens = fitting.holdable(document, report, "CoNLL"), tagged.tokenize(document)
        tokens = [(start, end) for start, end in tokens if not text[start:end].isspace()]
        starts = [start for start, _ in tokens] + [len(text)]
        tags, breaks = ["O"] * len(tokens), {bisect_left(starts, start) for start, _ in sentences(text)}
        for e in fitting.flat(document, report, "CoNLL"):
            first, stop = bisect_left(starts, e.start), bisect_left(starts, e.end)
            if first == stop or (tokens[first][0], tokens[stop - 1][1]) != (e.start, e.end):
                report(f"{document.place}: CoNLL leaves out the white space that bounds {e.start}-{e.end}.")
            if first < stop:
                tags[first:stop] = _tags(
                    fitting.cell(e.label), stop - first, tags[first - 1] if first else "O", scheme
                )
                breaks.difference_update(range(first + 1, stop))
        id = quote(str(document.id), errors="surrogatepass")
        lines = [f"{DOCSTART}\tId={id}|{_column(text[: starts[0]])}\tO"]
        for index, (start, end) in enumerate(tokens):
            if index in breaks or not index:
                lines.append("")
            lines.append(f"{text[start:end]}\t{_column(text[end : starts[index + 1]])}\t{tags[index]}")
        yield ("\n".join(lines) + "\n\n").encode()


def _tags(label: str, length: int, before: str, scheme: str) -> list[str]:
    prefixes = "B" + "I" * (length - 1)
    if scheme == "bioes":
        prefixes = "S" if length == 1 else prefixes[:-1] + "E"
    elif scheme == "iob1" and before[2:] != label:
        prefixes = "I" * length
    return [f"{prefix}-{label}" for prefix in prefixes]
