"""Between mentions and tokens with tags."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lexspan.documents import Document

PREFIXED = re.compile(r"(?P<position>[BIESLUM])(?:[-_](?P<label>.*))?")
SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<position>[BI])")
OPENING, CLOSING = ("B", "S", "U"), ("E", "S", "L", "U")
NO_LABEL = "Entity"
"""The label of a mention that its file gives none."""
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uff9f\U00020000-\U0003ffff]"
)


def by_character(tokens: Sequence[str]) -> bool:
    """Whether text in a script without spaces is cut into characters, its digits and Latin letters too."""
    return all(len(token) <= 1 for token in tokens) and any(map(UNSPACED.match, tokens))


def gaps(tokens: Sequence[str], characters: bool) -> list[str]:
    """What follows each token of a sentence whose own spacing is lost."""
    joined = (characters or (UNSPACED.match(a[-1:]) and UNSPACED.match(b)) for a, b in pairwise(tokens))
    return ["" if join else " " for join in joined] + [""] * bool(tokens)


def chunks(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first token, last token and label of each mention. One rule reads IO, IOB, BIOES and BILOU."""
    first, current = 0, None
    for index, tag in enumerate([*tags, "O"]):
        position, label = _parts(tag)
        if current and (label != current or position in OPENING):
            yield first, index - 1, current
            current = None
        if label and not current:
            first, current = index, label
        if current and position in CLOSING:
            yield first, index, current
            current = None


def _parts(tag: str) -> tuple[str | None, str | None]:
    """A tag's position in its mention, such as B, and its label."""
    if found := PREFIXED.fullmatch(tag) or SUFFIXED.fullmatch(tag):
        return found["position"], found["label"] or NO_LABEL
    return None, None if tag == "O" else tag or NO_LABEL


def in_scheme(scheme: str, label: str, length: int, before: str) -> list[str]:
    """The tags of a mention of `length` tokens, which follows the tag `before`."""
    positions = "B" + "I" * (length - 1)
    if scheme == "bioes":
        positions = "S" if length == 1 else positions[:-1] + "E"
    elif scheme == "iob1" and _parts(before)[1] != label:
        positions = "I" * length
    return [f"{position}-{label}" for position in positions]


def located(tokens: Sequence[str], text: str) -> list[tuple[int, int]]:
    """Where each token lies in the text that it was cut from."""
    spans, end = [], 0
    for token in tokens:
        if (start := text.find(token, end)) < 0:
            raise ValueError(f"the token {token!r:.60} is not in the text. Correct it, or remove the text.")
        end = start + len(token)
        spans.append((start, end))
    return spans


def tokenize(document: Document) -> list[tuple[int, int]]:
    """Tokens that hold all but white space, cut wherever a mention starts or ends."""
    from lexspan.text.words import words

    text = document.text
    cuts = {edge for word in words(text) for edge in word}
    cuts.update(edge for run in re.finditer(r"\s+", text) for edge in run.span())
    cuts.update(edge for e in document.entities for edge in (e.start, e.end))
    return [(a, b) for a, b in pairwise(sorted(cuts | {0, len(text)})) if not text[a:b].isspace()]


class SpacedToken(NamedTuple):
    start: int
    end: int
    has_space: bool = False


def with_spaces(document: Document) -> list[SpacedToken]:
    """Tokens as spaCy has them: each may own one space after it, and other white space is a token too."""
    starts, ends = {e.start for e in document.entities}, {e.end for e in document.entities}
    cuts = starts.union(ends, *tokenize(document), (0, len(document.text)))
    tokens: list[SpacedToken] = []
    for start, end in pairwise(sorted(cuts)):
        bounds_mention = start in starts or start + 1 in ends
        if document.text[start] == " " and tokens and not tokens[-1].has_space and not bounds_mention:
            tokens[-1] = tokens[-1]._replace(has_space=True)
            start += 1
        if start < end:
            tokens.append(SpacedToken(start, end))
    return tokens
