"""Which mentions a cue reaches. The rules are the same for every language.

They read a stretch of text as a string with one character for each word: its role. So "no fever or rash in
the morning" is "Nm|mpdw". A scope is a list of items, such as "fever" and "rash in the morning", and only the
mentions at the head of an item are flagged.
"""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

WORD = "w"  # any word that the language's file does not list
MENTION = "m"
NOTHING = "_"  # a hyphen, or a later word of a phrase or a mention
FILLER = "f"
DEFINITE = "d"
OF = "o"
HAVE = "h"
OBSERVE = "r"
WITH = "c"
PREPOSITION = "p"
OUTCOME = "e"
UNABLE = "u"
CANCEL = "!"
STOP = "."
COMMA, AND, OR, COLON, OPEN, CLOSE = ",&|:()"
NEGATION, DOUBT, PERSON = "NUP"  # the cues of the three flags

FURTHEST = 120  # words between a cue and a mention, which only a long list needs
_MOST_BEFORE_HEAD = 2  # unknown words between the start of an item and its mention
_LONGEST_ITEM = 9  # unknown words in an item after which a list may go on
_SHORTEST_OPEN_LIST = 3  # items that make a list with commas alone
_LONGEST_SUBJECT = 40  # words of a list that a cue follows

_CACHED = 20_000


class Kind(Enum):
    """Where a cue stands, and how far it reaches. The values are the keys in a language's file."""

    BEFORE = "before"
    BEFORE_LIST = "before_list"
    BEFORE_VERB = "before_verb"
    SUBJECT = "subject"
    AFTER = "after"
    ANSWER = "answer"


BACKWARD = (Kind.AFTER, Kind.ANSWER)


class _Item(NamedTuple):
    joiner: str
    """COMMA, AND or OR; nothing for a list's first item."""
    heads: list[int]
    """Where its mentions are, but for those after a preposition."""
    is_clause: bool
    """Whether it has a verb of its own."""
    is_bare: bool
    """Whether it is a name and no more."""
    is_cancelled: bool


_ASIDE = rf"\([^(){STOP}]*\)"
_ITEM = re.compile(
    rf"""(?P<joiner> [,&|{NOTHING}]* )
         (?P<body> (?: [^,&|(){STOP}{COLON}{UNABLE}{NEGATION}] | {_ASIDE} )* )""",
    re.VERBOSE,
)
_PREPOSITIONS = PREPOSITION + WITH
_BARE = re.compile(f"[{NOTHING}{FILLER}]*{WORD}?[{MENTION}{WORD}][{NOTHING}{MENTION}]*")
_LIGHT = f"{NOTHING}{FILLER}{DOUBT}"
# What must follow a cue of these kinds. The scope starts where the match ends.
_OPENINGS = {
    Kind.BEFORE: re.compile(""),
    Kind.BEFORE_LIST: re.compile(f"(?:[{_LIGHT}{HAVE}{OBSERVE}]*{COLON}+)?"),
    Kind.BEFORE_VERB: re.compile(f"(?=[{_LIGHT}]*[{HAVE}{OBSERVE}{MENTION}])"),
    Kind.SUBJECT: re.compile(
        rf"""(?: [{_LIGHT}{PERSON}{NEGATION}] | [{AND}{OR}] [{DEFINITE}{FILLER}]* {PERSON} )*  # and my sister
             (?: (?: {_ASIDE} | {WORD} )? [{_LIGHT}]* {HAVE} [{_LIGHT}{HAVE}{NEGATION}]*       # has never had
               | [{COLON}{WITH}{OPEN}]
               | (?={MENTION}) )""",
        re.VERBOSE,
    ),
}
# What keeps a cue from counting, just before it: "I cannot walk without pain", "brought in by her mother".
_AFTER_UNABLE = re.compile(f"{UNABLE}(?:{NOTHING}*[^{STOP}{COMMA}{AND}{COLON}{NEGATION}]){{0,5}}{NOTHING}*$")
_AFTER_PREPOSITION = re.compile(f"[{_PREPOSITIONS}][{NOTHING}{FILLER}{DEFINITE}]*$")
_LEAD = 12  # words before a cue that those two read


def reach(kind: Kind, before: str, after: str) -> Sequence[int]:
    """How far from a cue the mentions in its scope are. It stands between `before` and `after`."""
    if kind in BACKWARD:
        if not before.rstrip(_LINK).endswith((MENTION, OF + WORD)) or (
            kind is Kind.ANSWER and not _ENDS_PHRASE.match(after)
        ):
            return ()
        return _behind(kind, before[-_LONGEST_SUBJECT:])
    if MENTION not in after or (_AFTER_PREPOSITION if kind is Kind.SUBJECT else _AFTER_UNABLE).search(
        before[-_LEAD:]
    ):
        return ()
    return _ahead(kind, after)


