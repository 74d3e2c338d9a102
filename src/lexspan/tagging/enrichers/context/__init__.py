"""Flags for mentions that are negated, uncertain, or about another person.

`cues` reads a language's file, `lexicon` finds its phrases, and `scopes` says how far each cue reaches. The
search is done in arrays, and only a cue that has a mention near it costs any Python.
"""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lexspan.documents import FLAGS, Entity
from lexspan.errors import LexspanError
from lexspan.files import StrPath
from lexspan.formats.decoding import read_text
from lexspan.tagging.batch import Batch
from lexspan.tagging.enrichers.context import scopes
from lexspan.tagging.enrichers.context.cues import built_in, read_entries
from lexspan.tagging.enrichers.context.lexicon import Lexicon
from lexspan.tagging.segmentation import Segmentation
from lexspan.text.words import Ints

OFF = "none"

_MENTION, _NOTHING, _STOP, _COLON = map(ord, (scopes.MENTION, scopes.NOTHING, scopes.STOP, scopes.COLON))


class Context:
    """The enricher. It holds its file's text, so a copy in another process needs no file."""

    def __init__(self, source: str, place: str) -> None:
        self.source, self._place = source, place
        self._lexicon = _lexicon(source, place)

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, (self.source, self._place)

    @classmethod
    def chosen(cls, choice: "ContextChoice", language: str) -> "Context | None":
        """The cues of a file, of a language, or none for `OFF`. Without a choice, those of `language`."""
        if isinstance(choice, Context):
            return choice
        if choice == OFF or (choice is None and language not in built_in()):
            return None
        if file := built_in().get(language if choice is None else str(choice)):
            return cls(file.read_text(encoding="utf-8"), file.name)
        if not Path(str(choice)).exists():
            raise LexspanError(
                f"The context {str(choice)!r} is no file and no built-in language. "
                f"Give a file of cues, {', '.join(built_in())} or {OFF}."
            )
        return cls(read_text(str(choice)), str(choice))

    def __call__(self, batch: Batch) -> None:
        assert batch.segmenter, "the batch must be segmented"
        lexicon, by_text = self._lexicon, [draft.entities for draft in batch.drafts]
        entities = list(chain.from_iterable(by_text))
        if not entities or not batch.segmenter.may_hold(lexicon.marks):
            return
        words = batch.segmenter.result
        heads, inner = _mention_words(*words.spans(by_text))
        numbers = lexicon.numbers(words.keys)
        numbers[heads] = numbers[inner] = 0  # a word of a mention is no cue
        opens = _openings(lexicon, words, numbers, heads)
        nodes = lexicon.nodes(numbers, opens)
        roles = lexicon.roles.take(nodes)
        roles[inner], roles[heads] = _NOTHING, _MENTION
        reached = _reached(lexicon, nodes, roles, opens, heads)
        reached["uncertain"] -= reached["negated"]  # "no suspicion of pneumonia"
        _set_flags(entities, heads.tolist(), reached)


ContextChoice = StrPath | Context | None


@lru_cache(8)
def _lexicon(source: str, place: str) -> Lexicon:
    return Lexicon(read_entries(source, place))


def _mention_words(first: Ints, end: Ints) -> tuple[Ints, Ints]:
    """For each mention, the first word of the outermost one that holds it. Then all the later words."""
    outermost = np.ones(len(first), bool)
    outermost[1:] = first[1:] >= np.maximum.accumulate(end)[:-1]
    later = end - first - 1
    inner = (end - later.cumsum()).repeat(later) + np.arange(later.sum())
    return np.maximum.accumulate(first * outermost), inner


def _openings(lexicon: Lexicon, words: Segmentation, numbers: Ints, heads: Ints) -> np.ndarray:
    """Whether each word opens a text or a line that no phrase or scope may run into."""
    is_head = np.zeros(len(numbers), bool)
    is_head[heads] = True
    opens = words.openings(lexicon.marks_cue(numbers), is_head)
    after_colon = lexicon.roles.take(numbers.take(words.line_starts - 1)) == _COLON
    opens[words.line_starts[after_colon]] = False  # a heading or a question goes on in the line below it
    return opens


def _set_flags(entities: list[Entity], heads: list[int], reached: dict[str, set[int]]) -> None:
    """Nested mentions share a head, and so its flags."""
    for flag, flagged in reached.items():
        for head in flagged:
            for entity in entities[bisect_left(heads, head) : bisect_right(heads, head)]:
                setattr(entity, flag, True)


def _reached(
    lexicon: Lexicon, nodes: Ints, roles: np.ndarray, opens: np.ndarray, heads: Ints
) -> dict[str, set[int]]:
    """For each flag, the first words of the mentions that its cues reach."""
    cues = np.flatnonzero(lexicon.is_cue.take(nodes))
    is_edge = opens.copy()
    is_edge[:-1] |= roles == _STOP
    edges = np.flatnonzero(is_edge)  # of clauses; the first word and the end are among them
    clause = edges.searchsorted(cues, "right")
    first = np.maximum(edges.take(clause - 1), cues - scopes.FURTHEST_BEHIND)
    end = np.minimum(edges.take(clause), cues + scopes.FURTHEST_AHEAD)
    cue_nodes = nodes.take(cues)
    places = np.array([first, cues, end, cue_nodes])
    to_first, to_cue, to_end = heads.searchsorted(places[:3])  # how many mentions lie before each
    near = lexicon.looks_ahead.take(cue_nodes) & (to_end > to_cue)
    near |= lexicon.looks_behind.take(cue_nodes) & (to_cue > to_first)
    found: dict[str, set[int]] = {flag: set() for flag in FLAGS}
    text = roles.tobytes().decode("ascii")
    for first_word, at, end_word, node in places.T[near].tolist():
        before, after = text[first_word:at], text[at + 1 : end_word]
        for flag, kind in lexicon.entries[node].cues:
            reach = scopes.behind if kind in scopes.BACKWARD else scopes.ahead
            for distance in reach(kind, before, after):
                found[flag].add(at + distance)
    return found
