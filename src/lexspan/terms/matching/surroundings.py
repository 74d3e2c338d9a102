"""When a phrase that spells a term is not that term, because of where it stands."""

import re
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from lexspan.text import lexicon
from lexspan.text.segments import crosses_cells, crosses_lines
from lexspan.text.words import CharTable, Ints, Words

_HYPHEN, _APOSTROPHE = "[-‐‑–]", "['’]"
_KATAKANA = "[ァ-ヺー-ヾｦ-ﾟ]"
_HANGUL = "[가-힣\u1100-\u11ff]"
_LETTER = r"[^\W\d_]"
_ALONE = r"(?<![^\W_])"  # no letter or digit stands before

# Each pattern is tried at the phrase's start, or at its end, and looks to both sides from there.
_AT_START = {
    'it follows "non"': "|".join(rf"(?i:(?<={_ALONE}{non}{_HYPHEN}))" for non in ("non", "nicht", "не")),
    "it is a part of a number": r"(?<=\d[.,])\d",
    "it is a part of a longer name": (
        rf"(?<=[A-Za-z]&)[A-Za-z]{{1,2}}\b|(?<={_ALONE}O{_APOSTROPHE})|(?<={_ALONE}[A-Za-z]\.)[A-Za-z]\b"
    ),
    "it is a part of a contraction": rf"(?<={_LETTER}{_APOSTROPHE})(?i:s|t|d|m|ll|re|ve)\b",
    "it is a part of a longer word": (
        rf"(?<={_KATAKANA}){_KATAKANA}|(?<={_HANGUL}){_HANGUL}|(?<=\w\u00ad\s)|(?<=\w\u00ad\r\n)"
    ),
}
_AT_END = {
    "it is a part of a number": r"(?<=\d)(?:\.\d|,\d+\b)",
    "it is a part of a longer name": (
        rf"(?:(?<={_ALONE}[A-Za-z])|(?<={_ALONE}[A-Z]{{2}}))&[A-Za-z]|(?<={_ALONE}[A-Za-z])\.[A-Za-z]\b"
    ),
    "it is a part of a contraction": rf"(?<=[Nn]){_APOSTROPHE}[Tt]\b",
    "it is a part of a longer word": rf"(?<={_KATAKANA}){_KATAKANA}|\u00ad\s+\w",
}
_START_RULES, _END_RULES = (
    (re.compile("|".join(f"({pattern})" for pattern in rules.values())), list(rules))
    for rules in (_AT_START, _AT_END)
)
_ENGLISH_NON = re.compile(rf"(?i:(?<={_ALONE}non ))")
_SIGNS = re.compile(r"\+\+|[#♯](?!\w)")  # C++, C#
# What makes another name of a single letter: C-section, Objective-C, O'Neil. But "C-based" is about C.
_AFTER_LETTER = re.compile(rf"{_HYPHEN}(?!\w+ed\b)\w|{_APOSTROPHE}(?!s\b)\w")
_BEFORE_LETTER = re.compile(rf"(?<=\w{_HYPHEN})|(?<=°)")

_LINK_CHARACTERS = re.compile(r"[!#-;=?-~]*")
_LONGEST_LINK = 1_000
_AROUND_WORDS = ("", " ", "\n")
_LINK = re.compile(
    r"(?:\b[a-z]{2,8}://|\bwww\.).+"
    r"|(?<![\w.+-])[\w.+-]++@[\w-]++\.\w[\w.-]*"
    r"|(?<![\w.-])(?:[\w-]++\.)+(?:(?:com|org|net|edu|gov|io|info|co\.[a-z]{2})\b(?:/.*)?|[a-z]{2}/.*)",
    re.IGNORECASE,
)
_EXTENSION = re.compile(r"(?<=[^\W_]\.)[a-z]{2,4}\b")  # Node.js, report.pdf

_UNITS = r"[mµμunk]?g|mcg|[mdc]?l|i?u|ui|ie|meq|mmol|units?|мк?г|мл|г|ед|ме"
_GLUED_NUMBER = re.compile(rf"(?<={_LETTER}{{3}})\d++(?:{_UNITS})?\Z", re.IGNORECASE)
_DOSE = re.compile(rf"\d+(?:[.,/]\d+)* ?(?:%|(?:{_UNITS})(?![a-zа-я]))", re.IGNORECASE)

_NEAR, _WIDE = 40, 200  # characters on each side that show a text to be in capitals, and in lower case


class Style(Enum):
    """How the text around a phrase uses capitals, and so what the phrase's own case shows."""

    MIXED = "mixed"
    CAPITALS = "all in capitals"
    LOWER = "all in lower case"


_LOWER_CASE = 32  # the bit that tells n from N
_PLAIN, _BINDS, _SIGN = range(3)


def _binding(char: str) -> int:
    """Whether a character can tie a phrase to its neighbours: where more follows it at once, or anywhere."""
    if char in "+#♯°":
        return _SIGN
    return _BINDS if re.match(f"[.,:@&]|{_APOSTROPHE}|{_KATAKANA}|{_HANGUL}", char) else _PLAIN


_bindings = CharTable(_binding, np.uint8)


