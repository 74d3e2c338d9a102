"""What one model tags in a text and another does not."""

from collections import Counter

from lexspan.documents import Entity
from lexspan.terms.answers import Record, answers
from lexspan.text.names import name_key

SHOWN = 40


def changes(before: list[list[Entity]], after: list[list[Entity]], language: str) -> Record:
    """The mentions that only one of two models tags, counted by name."""
    old, new = _by_place(before), _by_place(after)
    return {
        "before": len(old),
        "after": len(new),
        "gained": _counted([entity for place, entity in new.items() if place not in old], language),
        "lost": _counted([entity for place, entity in old.items() if place not in new], language),
    }


def with_answers(changed: Record, records: list[Record], language: str) -> Record:
    """Each changed name with the line of the decisions file that is about it, so that it can be undone."""
    lines = {name_key(record["phrase"], language): record for record in records if "span" in record}
    lines |= {
        name_key(a.phrase, language): a.record for a in answers(records).values() if a.verdict != "skip"
    }

    def side(title: str) -> Record:
        return {
            **changed[title],
            "top": [row | {"answer": lines.get(row["key"])} for row in changed[title]["top"]],
        }

    return changed | {"gained": side("gained"), "lost": side("lost")}


def _by_place(entities: list[list[Entity]]) -> dict[tuple[int, int, int, str], Entity]:
    return {(document, e.start, e.end, e.label): e for document, found in enumerate(entities) for e in found}


def _counted(entities: list[Entity], language: str) -> Record:
    keys = [name_key(entity.text, language) for entity in entities]
    spellings = {key: entity.text for key, entity in zip(keys, entities, strict=True)}
    counts = Counter((key, entity.label) for key, entity in zip(keys, entities, strict=True))
    top = [
        {"key": key, "name": spellings[key], "label": label, "count": count}
        for (key, label), count in counts.most_common(SHOWN)
    ]
    return {"mentions": len(entities), "names": len(counts), "top": top}
