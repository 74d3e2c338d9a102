"""A short form that a document defines means its long form, throughout that document."""

from bisect import bisect_left
from collections.abc import Callable, Container
from operator import attrgetter
from typing import NamedTuple

from lexspan.documents import Entity
from lexspan.tagging.batch import Batch, Draft, is_blocked
from lexspan.tagging.short_forms import BRACKETED, definition_at, definitions, spellings, uses
from lexspan.terms.matching.finder import exclusions


class _LongForm(NamedTuple):
    mention: Entity
    """The mention that ends it."""
    whole: bool
    """Whether the mention is all of it. Only then does the short form have the same concept."""


class Abbreviations:
    """Gives each short form the label of the mention that ends its long form.

    A network's silence about a long form is evidence, and a list's is not. So a tagger passes `stands_alone`,
    and a short form whose long form has no label is then dropped, unless that function keeps it.
    """

    def __init__(self, stands_alone: Callable[[Entity], bool] | None = None) -> None:
        self._stands_alone = stands_alone

    def __call__(self, batch: Batch) -> None:
        for draft in batch.drafts:
            if draft.entities:
                long_forms = _long_forms(draft.text, draft.entities)
                if self._stands_alone:
                    _drop_unlabelled(draft, long_forms, self._stands_alone)
                if long_forms:
                    draft.entities = _merged(draft.entities, _short_mentions(draft, long_forms))


def written_out(text: str, entities: list[Entity], wanted: list[Entity]) -> list[str]:
    """The text of some of a document's entities, with the short forms in them spelled out ("type 2 DM")."""
    names = [text[entity.start : entity.end] for entity in wanted]
    if all(map(str.islower, names)):  # a short form has a capital
        return names
    starts = {entity.end: entity.start for entity in reversed(entities)}
    longs: dict[str, str] = {}
    for short, start, end in definitions(text):  # the mention may start before the letters do
        longs.setdefault(short, text[min(start, starts.get(end, start)) : end])
    if not longs:
        return names
    found = [(start, end, longs[short]) for start, end, short in uses(text, longs)]
    found.sort(key=lambda use: (use[0], -use[1]))
    return [_spelled_out(text, entity, found) for entity in wanted]


def _spelled_out(text: str, entity: Entity, found: list[tuple[int, int, str]]) -> str:
    name, reach = "", entity.start
    for start, end, long in found[bisect_left(found, (entity.start,)) : bisect_left(found, (entity.end,))]:
        if reach <= start and end <= entity.end:
            name += text[reach:start]
            if long not in name:  # as it is in the definition itself
                name += long
            reach = end
    return name + text[reach : entity.end]


def _long_forms(text: str, entities: list[Entity]) -> dict[str, _LongForm]:
    """By short form, the first long form that ends in a mention. Of nested mentions, the longest counts."""
    is_bracketed = BRACKETED.match
    before_bracket = [entity for entity in entities if is_bracketed(text, entity.end)]
    found: dict[str, _LongForm] = {}
    for entity in sorted(before_bracket, key=attrgetter("end")):
        if definition := definition_at(text, entity.end):
            found.setdefault(definition.short, _LongForm(entity, entity.start <= definition.start))
    return found


def _drop_unlabelled(draft: Draft, labelled: Container[str], stands_alone: Callable[[Entity], bool]) -> None:
    suspects = {e.text for e in draft.entities if not e.text.islower() and not stands_alone(e)}
    dropped: set[str] = set()
    for short, _, _ in definitions(draft.text, suspects) if suspects else ():
        if (
            short not in labelled and not short.istitle()
        ):  # "partner universities (Paris)" fits only by chance
            dropped.update(spellings(short))
    if dropped:
        draft.entities = [e for e in draft.entities if e.text not in dropped or stands_alone(e)]


def _short_mentions(draft: Draft, long_forms: dict[str, _LongForm]) -> list[Entity]:
    """A mention for each use of a short form that the user has not excluded, in order."""
    excluded_hits = exclusions(draft.bare_hits)
    excluded = {(hit.start, hit.end) for hit in excluded_hits}
    blocking = [hit for hit in excluded_hits if hit.blocks]
    found = []
    for start, end, short in uses(draft.text, long_forms):
        if (start, end) not in excluded and not (blocking and is_blocked(blocking, start, end)):
            long, whole = long_forms[short]
            concept = (long.concept, long.name) if whole else (None, None)
            text = draft.text[start:end]
            found.append(Entity(start, end, long.label, text, long.score, "abbreviation", *concept))
    return sorted(found, key=_position)


def _merged(entities: list[Entity], shorts: list[Entity]) -> list[Entity]:
    """A short form fills a gap, or replaces a mention of the same span. It gives way to any other."""
    added: list[Entity] = []
    starts, reach = [entity.start for entity in entities], 0
    for short in shorts:
        at = bisect_left(starts, short.end) - 1
        other = entities[at] if at >= 0 and entities[at].end > short.start else None
        if other is None and short.start >= reach:
            added.append(short)
            reach = short.end
        elif other and (other.start, other.end) == (short.start, short.end):
            agrees = other.source == "list" and (other.label, other.concept) == (short.label, short.concept)
            if not agrees:  # the document's definition overrules the list's
                entities[at] = short
    return sorted(entities + added, key=_position)


def _position(entity: Entity) -> tuple[int, int]:
    return entity.start, -entity.end
