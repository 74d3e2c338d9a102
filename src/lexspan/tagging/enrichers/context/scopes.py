"""Which mentions a cue reaches. The rules are the same for every language.

They read a stretch of text as a string with one character for each word: its role. So "no fever or rash in
the morning" is "Nm|mpdw". A scope is a list of items, such as "fever" and "rash in the morning", and only the
mentions at the head of an item are flagged.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import islice, takewhile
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

FURTHEST_AHEAD, FURTHEST_BEHIND = 120, 40  # words between a cue and a mention; only long lists need as many
_MOST_BEFORE_HEAD = 2  # unknown words between the start of an item and its mention
_LONGEST_ITEM = 9  # unknown words in an item after which a list may go on
_SHORTEST_OPEN_LIST = 3  # items that make a list with commas alone

_CACHED = 20_000


class Kind(StrEnum):
    """Where a cue stands, and how far it reaches. The values are the keys in a language's file."""

    BEFORE = "before"
    BEFORE_LIST = "before_list"
    BEFORE_VERB = "before_verb"
    SUBJECT = "subject"
    AFTER = "after"
    ANSWER = "answer"


BACKWARD = (Kind.AFTER, Kind.ANSWER)


class _Item(NamedTuple):
    """One of a list's items."""

    joiner: str
    """COMMA, AND or OR; nothing for the first."""
    roles: str
    heads: list[int]
    """How far from the cue the mentions are that it is about."""

    @property
    def is_clause(self) -> bool:
        return HAVE in self.roles or OBSERVE in self.roles


_LIGHT = f"{NOTHING}{FILLER}{DOUBT}"  # what every cue passes over
_VERBS = HAVE + OBSERVE
_PREPOSITIONS = PREPOSITION + WITH
_NAME = f"{MENTION}[{MENTION}{NOTHING}{FILLER}]*+"  # mentions in a row
_ASIDE = rf"\([^(){STOP}]*\)"


# Cues that stand before their mentions

# What must follow a cue of each kind. The scope starts where the match ends.
_OPENINGS = {
    Kind.BEFORE: re.compile(""),
    Kind.BEFORE_LIST: re.compile(f"(?:[{_LIGHT}{_VERBS}]*{COLON}+)?"),
    Kind.BEFORE_VERB: re.compile(f"(?=[{_LIGHT}]*[{_VERBS}{MENTION}])"),
    Kind.SUBJECT: re.compile(
        rf"""(?: [{_LIGHT}{PERSON}{NEGATION}] | [{AND}{OR}] [{DEFINITE}{FILLER}]* {PERSON} )*  # and my sister
             (?: (?: {_ASIDE} | {WORD} )? [{_LIGHT}]* {HAVE} [{_LIGHT}{HAVE}{NEGATION}]*       # has never had
               | [{COLON}{WITH}{OPEN}]
               | (?={MENTION}) )""",
        re.VERBOSE,
    ),
}
_ITEM = re.compile(
    rf"""(?P<joiners> [{COMMA}{AND}{OR}{NOTHING}]*+ )
         (?P<roles> (?: [^{COMMA}{AND}{OR}(){STOP}{COLON}{UNABLE}{NEGATION}]++ | {_ASIDE} )+ )""",
    re.VERBOSE,
)
# The mentions that an item is about: "pain", but not "aspirin", in "any sharp pain after aspirin".
_HEAD = re.compile(
    rf"""[{_LIGHT}{PERSON}{OF}{DEFINITE}{_VERBS}]*+                       # have any sign of the
         (?: {WORD} [{_LIGHT}{PERSON}{OF}]*+ ){{0,{_MOST_BEFORE_HEAD}}}   # sharp; but not "wonder the"
         (?P<names> {_NAME} (?: \( {_NAME} )?+ )                          # myocardial infarction (MI)
         (?! {OUTCOME} )                                                  # but not "pain relief"
    """,
    re.VERBOSE,
)
_BARE_NAME = re.compile(f"[{NOTHING}{FILLER}]*{WORD}?[{MENTION}{WORD}][{NOTHING}{MENTION}]*")
# What keeps a cue from counting, just before it: "I cannot walk without pain", "brought in by her mother".
_AFTER_UNABLE = re.compile(f"{UNABLE}(?:{NOTHING}*+[^{STOP}{COMMA}{AND}{COLON}{NEGATION}]){{0,5}}{NOTHING}*$")
_AFTER_PREPOSITION = re.compile(f"[{_PREPOSITIONS}][{NOTHING}{FILLER}{DEFINITE}]*$")
_TAKES_WHOLE_LIST = (Kind.BEFORE_LIST, Kind.SUBJECT)


