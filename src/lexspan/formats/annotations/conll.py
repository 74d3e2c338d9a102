"""CoNLL: a token a line with its tag, a blank line after a sentence, and -DOCSTART- between documents.

Tokens alone lose the text's spacing and a mention's flags, so the writer puts them in a middle column, which
other tools pass over. It has the form of CoNLL-U's last column: `SpaceAfter=No|negated=Yes`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report
from lexspan.formats.annotations import details, fitting, tags
from lexspan.formats.annotations.conll_columns import (
    DOCSTART,
    TAG,
    UNIVERSAL_WIDTH,
    WORD_NUMBER,
    Cells,
    Columns,
    cells_of,
    columns_of,
    sample_of,
)
from lexspan.formats.source import Source

MOST_TOKENS = 2_000_000
"""In a document. They reach the limit on its characters at about this many, and take far more memory."""
OWN_START = re.compile(rf"{DOCSTART}\s+Id=(?P<id>\S*)\|(?P<spacing>\S+)")
"""The writer's, with the document's id and the white space that its text starts with."""
COMMENT = re.compile(r"#\s*(?P<key>text|sent_id|newdoc)(?: id)?\s*(?:=\s?(?P<value>.*))?")
UNIVERSAL_TAG = re.compile(r"(?i)(?:^|\|)(?:ner?|name|ner_?tag)=([^|]+)")
NO_TAG = ("_", "-", "*")
NAMED_GAPS = {" ": "_", "": "SpaceAfter=No"}
COMMON_LINES = 20_000
"""Most lines have come before, as most words have, so this many are remembered once they are parsed."""


class Token(NamedTuple):
    text: str
    tags: tuple[str, ...]
    """One for each column of tags."""
    notes: str
    """The middle column, or CoNLL-U's last."""
    number: str
    """Its number in the sentence, in a file that has them."""
    is_sound: bool
    """False if it has something else in a tag's place."""


@dataclass
class Sentence:
    place: str
    tokens: list[Token] = field(default_factory=list)
    comments: dict[str, str | None] = field(default_factory=dict)
    start: str | None = None
    """The -DOCSTART- line before it. Such a line may stand alone, in a sentence with no tokens."""

    @property
    def opens_document(self) -> bool:
        return self.start is not None or "newdoc" in self.comments


def read(source: Source) -> Iterator[Document]:
    sample = sample_of(source.head)
    columns = Columns() if OWN_START.search(source.head) else columns_of(sample)
    if source.annotations and columns.others:
        source.say(f"{source}: several columns hold tags, and the last is read. Cut it off to read another.")
    if source.annotations and not columns.tags and not UNIVERSAL_TAG.search(source.head.replace("\t", "|")):
        source.say(
            f"{source}: its first sentences have no tags of names, such as NER=B-PER in the last column."
        )
    characters = tags.by_character([_cell(cells, columns.token) for cells in sample])
    grouped = DOCSTART in source.head
    group: list[Sentence] = []
    token_count = 0
    for sentence in _sentences(source, columns):
        grouped = grouped or sentence.opens_document
        if group and (sentence.opens_document or not grouped):
            yield from _document(group, source, columns, characters)
            group, token_count = [], 0
        group.append(sentence)
        token_count += len(sentence.tokens)
        _check_size(token_count, group[0].place)
    if group:
        yield from _document(group, source, columns, characters)


def _sentences(source: Source, columns: Columns) -> Iterator[Sentence]:
    token_of = lru_cache(COMMON_LINES)(partial(_token, columns))
    for is_blank, lines in groupby(source.lines(), key=lambda placed: not placed[1].strip()):
        if is_blank:
            continue
        sentence, parts_left = None, 0
        for place, line in lines:
            if DOCSTART in line and cells_of(line)[0] == DOCSTART:
                if sentence:
                    yield sentence
                sentence = Sentence(place, start=line)
                continue
            sentence = sentence or Sentence(place)
            if not sentence.tokens and _is_comment(line, columns):
                if comment := COMMENT.fullmatch(line.rstrip()):
                    sentence.comments[comment["key"]] = comment["value"]
                continue
            token = token_of(line)
            if not token.is_sound and source.annotations:
                column = "the last column" if columns.tags == Columns().tags else "the tag's column"
                source.report(f"{place}: {column} is not a tag, such as O or B-Drug. Correct it.")
            if parts_left:
                parts_left -= 1
                sentence.tokens[-1] = _with_tags_of_part(sentence.tokens[-1], token)
            elif "." not in token.number:
                sentence.tokens.append(token)
                _check_size(len(sentence.tokens), sentence.place)
                if "-" in token.number:
                    first, last = map(int, token.number.split("-"))
                    parts_left = max(last - first + 1, 0)
        if sentence:
            yield sentence


def _with_tags_of_part(whole: Token, part: Token) -> Token:
    """The text has "del", which takes the tags of "de" and "el"."""
    pairs = zip(whole.tags, part.tags, strict=True)
    return whole._replace(tags=tuple(its if own == "O" else own for own, its in pairs))


def _check_size(token_count: int, place: str) -> None:
    if token_count > MOST_TOKENS:
        raise LexspanError(
            f"{place}: more than {MOST_TOKENS:,} tokens in one document is past the limit. Split it with "
            f"blank lines, or with {DOCSTART} lines if it has those."
        )


def _cell(cells: Cells, index: int) -> str:
    return cells[index].strip(" ") if index < len(cells) else ""