@lru_cache(_CACHED)
def _ahead(kind: Kind, after: str) -> tuple[int, ...]:
    if not (opening := _OPENINGS[kind].match(after)):
        return ()
    items = _in_scope(_items(after, opening.end(), kind), kind)
    if kind is not Kind.SUBJECT and any(item.is_cancelled for item in items):
        return ()
    return tuple(head + 1 for item in items for head in item.heads)


def _items(roles: str, at: int, kind: Kind) -> list[_Item]:
    """Split what follows a cue at commas and conjunctions, for as long as it reads like a list."""
    items: list[_Item] = []
    while (found := _ITEM.match(roles, at)) and (body := found["body"]):
        joiner = next((each for each in (OR, AND, COMMA) if each in found["joiner"]), "")
        starts_with_verb = body.lstrip(_LIGHT)[:1] in (HAVE, OBSERVE)
        if bool(joiner) != bool(items) or (starts_with_verb and joiner in (AND, COMMA)):
            break
        heads = _heads(roles, *found.span("body"))
        is_clause = HAVE in body or OBSERVE in body
        items.append(_Item(joiner, heads, is_clause, bool(_BARE.fullmatch(body)), CANCEL in body))
        # In "no relief with aspirin or codeine", the list belongs to the preposition.
        owns_the_rest = not joiner and (
            body.count(MENTION) > len(heads) or body.lstrip(_LIGHT)[:1] == OUTCOME
        )
        if (owns_the_rest and kind is not Kind.BEFORE_LIST) or body.count(WORD) > _LONGEST_ITEM:
            break
        at = found.end()
    return items


def _heads(roles: str, start: int, end: int) -> list[int]:
    """The mentions that an item is about: "pain", but not "aspirin", in "any sharp pain after aspirin"."""
    heads: list[int] = []
    words = 0
    for at in range(start, end):
        role = roles[at]
        if role == MENTION:
            heads.append(at)
        elif role in (NOTHING, FILLER):
            continue
        elif heads:
            if role == OUTCOME:  # "no pain relief", "did not make the pain worse"
                return []
            if roles[at : at + 2] != OPEN + MENTION:  # as in "no myocardial infarction (MI)"
                break
        elif role == WORD:
            words += 1
            if words > _MOST_BEFORE_HEAD:
                break
        elif role in (PREPOSITION, WITH, OUTCOME, CANCEL, OPEN) or (
            words and role in (DEFINITE, HAVE, OBSERVE)
        ):
            break
    return heads


def _in_scope(items: list[_Item], kind: Kind) -> list[_Item]:
    """The items that are a list under the cue. Commas and "and" may as well go on to something else."""
    if kind in (Kind.BEFORE_LIST, Kind.SUBJECT):
        clauses = [at for at, item in enumerate(items) if item.is_clause and item.joiner in (AND, COMMA)]
        return items[: min(clauses, default=len(items))]
    count = 1
    for at, item in enumerate(items[1:], 1):
        if item.joiner == OR:
            count = at + 1
        elif item.joiner == AND or item.is_clause or count > 1:  # a comma after "or" starts something new
            break
    if kind is Kind.BEFORE and count == 1 and items and items[0].heads:
        bare = list(takewhile(lambda item: item.joiner == COMMA and item.is_bare, items[1:]))
        if 1 + len(bare) >= _SHORTEST_OPEN_LIST:
            count += len(bare)
    return items[:count]


_LINK = f"{NOTHING}{FILLER}{HAVE}{COLON}"  # what may stand between a mention and a cue after it
_NAME = f"(?:{MENTION}[{NOTHING}{FILLER}]*)+"
_ENDS_IN_NAME = {
    Kind.AFTER: re.compile(
        f"(?P<names>(?:(?:{_NAME}{COMMA})*{_NAME}{COMMA}?[{AND}{OR}][{FILLER}{DEFINITE}]*)?(?P<last>{_NAME}))"
        f"(?:{OF}{WORD})?[{_LINK}]*$"
    ),
    Kind.ANSWER: re.compile(f"(?P<names>(?P<last>{_NAME}))[{_LINK}]*$"),
}
_ENDS_PHRASE = re.compile(f"{NOTHING}*(?:[{STOP}{COMMA}{AND}{OPEN}{CLOSE}{_PREPOSITIONS}]|$)")
_IS_OBJECT = re.compile(f"[{HAVE}{OBSERVE}{_PREPOSITIONS}][{NOTHING}{FILLER}{DEFINITE}{WORD}]*$")


@lru_cache(_CACHED)
def _behind(kind: Kind, before: str) -> tuple[int, ...]:
    if not (found := _ENDS_IN_NAME[kind].search(before)):
        return ()
    # The cue is about "leak" in "leak in the pump not found", and "cultures" in "had fever and cultures...".
    if _AFTER_PREPOSITION.search(before, 0, found.start("last")):
        return ()
    start, end = found.span("last" if _IS_OBJECT.search(before, 0, found.start()) else "names")
    return tuple(at - len(before) for at in range(start, end) if before[at] == MENTION)
