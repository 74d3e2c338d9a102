"""When a phrase of the text is a spelling of a term."""

import re
import unicodedata
from collections.abc import Set
from functools import cache
from typing import NamedTuple

from lexspan.text.words import HYPHEN, INVISIBLE, LETTER, MARK, SPACE, is_unspaced, kind

ENDING_LETTERS = "seiy"  # all that `inflects` may change at a term's end
_ACRONYM_LETTERS = 4
# What Unicode's own forms do not take apart: quotes, ligatures, and letters with a stroke.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("’‘ʼ′´`", "'")
    | dict.fromkeys("“”", '"')
    | {"ı": "i", "œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"}
    | {struck: letter + "\u0338" for struck, letter in zip("øØłŁđĐ", "oOlLdD", strict=True)}
)
# Accents, and the vowel points of Hebrew and Arabic, which writers leave out.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u05b0-\u05c2\u064b-\u0652\ufe00-\ufe0f]")
_OWN_LETTERS = re.compile("n\u0303|и\u0306")  # these are letters of their own: año is not ano
_PARAGRAPH = re.compile(r"\n\s*\n|\r[ \t]*\r|\u2029|[\r\n]\s*[-–—]")  # or a list's next item
_SEPARATORS = re.compile("([ -]+)")


@cache
def _expand(char: str) -> str:
    """A character in its compatibility form. All spaces become one, and all hyphens another."""
    role = HYPHEN if char == "\u200b" else kind(char)
    if role in (SPACE, HYPHEN, INVISIBLE):
        return {SPACE: " ", HYPHEN: "-", INVISIBLE: ""}[role]
    return "".join(unicodedata.normalize("NFKD", char.translate(_LOOKALIKES)).translate(_LOOKALIKES).split())


def fold(text: str) -> str:
    """What is left of a text when case, accents and separators are set aside."""
    return _OPTIONAL_MARKS.sub("", "".join(map(_expand, text)).casefold()).replace(" ", "").replace("-", "")


class Spelling(NamedTuple):
    cased: str
    """Without separators."""
    folded: str
    """Without case and accents too."""
    spaces: Set[int] = frozenset()
    """Offsets in `folded` at which two words must stay apart."""
    gaps: Set[int] = frozenset()
    """Offsets at which they are apart: those, and the hyphens that may close up."""
    hyphens: Set[int] = frozenset()
    dashes: Set[int] = frozenset()
    """The hyphens with a space before them. In text these mostly part two phrases."""
    edges: tuple[bool, bool] = (False, False)
    """Whether it starts and ends with a hyphen, which there is a sign."""
    spaced: bool = False


def spelling(text: str) -> Spelling:
    plain = text.isascii() and text.isprintable() and "`" not in text
    if plain and text.isalnum():
        return Spelling(text, text.lower())
    parts = _SEPARATORS.split(text if plain else unicodedata.normalize("NFD", "".join(map(_expand, text))))
    pieces = [piece.lower() if plain else fold(piece) for piece in parts[::2]]
    spaces, gaps, hyphens, dashes, at = set(), set(), set(), set(), 0
    for before, gap, after in zip(pieces, parts[1::2], pieces[1:], strict=False):
        at += len(before)
        # No gap counts beside punctuation, or between a letter and a digit: IL-2 is IL 2 and IL2.
        if _joins(before[-1:]) and _joins(after[:1]) and before[-1].isdigit() == after[0].isdigit():
            gaps.add(at)
            if "-" not in gap or after[0].isdigit():
                spaces.add(at)
            if "-" in gap:
                hyphens.add(at)
                if gap[0] == " ":
                    dashes.add(at)
    edges, spaced = (not parts[0], not parts[-1]), " " in "".join(parts[1::2])
    return Spelling("".join(parts[::2]), "".join(pieces), spaces, gaps, hyphens, dashes, edges, spaced)


@cache
def _joins(char: str) -> bool:
    """Whether a character would make one word with a letter beside it."""
    return bool(char) and kind(char) in (LETTER, MARK) and not is_unspaced(char)


def crosses_paragraphs(phrase: str) -> bool:
    return not phrase.isprintable() and _PARAGRAPH.search(phrase) is not None


def inflects(singular: str, plural: str) -> bool:
    """Whether a folded word is a regular plural of another."""
    if plural == singular + "s":
        return len(singular) > 2 and singular[-1].isalpha() and singular[-1] != "s"
    if plural == singular + "es":
        return len(singular) > 2 and singular[-1] in ("sxzhlnrdo" if len(singular) > 4 else "sxzh")
    if singular.endswith("is"):
        return len(singular) > 5 and plural == singular[:-2] + "es"
    return len(singular) > 2 and singular.endswith("y") and plural == singular[:-1] + "ies"


def is_acronym(term: Spelling, shouted: bool) -> bool:
    """Whether only its case tells a term from an ordinary word. A `shouted` list is all in capitals."""
    letters = term.cased.removesuffix("s") if len(term.cased) > 2 else term.cased
    if len(letters) > _ACRONYM_LETTERS or letters == letters.lower():
        return False
    return len(term.folded) <= 2 or (not shouted and sum(map(str.isupper, letters)) > 1)


def distance(term: Spelling, phrase: Spelling, shouted: bool) -> tuple[bool, bool, bool, bool] | None:
    """How far a phrase is from a term (number, accents, not an acronym, case); None if it is another name."""
    if term.edges != phrase.edges or not (term.spaces <= phrase.gaps and phrase.spaces <= term.gaps):
        return None
    if not phrase.dashes <= term.hyphens:
        return None
    inflected = term.folded != phrase.folded
    # With a digit, "b12" is no ordinary word, unless a space sets the digit apart, as in "at 10".
    if is_acronym(term, shouted) and (phrase.spaced or not any(map(str.isdigit, term.folded))):
        capitals = term.cased.upper() if len(term.cased) > 3 and term.cased[-1] != "s" else ""  # mTOR: MTOR
        plural = len(term.folded) > 1 and term.cased.isupper() and phrase.cased == term.cased + "s"
        singular = len(phrase.folded) > 2 and term.cased == phrase.cased + "s"
        return (
            (inflected, False, False, False)
            if phrase.cased in (term.cased, capitals) or plural or singular
            else None
        )
    last = max(term.gaps | phrase.gaps, default=0)
    ours, theirs = term.folded[last:], phrase.folded[last:]
    if inflected and not (inflects(ours, theirs) or (len(theirs) > 3 and inflects(theirs, ours))):
        return None
    if term.folded[:last] != phrase.folded[:last]:
        return None
    accents = False
    if not (term.cased.isascii() and phrase.cased.isascii()):
        marks = _marks(term), _marks(phrase)
        accents = marks[0] != marks[1]
        own_letters = [_OWN_LETTERS.findall(side.cased.casefold()) for side in (term, phrase)]
        if accents and (all(marks) or len(term.folded) < 4 or own_letters[0] != own_letters[1]):
            return None
    return inflected, accents, True, term.cased != phrase.cased


def _marks(phrase: Spelling) -> list[str]:
    """Each accented letter. The dot of İ is a matter of case, and a variation selector one of style."""
    return re.findall(
        ".[\u0300-\u036f\u05b0-\u05c2\u064b-\u0652]+", phrase.cased.casefold().replace("i\u0307", "i")
    )
