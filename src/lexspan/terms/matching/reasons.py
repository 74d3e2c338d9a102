"""What a list says of one span of a text, in words."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import chain

from lexspan.terms.matching import surroundings
from lexspan.terms.matching.finder import Finder, Hit
from lexspan.terms.matching.judge import Fit
from lexspan.terms.matching.spelling import Mismatch
from lexspan.terms.term import Term
from lexspan.text.words import is_boundary

_SHOWN = 5  # names
_LEAST_LIKENESS = 0.75


def reasons(finder: Finder, text: str, start: int, end: int, hits: Sequence[Hit]) -> Iterator[str]:
    """Why a span is a hit, or is none. `hits` are those of the whole text."""
    phrase = text[start:end]
    offer, style = finder.index.offer(phrase), surroundings.style(text, start, end, finder.language)
    closest = finder.judge.closest(phrase, offer, style)
    for number in list(chain(*offer))[:_SHOWN]:
        try:
            fit = finder.judge.fit(number, phrase, style)
        except Mismatch as mismatch:
            yield f"It is not {_described(*finder.judge.name(number))}: {mismatch}."
        else:
            yield f"It {_how(fit, phrase)} {_described(fit.term, fit.excluded)}{_standing(fit, closest)}."
    if not any(offer):
        yield _nothing_listed(finder, phrase)
    if any((hit.start, hit.end) == (start, end) for hit in hits):
        return
    for hit in hits:
        if hit.blocks and hit.start <= start and end <= hit.end:
            yield f'It lies inside "{text[hit.start : hit.end]}", an exclusion that blocks what it holds.'
            return
    if not (is_boundary(text, start) and is_boundary(text, end)):
        yield "Here it is no match, because it is a part of a longer word."
    elif closest and (obstacle := finder.obstacle(text, start, end, finder.language)):
        yield f"Here it is no match, because {obstacle}."


def _described(term: Term, excluded: bool) -> str:
    marks = [mark for mark, holds in (("cased", term.cased), ("blocks", term.blocks)) if holds]
    written = f"{term.text} [{', '.join(marks)}]" if marks else term.text
    if excluded:
        return f'the exclusion "{written}"'
    return f'the term "{written}" ({", ".join(filter(None, (term.label, term.concept)))})'


def _how(fit: Fit, phrase: str) -> str:
    if fit.distance.in_form:
        return "is a form or another spelling of"
    if fit.distance.in_accents:
        return "is, but for its accents,"
    if phrase == fit.term.text:
        return "is"
    return "is, but for its case," if phrase.lower() == fit.term.text.lower() else "is another way to write"


def _standing(fit: Fit, closest: list[Fit]) -> str:
    if fit not in closest:
        return f', but "{closest[0].term.text}" is closer'
    return ", which an exclusion overrules" if closest[-1].excluded and not fit.excluded else ""


def _nothing_listed(finder: Finder, phrase: str) -> str:
    wanted = phrase.casefold()
    alike = {lower: term.text for term in finder.terms if (lower := term.text.casefold())[:1] == wanted[:1]}
    nearest = difflib.get_close_matches(wanted, alike, 3, _LEAST_LIKENESS)
    names = ", ".join(f'"{alike[name]}"' for name in nearest)
    hint = f" Nearest in the list: {names}." if nearest else ""
    return f"No term is spelled like it, by the rules of the language {finder.language}.{hint}"
