"""Choosing among the languages of a vocabulary."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

from lexspan.errors import LexspanError
from lexspan.terms.lists.request import Request

Entry = TypeVar("Entry")
USUAL_LANGUAGE = "en"


@lru_cache(4096)
def _two_letters(tag: str) -> str:
    """ISO 639-1 for a tag such as en-GB, or for the three letters of UMLS, such as GER."""
    code = tag.lower().partition("-")[0]
    if len(code) != 3 or not (code.isascii() and code.isalpha()):
        return code
    from langcodes import standardize_tag

    return standardize_tag(code)


def in_one_language(entries: Iterable[tuple[str, Entry]], request: Request) -> list[Entry]:
    """The entries in the language that is asked for, and those that name none.

    A vocabulary that has only one language is read in that one.
    """
    wanted = _two_letters(request.language or USUAL_LANGUAGE)
    kept: list[Entry] = []
    others: defaultdict[str, list[Entry]] = defaultdict(list)  # held only until the wanted language turns up
    has_wanted, passed_over = False, 0
    for tag, entry in entries:
        language = _two_letters(tag)
        if not language or language == wanted:
            kept.append(entry)
            has_wanted = has_wanted or language == wanted
        else:
            passed_over += 1
            if not has_wanted:
                others[language].append(entry)
    if has_wanted or passed_over <= len(kept):
        if passed_over:
            request.account.left_out[f'in languages other than "{wanted}" (see --language)'] += passed_over
        return kept
    if len(others) > 1:
        raise LexspanError(
            f'{request.place}: has no names in the language "{wanted}". '
            f"Pass --language with one of {', '.join(sorted(others))}."
        )
    ((language, only),) = others.items()
    request.account.notes.append(f'Its only language is "{language}"')
    return only + kept
