"""Setting aside what differs only in how it was typed: Unicode forms, case, accents and separators."""

import re
import unicodedata
from functools import cache

from lexspan.text.words import HYPHEN, INVISIBLE, MARK, SPACE, kind

TRADEMARK = "®"
SEPARATORS = f" -.'{TRADEMARK}"
"""What may stand between the parts of a name, or be left out."""

# What Unicode's own forms do not take apart or bring together.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("’‘ʼ′´`", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("™©℠", TRADEMARK)
    | {"ı": "i", "œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"}
    | {struck: letter + "\u0338" for struck, letter in zip("øØłŁđĐ", "oOlLdD", strict=True)}
    # Arabic letters that writers swap or that differ by keyboard, and the marks that they leave out.
    | {"ٱ": "ا", "ى": "ي", "ی": "ي", "ة": "ه", "ک": "ك"}
    | dict.fromkeys("\u0640\u0653\u0654\u0655", "")
)
ACCENTS = "\u0300-\u036f\u05b0-\u05c2\u064b-\u0652"  # with the vowel points of Hebrew and Arabic
_SET_ASIDE = re.compile(f"[{ACCENTS}\ufe00-\ufe0f{re.escape(SEPARATORS)}]")
_SOFT_BREAK = re.compile("\u00ad\\s*[\r\n]\\s*")
_GREEK = "α-ωΑ-Ω"
_LONE_GREEK = re.compile(f"[{_GREEK}](?<![{_GREEK}\u0300-\u036f].)(?![{_GREEK}\u0300-\u036f])")
# Unicode's stream-safe format allows 30 marks in a row. Putting more in order takes quadratic time.
_MOST_MARKS = 30


def is_plain(text: str) -> bool:
    """Whether `expand` has nothing to do."""
    return text.isascii() and text.isprintable() and "`" not in text


def expand(text: str) -> str:
    """A text in its decomposed compatibility form, with one space and one hyphen for all kinds.

    A Greek letter that is no part of a Greek word is spelled out.
    """
    if is_plain(text):
        return text
    expanded = "".join(map(_expand_character, _SOFT_BREAK.sub("", text)))
    return _LONE_GREEK.sub(_spell_greek, normalize("NFD", expanded))


def fold(text: str) -> str:
    """What is left of a text without case, accents and separators."""
    if text.isascii() and text.isalnum():
        return text.lower()
    # Two marked letters are letters of their own: año is not ano.
    letters = expand(text).casefold().replace("n\u0303", "ñ").replace("и\u0306", "й")
    return _SET_ASIDE.sub("", letters)


def normalize(form: str, text: str) -> str:
    """`unicodedata.normalize` in linear time. Of a pile of marks on one letter, it keeps the first thirty."""
    if len(text) > _MOST_MARKS and not text.isascii():
        kept, marks = [], 0
        for char in text:
            marks = marks + 1 if kind(char) == MARK else 0
            if marks <= _MOST_MARKS:
                kept.append(char)
        text = "".join(kept)
    return unicodedata.normalize(form, text)  # type: ignore[arg-type]


@cache
def _expand_character(char: str) -> str:
    role = HYPHEN if char == "\u200b" else kind(char)
    if role in (SPACE, HYPHEN, INVISIBLE):
        return {SPACE: " ", HYPHEN: "-", INVISIBLE: ""}[role]
    if char.isdecimal():
        return str(int(char))
    return "".join(unicodedata.normalize("NFKD", char.translate(_LOOKALIKES)).translate(_LOOKALIKES).split())


def _spell_greek(found: re.Match[str]) -> str:
    letter, text = found[0], found.string
    name = unicodedata.name(letter, letter).split()[-1].replace("LAMDA", "LAMBDA")
    name = name.lower() if letter.islower() else name.title()
    before, after = (
        text[found.start() - 1 : found.start()].isalpha(),
        text[found.end() : found.end() + 1].isalpha(),
    )
    if len(name) < 4 and (before or after):  # μg is no mug
        return letter
    return "-" * before + name + "-" * after
