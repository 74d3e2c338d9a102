"""Between mentions and tokens with tags."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from lexspan.documents import Document

PREFIXED = re.compile(r"(?P<position>[BIESLUM])(?:[-_](?P<label>.*))?")
SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<position>[BI])")
OPENING, CLOSING = ("B", "S", "U"), ("E", "S", "L", "U")
NO_LABEL = "Entity"
"""The label of a mention that its file gives none."""
REMEMBERED_TAGS = 1000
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


@lru_cache(REMEMBERED_TAGS)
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
    import numpy as np

    from lexspan.text.words import Words

    words = Words(document.text)
    is_space = np.strings.isspace(words.codes.astype(np.uint32).view("U1"))  # one more than the text has
    is_cut = np.diff(is_space, prepend=True)
    is_cut[words.starts] = is_cut[words.ends] = True
    is_cut[[edge for e in document.entities for edge in (e.start, e.end)]] = True
    cuts = is_cut.nonzero()[0]
    is_token = ~is_space[cuts[:-1]]
    return list(zip(cuts[:-1][is_token].tolist(), cuts[1:][is_token].tolist(), strict=True))


SpacedToken = tuple[int, int, bool]
"""A token's start and end, and whether it owns the space after it."""


def with_spaces(document: Document) -> list[SpacedToken]:
    """Tokens as spaCy has them: each may own one space after it, and other white space is a token too."""
    starts, ends = {e.start for e in document.entities}, {e.end for e in document.entities}
    cuts = starts.union(ends, *tokenize(document), (0, len(document.text)))
    tokens: list[SpacedToken] = []
    for start, end in pairwise(sorted(cuts)):
        if document.text[start] == " " and tokens:
            last_start, last_end, has_space = tokens[-1]
            bounds_mention = start in starts or start + 1 in ends
            if not has_space and not bounds_mention:
                tokens[-1] = (last_start, last_end, True)
                start += 1
        if start < end:
            tokens.append((start, end, False))
    return tokens
