"""Reading a language's file of cues."""

import re
import tomllib
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from lexspan.errors import LexspanError
from lexspan.tagging.enrichers.context import scopes
from lexspan.tagging.enrichers.context.scopes import Kind
from lexspan.tagging.segmentation import JOINER_KEY, SHARED_KEYS, keys_of
from lexspan.text.words import Words

MOST_PHRASES = 20_000
MOST_WORDS = 5_000

_CUE_ROLES = {"negated": scopes.NEGATION, "uncertain": scopes.DOUBT, "other_person": scopes.PERSON}
_WORD_ROLES = {
    "plain": scopes.WORD,
    "filler": scopes.FILLER,
    "definite": scopes.DEFINITE,
    "of": scopes.OF,
    "have": scopes.HAVE,
    "observe": scopes.OBSERVE,
    "with": scopes.WITH,
    "preposition": scopes.PREPOSITION,
    "outcome": scopes.OUTCOME,
    "unable": scopes.UNABLE,
    "cancel": scopes.CANCEL,
    "stop": scopes.STOP,
    "and": scopes.AND,
    "or": scopes.OR,
}
_PUNCTUATION = {
    scopes.NOTHING: ['"', "*", "«", "»"],
    scopes.STOP: [".", ";", "!", "+", "•", "|", "¿", "¡", "。"],
    scopes.COMMA: [",", "、"],
    scopes.AND: ["&"],
    scopes.OR: ["/"],
    scopes.COLON: [":", "?", "=", "—"],
    scopes.OPEN: ["(", "["],
    scopes.CLOSE: [")", "]"],
}
_CHOICE = re.compile(r"\{([^{}]*)\}")
_OUTER_BAR = re.compile(r"\|(?![^{]*\})")


class Cue(NamedTuple):
    flag: str
    kind: Kind


class Entry(NamedTuple):
    """What a phrase is to the rules: a role in the scopes of others, and perhaps a cue itself."""

    role: str
    cues: tuple[Cue, ...] = ()
    longest_word: int = 0
    """Of a cue: the key by which a text is tested for it."""


Phrase = tuple[int, ...]
"""The keys of its words."""


def built_in() -> dict[str, Path]:
    """The files that come with lexspan, by language."""
    return {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}


def read_entries(source: str, place: str) -> dict[Phrase, Entry]:
    """The phrases in a file's text, over those of the language that it `extends`."""
    try:
        tables = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise LexspanError(
            f"{place}: this is not TOML ({error}). See docs/context.md for the form."
        ) from error
    entries = _base(tables.pop("extends", None), place) | _own_entries(tables, place)
    if not any(entry.cues for entry in entries.values()):
        raise LexspanError(f'{place}: it has no cue. Add one, such as before = ["no"] under [negated].')
    if len({key for phrase in entries for key in phrase}) > MOST_WORDS:
        raise LexspanError(f"{place}: more than {MOST_WORDS:,} different words is past the limit.")
    return entries


def _base(language: object, place: str) -> dict[Phrase, Entry]:
    if language is None:
        marks = [(mark, role) for role, marks in _PUNCTUATION.items() for mark in marks]
        phrases = _phrases([mark for mark, _ in marks])
        entries = {phrase: Entry(role) for (phrase, _), (_, role) in zip(phrases, marks, strict=True)}
        return entries | {(JOINER_KEY,): Entry(scopes.NOTHING)}
    if not isinstance(language, str) or language not in built_in():
        raise LexspanError(f"{place}: it extends {language!r}. Choose one of {', '.join(built_in())}.")
    return read_entries(built_in()[language].read_text(encoding="utf-8"), language)


def _own_entries(tables: dict[str, Any], place: str) -> dict[Phrase, Entry]:
    """A phrase may be several cues. Its role is the one under [words], or else its first flag's."""
    entries: dict[Phrase, Entry] = {}
    room = MOST_PHRASES
    for table, key, patterns in _lists(tables, place):
        texts = list(islice((text for pattern in patterns for text in _expanded(pattern)), room + 1))
        if (room := room - len(texts)) < 0:
            raise LexspanError(f"{place}: more than {MOST_PHRASES:,} phrases is past the limit.")
        for phrase, lengths in _phrases(texts):
            known = entries.get(phrase, Entry(scopes.WORD))
            if table == "words":
                entries[phrase] = known._replace(role=_WORD_ROLES[key])
                continue
            words = [
                (size, word) for size, word in zip(lengths, phrase, strict=True) if word not in SHARED_KEYS
            ]
            if not words:
                raise LexspanError(
                    f"{place}: a cue in [{table}] has only dashes, stops or numerals. Add a word."
                )
            role = (
                _CUE_ROLES[table] if known.role == scopes.WORD and key not in scopes.BACKWARD else known.role
            )
            entries[phrase] = Entry(role, (*known.cues, Cue(table, Kind(key))), max(words)[1])
    return entries


def _lists(tables: dict[str, Any], place: str) -> Iterator[tuple[str, str, list[str]]]:
    """Table, key and patterns of each list, checked."""
    allowed = {**dict.fromkeys(_CUE_ROLES, tuple(kind.value for kind in Kind)), "words": tuple(_WORD_ROLES)}
    for table, lists in tables.items():
        if table not in allowed or not isinstance(lists, dict):
            raise LexspanError(f"{place}: {table!r} is not a known table. They are {', '.join(allowed)}.")
        for key, patterns in lists.items():
            if key not in allowed[table]:
                raise LexspanError(
                    f"{place}: [{table}] has no {key!r}. It takes {', '.join(allowed[table])}."
                )
            if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
                raise LexspanError(
                    f'{place}: {key} in [{table}] must be a list of phrases, as in ["a", "b"].'
                )
            for pattern in patterns:
                if not set("{}").isdisjoint(_CHOICE.sub("", pattern)):
                    raise LexspanError(
                        f"{place}: the braces in {pattern!r} must come in pairs, and not nest."
                    )
            yield table, key, patterns


def _expanded(pattern: str) -> Iterator[str]:
    """The phrases that a pattern stands for: "{no|without} sign{s|}" is four, and "a|b" is two."""
    for alternative in _OUTER_BAR.split(pattern):
        yield from map("".join, product(*(part.split("|") for part in _CHOICE.split(alternative))))


def _with_joiners(text: str) -> str:
    """The hyphen of "-free" joins it to a word, as an apostrophe does. Beside a space it would be a dash."""
    return re.sub("^-|-$", "'", text) if "-" in text else text


def _phrases(texts: list[str]) -> list[tuple[Phrase, list[int]]]:
    """Each text that is not blank, with the lengths of its words."""
    words = Words(" ".join(map(_with_joiners, texts)))
    keys, lengths = keys_of(words).tolist(), (words.ends - words.starts).tolist()
    edges = words.starts.searchsorted([0, *accumulate(len(text) + 1 for text in texts)]).tolist()
    return [(tuple(keys[first:end]), lengths[first:end]) for first, end in pairwise(edges) if first < end]
