"""Between mentions and tokens with tags."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from lexspan.documents import Document

TAG = re.compile(r"(?:([BIESLUM])(?:[-_]|$))?(.*)")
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
        prefix, label = TAG.findall(tag)[0]
        label = None if tag == "O" else label or "Entity"
        if current and (label != current or prefix in ("B", "S", "U")):
            yield first, index - 1, current
            current = None
        if label and not current:
            first, current = index, label
        if current and prefix in ("E", "S", "L", "U"):
            yield first, index, current
            current = None


def tokenize(document: Document) -> list[tuple[int, int]]:
    """Tokens that hold all but white space, cut wherever a mention starts or ends."""
    from lexspan.text.words import words

    text = document.text
    cuts = {edge for word in words(text) for edge in word}
    cuts.update(edge for run in re.finditer(r"\s+", text) for edge in run.span())
    cuts.update(edge for e in document.entities for edge in (e.start, e.end))
    return [(a, b) for a, b in pairwise(sorted(cuts | {0, len(text)})) if not text[a:b].isspace()]


def with_spaces(document: Document) -> list[tuple[int, int, bool]]:
    """Tokens as spaCy has them: each may own one space after it, and other white space is a token too."""
    starts, ends = {e.start for e in document.entities}, {e.end for e in document.entities}
    cuts = starts.union(ends, *tokenize(document), (0, len(document.text)))
    tokens: list[tuple[int, int, bool]] = []
    for start, end in pairwise(sorted(cuts)):
        bounds_mention = start in starts or start + 1 in ends
        if document.text[start] == " " and tokens and not tokens[-1][2] and not bounds_mention:
            tokens[-1] = (*tokens[-1][:2], True)
            start += 1
        if start < end:
            tokens.append((start, end, False))
    return tokens
