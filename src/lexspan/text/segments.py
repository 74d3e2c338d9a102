"""Where paragraphs, lines and sentences end.

A blank line ends a paragraph. A single line break ends a sentence only where the writer meant it, as in a
form or a list: a line of prose that was wrapped goes on in the next.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lexspan.text.words import Words

_BREAKS = "\n\r\x0b\x85\u2028\u2029"
_LINE_BREAK = re.compile(f"\r\n|[{_BREAKS}]")
_GAP = re.compile(r"\s*")
# These two open with one class of characters, which the search skips to quickly.
_PARAGRAPH_BREAK = re.compile(rf"[{_BREAKS}](?:(?<=\u2029)|(?:(?<=\r)\n)?+[^\S{_BREAKS}]*+[{_BREAKS}])")
_POSSIBLE_END = re.compile(
    rf"[.!?…।؟。！？{_BREAKS}]"
    rf"(?:(?<=[.!?…।؟])(?P<closing>[\"'”’»)\]]*+)\s+|(?<=[。！？])[。！？]*+[”」』）]*+\s*|(?<=[{_BREAKS}])\s*)"
)

# These stand before a name or a number, so a capital after their stop opens no sentence.
TITLES = frozenset(
    "Dr Dra Drs Prof Mr Mrs Ms Mme Mlle Sr Sra Srta Jr St Ste Sta Mt Ft Hr Fr Rev Gen Gov Sen Rep Lt Col Sgt "  # noqa: SIM905
    "Capt vs cf e.g i.e z.B bzw".split()
)
_BEFORE_NUMBERS = frozenset("no nos nr fig figs tab eq ref vol p pp art sec ca approx aprox".split())  # noqa: SIM905
_ABBREVIATIONS = frozenset("approx aprox conc dept evtl excl incl inkl resp subsp temp".split())  # noqa: SIM905
_LONGEST_UNLISTED_ABBREVIATION = 3
_LAST_WORD = re.compile(r"[\w.]*\Z")
_INITIAL = re.compile(r"[^\W\d]\.")
_LOOK_BACK = 16  # characters, which hold any abbreviation

_BULLET = re.compile(r"[-–—]|[*•·▪◦‣●○■□☐☑☒✓>#|]|\(?(?:\d{1,2}|[a-z])[.)]\s")
_FIELD = re.compile(r"\w[\w/'’().-]*+(?: [\w/'’().&-]++){0,3} ?(?::(?:\s|$)|：)")
_BARE_TAB = re.compile(r"\S\t\S")
_STOP = re.compile(r"[.!?。！？](?:\W|$)")
_NARROWEST_WRAP, _WIDEST_WRAP = 30, 160  # characters in a line of wrapped prose
_RAGGED = 0.85  # proportional type fills its lines with uneven numbers of characters


def paragraphs(text: str) -> list[tuple[int, int]]:
    """The start and end of each paragraph, without the white space around it."""
    return _spans(text, (found.end() for found in _PARAGRAPH_BREAK.finditer(text)))


def crosses_paragraphs(phrase: str) -> bool:
    return not phrase.isprintable() and _PARAGRAPH_BREAK.search(phrase) is not None


def opens_paragraph(words: Words) -> NDArray[np.bool_]:
    """Whether a paragraph ends before each word."""
    opens = np.zeros(len(words) + 1, bool)
    if breaks := [found.start() for found in _PARAGRAPH_BREAK.finditer(words.text)]:
        opens[words.starts.searchsorted(breaks)] = True
    return opens[:-1]


def sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the white space around it."""
    return _spans(text, (end.end() for end in _POSSIBLE_END.finditer(text) if _ends_sentence(text, end)))


def breaks_between(text: str, start: int, end: int) -> bool:
    """Whether a sentence ends between two words, the first ending at `start` and the other starting at `end`.

    It agrees with `sentences`, and reads only the neighbourhood.
    """
    return any(_ends_sentence(text, found) for found in _POSSIBLE_END.finditer(text, start, end))


def crosses_lines(text: str, start: int, end: int) -> bool:
    """Whether a phrase runs from one paragraph, item, field or row into the next.

    Short lines alone do not show that, since a narrow column of prose has them too.
    """
    if crosses_paragraphs(text[start:end]):
        return True
    for found in _LINE_BREAK.finditer(text, start, end):
        before, after = _lines_around(text, found.start())
        if _are_entries(before, after) or (_starts_anew(before, after) and not _is_wrapped(before, after)):
            return True
    return False