def _is_comment(line: str, columns: Columns) -> bool:
    if not line.startswith("#"):
        return False
    return columns.numbered or (line[1:2] in ("", " ") and not TAG.fullmatch(cells_of(line)[-1].strip()))


def _token(columns: Columns, line: str) -> Token:
    cells = cells_of(line)
    notes = _cell(cells, UNIVERSAL_WIDTH - 1) if columns.universal else "".join(cells[1:-1])
    found = [_cell(cells, at).strip() for at in columns.tags]
    if not columns.tags:
        found = UNIVERSAL_TAG.findall(notes)[:1] or ["O"]
    if columns.numbered:
        found = ["O" if tag in NO_TAG else tag for tag in found]
    is_sound = len(cells) > 1 and all(tag[:1].isalpha() for tag in found)
    if not is_sound:
        found = ["O"] * len(found)
    number = cells[0] if columns.numbered and WORD_NUMBER.fullmatch(cells[0]) else ""
    return Token(_cell(cells, columns.token) or " ", tuple(found), notes, number, is_sound)


def _document(
    group: list[Sentence], source: Source, columns: Columns, characters: bool
) -> Iterator[Document]:
    """The sentences as a document, unless they are only a -DOCSTART- or comments."""
    opening = group[0]
    own = OWN_START.match(opening.start or "")
    sentences = [sentence for sentence in group if sentence.tokens]
    if not sentences and not own:
        return
    pieces = [_gap(own["spacing"]) if own else ""]  # gaps and tokens take turns
    for sentence in sentences:
        if own:
            gaps = [_gap(token.notes) for token in sentence.tokens]
        else:
            gaps = [*_inner_gaps(sentence, columns, characters), "" if sentence is sentences[-1] else "\n"]
        for token, gap in zip(sentence.tokens, gaps, strict=True):
            pieces += (token.text, gap)
    id = opening.comments.get("newdoc" if opening.opens_document else "sent_id")
    if own:
        id = unquote(own["id"], errors="surrogatepass")
    document = source.document("".join(pieces), id, opening.place)
    edges = list(accumulate(map(len, pieces)))
    starts, ends, done = edges[::2], edges[1::2], 0
    for sentence in sentences:
        layers = zip(*(token.tags for token in sentence.tokens), strict=True)
        for first, last, label in sorted({chunk for layer in layers for chunk in tags.chunks(layer)}):
            flags = details.flags_among(re.findall(r"(\w+)=Yes", sentence.tokens[first].notes))
            source.annotate(document, starts[done + first], ends[done + last], label, **flags)
        done += len(sentence.tokens)
    yield document


def _inner_gaps(sentence: Sentence, columns: Columns, characters: bool) -> list[str]:
    """What stands between a sentence's tokens: as its comment has it, or its last column, or its script."""
    words, written = [token.text for token in sentence.tokens], sentence.comments.get("text") or ""
    if "".join(written.split()) == "".join(words):
        with suppress(ValueError):  # the comment has a space within a token
            spans = tags.located(words, written)
            return [written[end:start] for (_, end), (start, _) in pairwise(spans)]
    if columns.universal:
        return ["" if NAMED_GAPS[""] in token.notes else " " for token in sentence.tokens[:-1]]
    return tags.gaps(words, characters)[:-1]


@lru_cache(COMMON_LINES)
def _gap(notes: str) -> str:
    spacing = notes.partition("|")[0]
    named = {name: gap for gap, name in NAMED_GAPS.items()}
    return named.get(spacing, unquote(spacing.removeprefix("SpacesAfter=")))


def _spacing(gap: str) -> str:
    return NAMED_GAPS.get(gap) or f"SpacesAfter={quote(gap)}"


def encode(documents: Iterable[Document], report: Report, scheme: str) -> Iterator[bytes]:
    for document in documents:
        yield ("\n".join(_lines(document, report, scheme)) + "\n\n").encode()


def _lines(document: Document, report: Report, scheme: str) -> Iterator[str]:
    from lexspan.text.segments import sentences

    text = fitting.holdable(document, report, "CoNLL")
    tokens = [(start, end) for start, end in tags.tokenize(document) if not text[start:end].isspace()]
    starts = [start for start, _ in tokens] + [len(text)]
    token_tags, flags = ["O"] * len(tokens), [""] * len(tokens)
    sentence_starts = {0} | {bisect_left(starts, start) for start, _ in sentences(text)}
    for e in fitting.flat(document, report, "CoNLL"):
        first, stop = bisect_left(starts, e.start), bisect_left(starts, e.end)
        if first == stop or (tokens[first][0], tokens[stop - 1][1]) != (e.start, e.end):
            report(f"{document.place}: CoNLL leaves out the white space that bounds {e.start}-{e.end}.")
        if first < stop:
            before = token_tags[first - 1] if first else "O"
            token_tags[first:stop] = tags.in_scheme(scheme, fitting.cell(e.label), stop - first, before)
            flags[first] = "".join(f"|{flag}=Yes" for flag in details.flags_of(e))
            sentence_starts.difference_update(range(first + 1, stop))
    id = quote(str(document.id), errors="surrogatepass")
    yield f"{DOCSTART}\tId={id}|{_spacing(text[: starts[0]])}\tO"
    for index, (start, end) in enumerate(tokens):
        if index in sentence_starts:
            yield ""
        notes = _spacing(text[end : starts[index + 1]]) + flags[index]
        yield f"{text[start:end]}\t{notes}\t{token_tags[index]}"
