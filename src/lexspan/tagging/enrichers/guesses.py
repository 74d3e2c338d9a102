"""Proposing the listed concept that an unlisted name means."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexspan.model.meanings import Floats, Meanings, words_of
from lexspan.tagging.enrichers.nearest import Nearest, highest
from lexspan.tagging.enrichers.resemblance import (
    ENCODER,
    PIECES,
    SPELLING,
    TUNED,
    WEIGHTS,
    initials,
    word_evidence,
)
from lexspan.terms.term import Term
from lexspan.text.words import Ints

CANDIDATES = 30
"""How many of the list's spellings are taken for their trigrams, and again for their meaning."""
MOST_SEARCHED_BY_MEANING = 300_000
"""Past so many spellings, meaning only weighs the candidates that trigrams find."""
SHORT_LIST, LONG_LIST = 100, 10_000
LEAST_CONFIDENCE = (0.5, 0.14)
"""For a proposal from a short list, and from a long one, in which many near concepts share the chance."""
LEAST_SYNONYMS = 1_000
"""Fewer are too few to tune vectors on."""
MOST_WORDS = 30
_CACHED_NAMES = 20_000


class Guess(NamedTuple):
    """The concept that a name may mean."""

    concept: str | None
    """None if the list has no id for it."""
    name: str
    confidence: float
    """From 0 to 1."""


class Evidence(NamedTuple):
    """The terms that a name may mean."""

    terms: list[Term]
    spellings: Ints
    values: Floats
    """(terms, kinds of evidence), in the order of `WEIGHTS`."""
    case: int
    """Which of the weights apply."""

    def odds(self) -> Floats:
        return self.values @ np.array([weights[self.case] for weights in WEIGHTS.values()], np.float32)

    def best_of_each_concept(self) -> list[int]:
        """The place of each concept's best term, the likeliest concept first."""
        best: dict[str, int] = {}
        for at in np.argsort(-self.odds(), kind="stable").tolist():
            best.setdefault(concept_of(self.terms[at]), at)
        return list(best.values())


def concept_of(term: Term) -> str:
    """What the terms of one concept share. A term without an id is its own concept, or its name's."""
    return term.concept or preferred_name(term).casefold()


def preferred_name(term: Term) -> str:
    return term.name or term.text


