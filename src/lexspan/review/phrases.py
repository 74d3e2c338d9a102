"""What a tagger makes of each phrase of a text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lexspan.display import context
from lexspan.documents import Entity
from lexspan.tagging.tagger import Tagger
from lexspan.text.names import name_key

TAGGED_VOTES = 10  # for a phrase's label, against one vote from a sighting that was only put forward
DOUBTFUL_SIGHTING = 0.5  # one sure sighting can be luck, so a score starts as if this much more had failed
EXAMPLE_WIDTH = 50  # characters on each side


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
        self.labels[sighting.label] += TAGGED_VOTES if sighting.tagged else int(sighting.chance > 0)

    @property
    def name(self) -> str:
        return " ".join(self.names.most_common(1)[0][0].split())

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0]

    @property
    def belief(self) -> float:
        return self.chances / self.count


class Observation(NamedTuple):
    text: str
    entities: list[Entity]
    """As `tag` gives them."""
    sightings: dict[tuple[int, int], Sighting | None]
    """By span. None stands for a span of which nothing is to be asked: an exclusion or an abbreviation."""


def observe(tagger: Tagger, texts: Iterable[str]) -> Iterator[Observation]:
    for draft in tagger.drafts(texts):
        sightings: dict[tuple[int, int], Sighting | None] = {}
        for start, end, chances in draft.proposals:
            likeliest = tagger.decoder.labels[chances.index(max(chances))]
            sightings[start, end] = Sighting(draft.text[start:end], likeliest, min(sum(chances), 1.0))
        for hit in draft.hits:
            span = hit.start, hit.end
            chance = proposed.chance if (proposed := sightings.get(span)) else 0.0
            sightings[span] = (
                None if hit.excluded else Sighting(hit.terms[0].text, hit.terms[0].label, chance, listed=True)
            )
        for entity in draft.entities:
            own = sightings.get(span := (entity.start, entity.end))
            # An abbreviation means what its document says, so no answer about it holds elsewhere.
            general = entity.source != "abbreviation"
            sightings[span] = own._replace(label=entity.label, tagged=True) if own and general else None
        yield Observation(draft.text, draft.entities, sightings)


class Suggestion(NamedTuple):
    term: str
    label: str
    count: int  # type: ignore[assignment]
    score: float
    example: str
    concept: str | None = None
    name: str | None = None
    """The listed concept that the term may mean: its id, if it has one, and its preferred name."""
    confidence: float | None = None


def with_concept(row: Suggestion, tagger: Tagger) -> Suggestion:
    if guess := tagger.linker.propose(row.term, row.label):
        return row._replace(concept=guess.concept, name=guess.name, confidence=round(guess.confidence, 2))
    return row


def suggest(tagger: Tagger, texts: Iterable[str]) -> list[Suggestion]:
    """The names that the model tags and its list lacks, best first."""
    found = _tally(tagger, texts, lambda sighting: sighting.tagged and not sighting.listed)
    rows = [
        _row(phrase, phrase.chances / (phrase.count + DOUBTFUL_SIGHTING), example)
        for phrase, example in found
    ]
    return sorted(rows, key=lambda row: -row.score)


def doubted_names(tagger: Tagger) -> set[str]:
    """The keys of the listed terms that training distrusted, always or in lower case."""
    names = tagger.decoder.doubted + tagger.decoder.doubted_in_lower_case
    return {name_key(name, tagger.language) for name in names}


def doubtful(tagger: Tagger, texts: Iterable[str]) -> list[Suggestion]:
    """The listed terms that training distrusted or that the network would not tag, most frequent first."""
    doubted = doubted_names(tagger)
    rows = [
        _row(phrase, phrase.belief, example)
        for phrase, example in _tally(tagger, texts, lambda sighting: sighting.listed)
        if name_key(phrase.name, tagger.language) in doubted or phrase.belief < tagger.decoder.threshold
    ]
    return sorted(rows, key=lambda row: (row.score - 1) * row.count)


def _tally(
    tagger: Tagger, texts: Iterable[str], wanted: Callable[[Sighting], bool]
) -> Iterable[tuple[Phrase, str]]:
    """Phrases with an example each. Memory follows the number of names, not the texts."""
    found: dict[str, tuple[Phrase, str]] = {}
    for text, entities, sightings in observe(tagger, texts):
        covered = coverage(text, entities)
        for (start, end), sighting in sightings.items():
            if not (sighting and wanted(sighting)) or (not sighting.tagged and any(covered[start:end])):
                continue
            if (name := name_key(sighting.name, tagger.language)) not in found:
                example, _ = context(text, [Entity(start, end, "")], EXAMPLE_WIDTH)
                found[name] = Phrase(), example.strip()
            phrase, _ = found[name]
            phrase.add(sighting)
    return found.values()


def coverage(text: str, entities: list[Entity]) -> bytearray:
    """Whether each character lies in a mention."""
    covered = bytearray(len(text))
    for entity in entities:
        covered[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
    return covered


def _row(phrase: Phrase, score: float, example: str) -> Suggestion:
    return Suggestion(phrase.name, phrase.label, phrase.count, round(score, 3), example)
