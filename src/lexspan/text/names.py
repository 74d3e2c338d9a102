"""The parts of a name, and the one key for "the same name"."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from lexspan.text.folding import SEPARATORS, expand, fold, is_plain, normalize
from lexspan.text.inflection import inflection
from lexspan.text.lexicon import ENGLISH
from lexspan.text.words import LETTER, MARK, kind

_ACRONYM_LETTERS = 4
_FIVE_LETTERS = re.compile("[A-Za-z]{4}[A-Za-rt-z]")  # a quick sign that a name is no acronym
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
ROMAN_NUMERALS = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: str(number) for number in range(1, 40)}
_AND = {
    **{"af": "en", "bg": "и", "ca": "i", "cs": "a", "da": "og", "de": "und", "el": "και", "es": "y"},
    **{"et": "ja", "fi": "ja", "fr": "et", "hr": "i", "hu": "es", "id": "dan", "it": "e", "nb": "og"},
    **{"nl": "en", "nn": "og", "no": "og", "pl": "i", "pt": "e", "ro": "si", "ru": "и", "sk": "a"},
    **{"sv": "och", "tr": "ve", "uk": "та"},
}


class Part(NamedTuple):
    """A run of letters, a number, or one other character."""

    gap: str
    """The separators before it."""
    text: str
    folded: str

    @property
    def word(self) -> str:
        """In lower case and composed, as dictionaries have it."""
        return self.folded if self.text.isascii() else normalize("NFC", self.text.lower())


class Name(NamedTuple):
    parts: list[Part]
    tail: str
    """The separators at its end, such as the sign of Rh-."""

    @property
    def lead(self) -> str:
        """The separators at its start, such as the stop of .NET."""
        return self.parts[0].gap.strip() if self.parts else ""

    @property
    def folded(self) -> str:
        return "".join([part.folded for part in self.parts])

    @property
    def letters(self) -> str:
        """Its characters in their own case, without separators."""
        return "".join([part.text for part in self.parts])


class _Roles(dict[int, str]):
    """For `str.translate`: A is a capital, a another letter, m a mark, 0 a digit and s a symbol."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char in SEPARATORS:
            role = "." if char == "." else " "
        elif char.isdecimal():
            role = "0"
        elif kind(char) == LETTER:
            role = "A" if char.isupper() else "a"
        else:
            role = "m" if kind(char) == MARK else "s"
        self[code] = role
        return role


_ROLES = _Roles()
_WORDS = re.compile(r"([ .]*+)([Aam]+|0+(?:\.0+)*|sm*)")
_HUMPS = re.compile(r"([ .]*+)([Am]+[am]*|[am]+|0+(?:\.0+)*|sm*)")


def split(name: str, humps: bool = True) -> Name:
    """Take a name apart. With `humps`, a capital after a small letter starts a part, as in PowerBI."""
    if name.isascii() and name.isalpha() and (name[1:].islower() or name.isupper()):
        return Name([Part("", name, name.lower())], "")
    text = expand(name.strip("\u200b"))  # a zero-width space is a hyphen only inside a name
    plain, parts, end = is_plain(text), [], 0
    roles = text.translate(_ROLES).rstrip(" .")
    for found in (_HUMPS if humps else _WORDS).finditer(roles):
        start, end = found.span(2)
        own = text[start:end]
        folded = own.lower() if plain or own[0].isdecimal() else fold(own)
        parts.append(Part(text[found.start() : start], own, folded))
    tail = text[end:].strip()
    if tail == "." and len(parts) > 1 and parts[-1].gap == "." and len(parts[-1].text) == 1:
        tail = ""  # the last stop of U.S.A. is one of its gaps
    return Name(parts, tail)


def is_acronym(name: str) -> bool:
    """Whether a name is so short that its case may be all that tells it from an ordinary word."""
    if name.islower() or len(name) > 4 * _ACRONYM_LETTERS or _FIVE_LETTERS.search(name):
        return False
    letters = name if name.isascii() and name.isalnum() else normalize("NFC", split(name).letters)
    singular = letters.removesuffix("s") if len(letters) > 2 else letters
    capitals = sum(map(str.isupper, singular))
    return len(singular) <= _ACRONYM_LETTERS and capitals >= (1 if len(letters) <= 2 else 2)


def is_possessive(part: Part) -> bool:
    return part.gap == "'" and part.folded == "s"


@cache
def words_for_and(language: str) -> frozenset[str]:
    return frozenset(["&", "and", _AND.get(language, "and")])


@lru_cache(2**16)
def name_key(name: str, language: str = ENGLISH) -> str:
    """What the spellings of one name share: its words' base forms, with a space between them.

    An acronym keeps its case. Compare keys made in one run, and store none: they may change with a release.
    """
    parts, tail = split(name, humps=False)
    if is_acronym(name):
        letters = "".join(part.text for part in parts)
        return (letters.removesuffix("s") if len(letters) > 2 else letters) + tail
    if not parts:
        return tail
    words = []
    for at, part in enumerate(parts):
        if is_possessive(part) and at < len(parts) - 1:
            continue
        if at and part.folded in words_for_and(language):
            words.append("&")
        elif at and part.folded in ROMAN_NUMERALS:
            words.append(ROMAN_NUMERALS[part.folded])
        elif len(part.folded) < 4 and len(parts) == 1:  # té is not te
            words.append(part.word)
        else:
            words.append(part.folded if part.folded[:1].isdecimal() else inflection(language).key(part.word))
    signs = parts[0].gap.strip(), tail.strip("®")
    return signs[0] + " ".join(words) + signs[1]
