"""Stretches of text as the page draws them, and as the decisions file keeps them."""

from bisect import bisect_left, bisect_right

from lexspan.documents import Entity
from lexspan.terms.answers import SPANS, Record
from lexspan.text.segments import paragraphs, sentences
from lexspan.text.words import words

REACH = 300  # characters on each side of a use, in which its sentence is looked for


def around(text: str, entity: Entity, width: int) -> Record:
    """A mention with the words within `width` characters of it. Its `text` reaches further."""
    floor = max(entity.start - REACH, 0)
    near = text[floor : entity.end + REACH]
    moved = Entity(entity.start - floor, entity.end - floor, entity.label)
    spans = words(near)
    shown = [span for span in spans if span[1] > moved.start - width and span[0] < moved.end + width]
    cut = {"cut_before": shown[0] != spans[0] or floor > 0, "cut_after": shown[-1] != spans[-1]}
    # A name cannot run from one paragraph into the next, so its edges cannot be moved there.
    opening, closing = _covering(paragraphs(near), moved.start, moved.end)
    within = [at for at, (start, end) in enumerate(shown) if opening <= start and end <= closing]
    return _excerpt(near, shown, [moved]) | cut | {"selectable": [within[0], within[-1]]}


def passage(text: str, start: int, end: int, entities: list[Entity]) -> Record:
    moved = [Entity(entity.start - start, entity.end - start, entity.label) for entity in entities]
    return _excerpt(text[start:end], words(text[start:end]), moved)


def _excerpt(text: str, spans: list[tuple[int, int]], entities: list[Entity]) -> Record:
    """Words with their offsets, and mentions as ranges of words, so that the page counts no characters."""
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    spaces = ["", *(text[end:start] for end, start in zip(ends, starts[1:], strict=False))]
    return {
        "text": text,
        "words": [
            {"space": space, "text": text[start:end], "start": start, "end": end}
            for space, start, end in zip(spaces, starts, ends, strict=False)
        ],
        "marks": [
            {"first": bisect_right(ends, e.start), "last": bisect_left(starts, e.end) - 1, "label": e.label}
            for e in entities
        ],
    }


def narrowed(record: Record) -> Record:
    """An answer that quotes a whole excerpt, with only the sentence of its spans left."""
    spans = {name: record[name] for name in SPANS if name in record}
    if not spans:
        return record
    start, end = min(span[0] for span in spans.values()), max(span[1] for span in spans.values())
    start, end = _covering(sentences(record["sentence"]), start, end)
    moved = {name: [span[0] - start, span[1] - start] for name, span in spans.items()}
    return record | moved | {"sentence": record["sentence"][start:end]}


def _covering(segments: list[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    """A span, widened to the edges of the segments that it touches."""
    for first, stop in segments:
        if first < end and stop > start:
            start, end = min(start, first), max(end, stop)
    return start, end
