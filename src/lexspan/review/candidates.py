"""The phrases of some texts that could be asked about, each with its uses."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from lexspan.documents import Entity
from lexspan.review.likeness import Company
from lexspan.review.phrases import Observation, Phrase, Sighting, coverage, observe
from lexspan.tagging.tagger import Tagger
from lexspan.terms.answers import is_text
from lexspan.text.names import name_key
from lexspan.text.words import words

CONTEXTS = 5
MOST_CANDIDATES = 10_000
LEAST_PLAIN_USES = 3  # of a word that neither the list nor the network puts forward
STRETCH = 8_000  # characters: a longer document counts as several
LONE_USE = 0.7  # how much of a phrase's first use is taken for chance
ARTICLES = {
    "en": "a an the",
    "es": "el la los las un una unos unas",
    "pt": "o a os as um uma uns umas",
    "fr": "le la les l un une des du",
    "it": "il lo la l i gli le un uno una",
    "ca": "el la l els les un una",
    "de": "der die das den dem des ein eine einen einem einer eines",
    "nl": "de het een",
    "sv": "en ett",
    "da": "en et",
    "no": "en ei et",
    "hu": "a az egy",
    "el": "ο η το οι τα τον την του της των ένας μια ένα",
}


class Use(NamedTuple):
    document: int
    start: int
    end: int
    tagged: bool

    @property
    def stretch(self) -> tuple[int, int]:
        return self.document, self.start // STRETCH


@dataclass
class Candidate(Phrase):
    """A phrase, with its uses outside longer mentions."""

    uses: list[Use] = field(default_factory=list)
    company: Company = field(default_factory=Company)

    def contexts(self) -> list[Use]:
        """A few uses from all over the text, and from different documents if there are enough."""
        apart = list({use.stretch: use for use in self.uses}.values())
        uses = apart if len(apart) >= CONTEXTS else self.uses
        shown = min(CONTEXTS, len(uses))
        return [uses[at * len(uses) // shown] for at in range(shown)]

    def stake(self, tagged: bool) -> float:
        """How often new text will use it so. Repeats in one document, and a lone use, promise little."""
        counts = Counter(use.stretch for use in self.uses if use.tagged == tagged)
        return max(sum(count**0.5 for count in counts.values()) - LONE_USE, 0.0)

    def after_article(self, language: str) -> str | None:
        """The key of the rest, if it is an unlisted phrase that starts with an article."""
        first, *rest = self.company.inside
        if self.listed or not rest or first.casefold() not in ARTICLES.get(language, "").split():
            return None
        return name_key(self.name[len(first) :].lstrip("'’ "), language)


class Survey:
    """What a tagger makes of some texts."""

    def __init__(self, tagger: Tagger, texts: list[str]) -> None:
        self._language = tagger.language
        self._found: dict[str, Candidate] = {}
        self.entities: list[list[Entity]] = []
        listed = set()
        for document, observation in enumerate(observe(tagger, texts)):
            self._gather(document, observation)
            self.entities.append(observation.entities)
            listed |= {
                name_key(s.name, self._language) for s in observation.sightings.values() if s and s.listed
            }
        self.uses = sum(candidate.count for candidate in self._found.values())
        worthy = [
            candidate
            for candidate in self._found.values()
            if (candidate.chances or candidate.listed or candidate.count >= LEAST_PLAIN_USES)
            and is_text(candidate.name)
            and candidate.after_article(self._language) not in listed
        ]
        worthy.sort(key=lambda candidate: candidate.count + candidate.chances, reverse=True)
        self.candidates = worthy[:MOST_CANDIDATES]

    def _gather(self, document: int, observation: Observation) -> None:
        """Add a text's sightings, and its other words: the network may see nothing in a frequent name."""
        text, entities, sightings = observation
        spans, covered = words(text), coverage(text, entities)
        starts = [start for start, _ in spans]
        strings = [text[start:end] for start, end in spans]
        for span, word in zip(spans, strings, strict=True):
            if word[0].isalpha():
                sightings.setdefault(span, Sighting(word, "", 0.0))
        strings.append(".")  # it stands after the last word and, as index -1, before the first
        for (start, end), sighting in sightings.items():
            if not sighting or (not sighting.tagged and all(covered[start:end])):
                continue
            first, stop = bisect_left(starts, start), bisect_left(starts, end)
            if (name := name_key(sighting.name, self._language)) not in self._found:
                self._found[name] = Candidate(company=Company(inside=strings[first:stop] or [sighting.name]))
            candidate = self._found[name]
            candidate.add(sighting)
            candidate.uses.append(Use(document, start, end, sighting.tagged))
            candidate.company.before.append(strings[first - 1])
            candidate.company.after.append(strings[stop])
