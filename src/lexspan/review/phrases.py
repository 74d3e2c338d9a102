"""What a tagger makes of each phrase of a text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lexspan.display import context
from lexspan.documents import Entity
from lexspan.tagging.tagger import Tagger
from lexspan.terms import decisions

key = lru_cache(maxsize=2**17)(decisions.key)


class Sighting(NamedTuple):
    """A span that the list or the network puts forward."""

    name: str
    """The listed term that it spells, or else its own text."""
    label: str
    chance: float
    """The network's own view, whatever the list says."""
    listed: bool = False
    tagged: bool = False


@dataclass
class Phrase:
    """The sightings of one name, summed."""

    count: int = 0
    chances: float = 0.0
    listed: bool = False
    names: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)

    def add(self, sighting: Sighting) -> None:
        self.count += 1
        self.chances += sighting.chance
        self.listed |= sighting.listed
        self.names[sighting.name] += 1
        self.labels[sighting.label] += bool(sighting.chance) + 10 * sighting.tagged

    @property
    def name(self) -> str:
        return " ".join(self.names.most_common(1)[0][0].split())

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0]

    @property
    def belief(self) -> float:
        return self.chances / self.count


def observe(
    tagger: Tagger, texts: Iterable[str]
) -> Iterator[tuple[str, list[Entity], dict[tuple[int, int], Sighting | None]]]:
    """Each text, its entities, and its sightings by span. None marks a span that is spoken for."""
    labels = tagger.decoder.labels
    for draft in tagger.drafts(texts):
        text, entities, hits, proposals = draft.text, draft.entities, draft.hits, draft.proposals
        seen: dict[tuple[int, int], Sighting | None] = {
            (start, end): Sighting(text[start:end], labels[row.index(max(row))], min(sum(row), 1.0))
            for start, end, row in proposals
        }
        for start, end, terms in hits:
            chance = own.chance if (own := seen.get((start, end))) else 0.0
            seen[start, end] = Sighting(terms[0].text, terms[0].label, chance, True) if terms else None
        for entity in entities:
            own = seen.get(span := (entity.start, entity.end))
            # An abbreviation means what its document says, so no answer about it holds elsewhere.
            general = entity.source != "abbreviation"
            seen[span] = own._replace(label=entity.label, tagged=True) if own and general else None
        yield text, entities, seen


class Suggestion(NamedTuple):
    term: str
    label: str
    count: int  # type: ignore[assignment]
    score: float
    example: str


def suggest(tagger: Tagger, texts: Iterable[str]) -> list[Suggestion]:
    """The names that the model tags and its list lacks, best first."""
    found = _tally(tagger, texts, lambda sighting: sighting.tagged and not sighting.listed)
    # One sure sighting can be luck, so the score starts as if one more had been doubtful.
    rows = [_row(phrase, phrase.chances / (phrase.count + 0.5), example) for phrase, example in found]
    return sorted(rows, key=lambda row: -row.score)


def doubtful(tagger: Tagger, texts: Iterable[str]) -> list[Suggestion]:
    """The listed terms that training distrusted or that the network would not tag, most frequent first."""
    doubted = set(map(key, tagger.decoder.doubted))
    rows = [
        _row(phrase, phrase.belief, example)
        for phrase, example in _tally(tagger, texts, lambda sighting: sighting.listed)
        if key(phrase.name) in doubted or phrase.belief < tagger.decoder.threshold
    ]
    return sorted(rows, key=lambda row: (row.score - 1) * row.count)


def _tally(
    tagger: Tagger, texts: Iterable[str], wanted: Callable[[Sighting], bool]
) -> Iterable[tuple[Phrase, str]]:
    """Phrases with an example each. Memory follows the number of names, not the texts."""
    found: dict[str, tuple[Phrase, str]] = {}
    for text, entities, seen in observe(tagger, texts):
        covered = coverage(text, entities)
        for (start, end), sighting in seen.items():
            if sighting and wanted(sighting) and (sighting.tagged or not any(covered[start:end])):
                if (name := key(sighting.name)) not in found:
                    found[name] = Phrase(), context(text, [Entity(start, end, "")], 50)[0].strip()
                found[name][0].add(sighting)
    return found.values()


def coverage(text: str, entities: list[Entity]) -> bytearray:
    """Whether each character lies in a mention."""
    covered = bytearray(len(text))
    for entity in entities:
        covered[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
    return covered


def _row(phrase: Phrase, score: float, example: str) -> Suggestion:
    return Suggestion(phrase.name, phrase.label, phrase.count, round(score, 3), example)