def crosses_cells(text: str, start: int, end: int) -> bool:
    """Whether a phrase runs over a tab between cells. A lone tab among spaces is only more space."""
    for line in text[start:end].splitlines():
        if "\t" in line.strip():
            near = text[max(start - _WIDEST_WRAP, 0) : end + _WIDEST_WRAP]
            return near.count("\t") > 1 or _BARE_TAB.search(line) is not None
    return False


def _spans(text: str, cuts: Iterable[int]) -> list[tuple[int, int]]:
    spans = []
    for start, stop in pairwise([0, *cuts, len(text)]):
        if stripped := text[start:stop].lstrip():
            start = stop - len(stripped)
            spans.append((start, start + len(stripped.rstrip())))
    return spans


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[0][0] in "。！？" or crosses_paragraphs(end[0]):
        return True
    if end["closing"] is not None and _is_full_stop(text, end):
        return True
    if end[0].isprintable() or not (line_break := _LINE_BREAK.search(text, *end.span())):
        return False
    before, after = _lines_around(text, line_break.start())
    return _are_entries(before, after) or not _is_wrapped(before, after)


def _is_full_stop(text: str, end: re.Match[str]) -> bool:
    """Whether a stop and a space end a sentence, and not an abbreviation, an initial or an item's number."""
    stop, following = end.start(), text[end.end() : end.end() + 1]
    if text[stop] != "." or end["closing"]:
        return not following.islower() or (text[stop] != "…" and not end["closing"])
    lead = text[max(stop - _LOOK_BACK, 0) : stop]
    word = lead.rpartition(" ")[2]
    if not word.isalnum():
        word = _LAST_WORD.search(word)[0]  # type: ignore[index]  # it matches any string
    lead = lead.removesuffix(word).rstrip(" \t")
    opens_line = not lead or lead[-1] in _BREAKS
    if word in TITLES or (opens_line and len(word) <= 2 and word.isdigit()):
        return False
    if following.islower():
        is_short = word.isalpha() and len(word) <= _LONGEST_UNLISTED_ABBREVIATION
        is_dotted = "." in word and not word[-1].isdigit()
        return not (is_short or is_dotted or word.lower() in _ABBREVIATIONS)
    if len(word) == 1 and word.isupper():  # an initial, unless it is the B of "hepatitis B."
        return not (opens_line or lead.endswith(".") or _INITIAL.match(text, end.end()))
    return not (following.isdigit() and word.lower() in _BEFORE_NUMBERS)


def _lines_around(text: str, line_break: int) -> tuple[str, str]:
    """The lines on both sides of a line break, cut where they are too long to be wrapped ones."""
    reach = _WIDEST_WRAP + 1
    next_start = _GAP.match(text, line_break).end()  # type: ignore[union-attr]  # it matches anywhere
    before = (text[max(line_break - reach, 0) : line_break] + " ").splitlines()[-1]
    after = (text[next_start : next_start + reach] + " ").splitlines()[0]
    return before.strip(), after.strip()


def _are_entries(before: str, after: str) -> bool:
    """Whether two lines are laid out as parts of a list, a table or a form."""
    if _BULLET.match(after) or ("\t" in before and "\t" in after):
        return True
    if not _FIELD.match(after):
        return False
    # Prose has colons too, but its line goes on in lower case from a full one.
    return not after[0].islower() or len(before) < _NARROWEST_WRAP or _FIELD.match(before) is not None


def _starts_anew(before: str, after: str) -> bool:
    """Whether a line that ends in a long word in lower case is followed by a capitalised word."""
    last, first = before.rpartition(" ")[2], after.partition(" ")[0]
    return len(last) > 3 and last.islower() and len(first) > 1 and first.istitle()


def _is_wrapped(before: str, after: str) -> bool:
    """Whether a line of prose goes on in the next."""
    if after[:1].islower():
        return len(before) >= _NARROWEST_WRAP or _STOP.search(after) is not None
    if before.rpartition(" ")[2].removesuffix(".") in TITLES:
        return True
    if before.endswith(":") or _FIELD.match(before) or not _NARROWEST_WRAP <= len(before) <= _WIDEST_WRAP:
        return False
    was_full = len(before) + 1 + len(after.partition(" ")[0]) > _RAGGED * len(after)
    is_prose = before[0].islower() or before[-1] == "," or _STOP.search(f"{before} {after}") is not None
    return was_full and is_prose