class Guesser:
    """Weighs the concepts of one label against each other, and against none of them."""

    def __init__(self, terms: list[Term], meanings: Meanings | None) -> None:
        self._meanings = meanings
        by_spelling = defaultdict(list)
        for term in terms:
            if spelling := " ".join(words_of(term.text)):
                by_spelling[spelling].append(term)
        self.spellings, self.terms = list(by_spelling), list(by_spelling.values())
        self._synonyms = Counter(map(concept_of, terms))
        self._uses = Counter(word for spelling in self.spellings for word in spelling.split())
        self._nearest = Nearest(self.spellings)
        is_tuned = meanings and meanings.is_tuned and len(terms) - len(self._synonyms) >= LEAST_SYNONYMS
        self._usual_case = TUNED if is_tuned else PIECES if meanings else SPELLING
        sizes = np.log([len(self.spellings) or 1, SHORT_LIST, LONG_LIST])
        self._least_confidence = np.interp(sizes[0], sizes[1:], LEAST_CONFIDENCE)
        self._weighed = lru_cache(_CACHED_NAMES)(self._weigh)

    def guess(self, name: str, nearby: Collection[str] = ()) -> Guess | None:
        """The likeliest concept, if any fits. `nearby` are the document's: a text comes back to them."""
        terms, odds, bonus = self._weighed(name)
        if not terms:
            return None
        chances = np.exp(odds + bonus * np.array([concept_of(term) in nearby for term in terms]))
        best = int(chances.argmax())
        confidence = float(chances[best] / (1 + chances.sum()))  # the 1 stands for no concept
        if confidence < self._least_confidence:
            return None
        return Guess(terms[best].concept, preferred_name(terms[best]), confidence)

    def nearness(self, name: str) -> float:
        """The chance that a name means some concept of the list, whichever it is."""
        total = float(np.exp(self._weighed(name)[1]).sum())
        return total / (1 + total)

    def _weigh(self, name: str) -> tuple[list[Term], Floats, float]:
        """Each concept's best term, its log odds, and what they gain if the document names the concept."""
        if (evidence := self.evidence(name)) is None:
            return [], np.zeros(0, np.float32), 0.0
        best = evidence.best_of_each_concept()
        bonus = WEIGHTS["in the document"][evidence.case]
        return [evidence.terms[at] for at in best], evidence.odds()[best], bonus

    def digest(self, name: str) -> str:
        """The key of a name's comparisons. They number this list's spellings, so another list finds none."""
        key = f"{self._fingerprint} {' '.join(words_of(name))}"
        return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]

    @cached_property
    def _fingerprint(self) -> str:
        return hashlib.sha256("\n".join(self.spellings).encode(errors="replace")).hexdigest()

    @cached_property
    def _vectors(self) -> Floats | None:
        if not self._meanings or len(self.spellings) > MOST_SEARCHED_BY_MEANING:
            return None
        return self._meanings.vectors([spelling.split() for spelling in self.spellings])

    @cached_property
    def _initials(self) -> np.ndarray:
        return np.array([initials(spelling.split()) for spelling in self.spellings], object)

    def evidence(self, name: str) -> Evidence | None:
        words = words_of(name)
        if not 0 < len(words) <= MOST_WORDS or not self.spellings:
            return None
        trigrams = self._nearest.similarities(" ".join(words))
        compared = dict(self._meanings.comparisons.get(self.digest(name), [])) if self._meanings else {}
        candidates = np.array(list(compared)) if compared else self._candidates(words, trigrams)
        # One spelling may belong to several concepts.
        spellings = np.repeat(candidates, [len(self.terms[at]) for at in candidates])
        terms = [term for at in candidates for term in self.terms[at]]
        term_words = [self.spellings[at].split() for at in spellings]
        preferred_words = [
            words_of(preferred_name(term)) or own for term, own in zip(terms, term_words, strict=True)
        ]

        values = {
            "any concept": 1.0,
            "length of the list": np.log(max(len(self.spellings) / SHORT_LIST, 1)),
            "trigrams": trigrams[spellings],
            "encoder": [compared.get(at, 0.0) for at in spellings],
            **word_evidence(words, term_words, self._meanings),
            **self._generality(terms, preferred_words),
        }
        if self._meanings:
            vector = self._meanings.vectors([words])[0]
            values["meaning"] = self._meanings.vectors(term_words) @ vector
            values["meaning of the preferred name"] = self._meanings.vectors(preferred_words) @ vector
        table = np.zeros((len(terms), len(WEIGHTS)), np.float32)
        for column, kind in enumerate(WEIGHTS):
            table[:, column] = values.get(kind, 0.0)
        return Evidence(terms, spellings, table, ENCODER if compared else self._usual_case)

    def _candidates(self, words: list[str], trigrams: NDArray[np.float64]) -> Ints:
        found = highest(trigrams, CANDIDATES)
        if self._meanings and self._vectors is not None:
            by_meaning = self._vectors @ self._meanings.vectors([words])[0]
            found = np.union1d(found, highest(by_meaning, CANDIDATES))
        if len(self.spellings) < LONG_LIST and len(words) == 1:  # in a long list, any initials fit something
            found = np.union1d(found, np.flatnonzero(self._initials == words[0]))
        return found

    def _generality(self, terms: list[Term], preferred_words: list[list[str]]) -> dict[str, Floats]:
        """Signs of a broad concept, which is what a name that says little tends to mean."""
        concepts = list(map(concept_of, terms))
        among_candidates = Counter(concepts)
        rarest_uses = [min(self._uses[word] for word in words) or 1 for words in preferred_words]
        return {
            "synonyms": np.log([self._synonyms[concept] for concept in concepts]),
            "agreeing synonyms": np.log([among_candidates[concept] for concept in concepts]),
            "words in the preferred name": np.log([len(words) for words in preferred_words]),
            "common preferred name": np.log(rarest_uses),
        }