def ahead(kind: Kind, before: str, after: str) -> tuple[int, ...]:
    """How far from a cue the mentions in its scope are. It stands between `before` and `after`."""
    if not (opening := _OPENINGS[kind].match(after)):
        return ()
    start = opening.end()
    if kind not in _TAKES_WHOLE_LIST and OR not in after and not _HEAD.match(after, start):
        return ()  # as for most cues, which are thus spared the rest
    if (_AFTER_PREPOSITION if kind is Kind.SUBJECT else _AFTER_UNABLE).search(before):
        return ()
    return _in_list(kind, after, start)


@lru_cache(_CACHED)
def _in_list(kind: Kind, roles: str, start: int) -> tuple[int, ...]:
    items = _items(kind, roles, start)
    if kind in _TAKES_WHOLE_LIST:
        reached = list(takewhile(lambda item: item.joiner in ("", OR) or not item.is_clause, items))
    else:
        reached = _clear_list(kind, items)
    heads: list[int] = []
    for item in reached:
        if CANCEL in item.roles and kind is not Kind.SUBJECT:
            return ()
        heads += item.heads
    return tuple(heads)


def _items(kind: Kind, roles: str, at: int) -> Iterator[_Item]:
    """Split what follows a cue at commas and conjunctions, for as long as it reads like a list."""
    is_first = True
    while found := _ITEM.match(roles, at):
        joiners, own = found.groups()
        joiner = OR if OR in joiners else AND if AND in joiners else COMMA if COMMA in joiners else ""
        if is_first == bool(joiner):
            return
        head = _HEAD.match(roles, found.start("roles"), found.end())
        heads = [place + 1 for place in range(*head.span("names")) if roles[place] == MENTION] if head else []
        yield _Item(joiner, own, heads)
        if is_first and kind is not Kind.BEFORE_LIST and _owns_the_rest(own, len(heads)):
            return
        if own.count(WORD) > _LONGEST_ITEM:
            return
        at, is_first = found.end(), False


def _owns_the_rest(item: str, heads: int) -> bool:
    """In "no pain with aspirin or codeine" and "no change in fever or cough", the list is a preposition's."""
    return item.count(MENTION) > heads or item.lstrip(_LIGHT).startswith(OUTCOME)


def _clear_list(kind: Kind, items: Iterator[_Item]) -> list[_Item]:
    """The items up to an "or". Commas and "and" may as well go on to something that is not in the scope."""
    reached = list(islice(items, 1))
    waiting: list[_Item] = []
    for item in items:
        if item.joiner == OR:
            reached += [*waiting, item]
            waiting = []
        elif item.joiner == AND or item.is_clause or len(reached) > 1:  # after "or", a comma ends the list
            break
        else:
            waiting.append(item)
    if waiting and kind is Kind.BEFORE and reached[0].heads:  # "no fever, cough, rash"
        names = list(takewhile(lambda item: _BARE_NAME.fullmatch(item.roles), waiting))
        if 1 + len(names) >= _SHORTEST_OPEN_LIST:
            reached += names
    return reached


# Cues that stand after their mentions

_LINK = f"{NOTHING}{FILLER}{HAVE}{COLON}"  # what may stand between them
_SUBJECTS = {
    Kind.AFTER: re.compile(
        rf"""(?: (?: {_NAME} {COMMA} )* {_NAME} {COMMA}? [{AND}{OR}] [{FILLER}{DEFINITE}]* )?  # rash and
             (?P<last> {_NAME} ) (?: {OF} {WORD} )? [{_LINK}]* $                             # ulcer of leg
        """,
        re.VERBOSE,
    ),
    Kind.ANSWER: re.compile(f"(?P<last>{_NAME})[{_LINK}]*$"),
}
_ENDS_PHRASE = re.compile(f"{NOTHING}*(?:[{STOP}{COMMA}{AND}{OPEN}{CLOSE}{_PREPOSITIONS}]|$)")
_BEFORE_OBJECT = re.compile(f"[{_VERBS}{_PREPOSITIONS}][{NOTHING}{FILLER}{DEFINITE}{WORD}]*$")


def behind(kind: Kind, before: str, after: str) -> tuple[int, ...]:
    """As `ahead`. The distances are negative."""
    if not before.rstrip(_LINK).endswith((MENTION, OF + WORD)):
        return ()  # as for most cues, which are thus spared the rest
    if kind is Kind.ANSWER and not _ENDS_PHRASE.match(after):
        return ()
    if not (found := _SUBJECTS[kind].search(before)):
        return ()
    last = found.start("last")
    if _AFTER_PREPOSITION.search(before, 0, last):  # "leak in the pump not found"
        return ()
    is_object = _BEFORE_OBJECT.search(before, 0, found.start())  # "had fever and cultures were negative"
    places = range(last if is_object else found.start(), len(before))
    return tuple(place - len(before) for place in places if before[place] == MENTION)