def stand_free(words: Words, first: Ints, last: Ints) -> NDArray[np.bool_]:
    """Which spans of words plainly have no `obstacle` outside them, as nearly all do.

    It spares them the rules above, so a new rule needs its characters here too.
    """
    starts, ends, codes = words.starts, words.ends, words.codes
    runs_on = np.append(ends[:-1] == starts[1:], False)
    chunks = np.cumsum(~runs_on) + runs_on  # the words between two spaces have one number
    bindings = _bindings(codes.take(starts))
    is_bound = np.zeros(len(words) + 2, bool)
    is_bound[chunks[(bindings == _SIGN) | ((bindings == _BINDS) & runs_on)]] = True
    suspect = is_bound.take(chunks.take(first)) | is_bound.take(chunks.take(last))
    is_single = ends.take(last) - starts.take(first) == 1
    suspect |= is_single & (codes.take(starts.take(first)) <= ord("z"))
    for end in (ends.take(first - 1), ends.take(last)):
        suspect |= codes.take(end) == ord("\u00ad")
    for before in (first - 1, first - 2):  # "non" and its kin, with or without a hyphen
        start = starts.take(before, mode="clip")
        initial = codes.take(start) | _LOWER_CASE
        is_short = ends.take(before, mode="clip") - start <= len("nicht")
        suspect |= is_short & ((initial == ord("n")) | (initial == ord("н")))
    return ~suspect


def obstacle(text: str, start: int, end: int, language: str) -> str | None:
    """Why `text[start:end]` is no name of its own, if it is none."""
    phrase = text[start:end]
    if not phrase.isprintable():
        if crosses_cells(text, start, end):
            return "it runs over a tab, from one cell into the next"
        if crosses_lines(text, start, end):
            return "it runs from one paragraph, item or field into the next"
    for (pattern, reasons), at in ((_START_RULES, start), (_END_RULES, end)):
        if found := pattern.match(text, at):
            return reasons[(found.lastindex or 1) - 1]
    if language == lexicon.ENGLISH and _ENGLISH_NON.match(text, start):  # elsewhere it is a negation
        return 'it follows "non"'
    if is_in_link(text, start, end):
        return "it is a part of a link or an address"
    if _is_in_name(text, start, end, language):
        return "it is a part of a longer name"
    return None


def is_in_link(text: str, start: int, end: int) -> bool:
    """Whether a phrase is a part of a link or an address, and not all of it."""
    if text[start - 1 : start] in _AROUND_WORDS and text[end : end + 1] in _AROUND_WORDS:  # as most are
        return False
    floor = max(start - _LONGEST_LINK, 0)
    before = _link_characters(text[max(floor, text.rfind(" ", floor, start)) : start][::-1])[::-1]
    token = before + text[start:end] + _link_characters(text, end)
    if "." not in token.rstrip(".") and "://" not in token:
        return False
    first, stop = len(before), len(before) + end - start
    for link in _LINK.finditer(token):
        link_end = link.start() + len(link[0].rstrip(".,;:!?)]'"))
        if link.start() < stop and first < link_end and (link.start() < first or stop < link_end):
            return True
    return False


def _link_characters(text: str, start: int = 0) -> str:
    return found[0] if (found := _LINK_CHARACTERS.match(text, start, start + _LONGEST_LINK)) else ""


def _is_in_name(text: str, start: int, end: int, language: str) -> bool:
    phrase = text[start:end]
    is_letter = len(phrase) == 1 and phrase.isascii() and phrase.isalpha()
    if is_letter and (_AFTER_LETTER.match(text, end) or _BEFORE_LETTER.match(text, start)):
        return True
    if _SIGNS.match(text, end) and (is_letter or not phrase.islower()):  # "pain++" is much pain
        return True
    # After a stop, an ordinary word is a sentence that lacks its space.
    extension = _EXTENSION.match(text, end + 1) or _EXTENSION.fullmatch(text, start, end)
    return extension is not None and not lexicon.is_word(extension[0], language)


def without_dose(phrase: str) -> str:
    """A phrase without the number, and any unit, that is written onto its last word."""
    return phrase if phrase.isalpha() else _GLUED_NUMBER.sub("", phrase)


def is_dose(text: str, at: int) -> bool:
    """Whether a number with a unit starts at an offset."""
    return _DOSE.match(text, at) is not None


def style(text: str, start: int, end: int, language: str) -> Style:
    """The style of the text around a phrase, where the phrase's own case may be due to it."""
    if text[start:end].islower():
        is_lower = text[max(start - _WIDE, 0) : end + _WIDE].islower()
        return Style.LOWER if is_lower else Style.MIXED
    if not text[max(start - 4, 0) : end + 4].isupper():
        return Style.MIXED
    before = f"{text[max(start - _NEAR, 0) : start]} ".splitlines()[-1]
    after = f" {text[end : end + _NEAR]}".splitlines()[0]
    words = re.findall(r"\w+", before)[-3:] + re.findall(r"\w+", after)[:3]
    if any(word.islower() and word.isalpha() and len(word) > 2 for word in words):
        return Style.MIXED
    # A row of acronyms is in capitals too, so it takes some ordinary words.
    letters = sum(len(word) for word in words if word.isupper() and lexicon.is_word(word.lower(), language))
    return Style.CAPITALS if letters > 4 else Style.MIXED
