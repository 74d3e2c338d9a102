"""Choosing the questions whose answers put the most mentions right.

A yes gains the uses that the model misses, and a no gains those that it tags. So a question is worth the
first times the chance of a yes, plus the second times the chance of a no. Each answer refines the chances.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lexspan.documents import Entity
from lexspan.model import features as inputs
from lexspan.model.networks import Student
from lexspan.review.phrases import Phrase, Sighting, coverage, key, observe
from lexspan.tagging.decoding import FLOOR
from lexspan.tagging.tagger import Tagger
from lexspan.terms.answers import is_text
from lexspan.terms.term import Term
from lexspan.text.words import words

CONTEXTS = 5
MOST_CANDIDATES = 10_000
# Each feature's weight in the log odds of a yes before any answer, and how far answers may move it.
PRIOR, FREEDOM = np.array(
    [
        (0.7, 0.7),  # always 1
        (0.7, 0.15),  # the network's log odds
        (1.3, 0.3),  # the log of its likeness to names
        (0.6, 1.0),  # whether it is a trusted term
        (0.5, 0.5),  # whether it has several words
        (-1.5, 0.3),  # how common it is, if the network sees nothing in it: "the"
    ]
).T
COMMON = 0.003  # the share of the text's uses above which a word counts as common
RIDGE = 10.0
ANSWER_WEIGHT = 5.0


class Use(NamedTuple):
    document: int
    start: int
    end: int
    tagged: bool


@dataclass
class Question(Phrase):
    """A phrase, with its uses outside longer mentions."""

    uses: list[Use] = field(default_factory=list)
    inside: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def contexts(self) -> list[Use]:
        """A few uses from all over the text, and from different documents if there are enough."""
        uses = list({use.document: use for use in self.uses}.values())
        uses = uses if len(uses) >= CONTEXTS else self.uses
        shown = min(CONTEXTS, len(uses))
        return [uses[at * len(uses) // shown] for at in range(shown)]

    def stake(self, tagged: bool) -> float:
        """How often new text will use it so. Repeats in one document, and a lone use, promise little."""
        counts = Counter(use.document for use in self.uses if use.tagged == tagged)
        return max(sum(count**0.5 for count in counts.values()) - 0.7, 0.0)


class Questions:
    """Everything that could be asked about some texts."""

    def __init__(self, tagger: Tagger, texts: list[str]) -> None:
        self.texts = texts
        self.entities: list[list[Entity]] = []
        found: dict[str, Question] = {}
        for text, entities, seen in observe(tagger, texts):
            _gather(found, len(self.entities), text, entities, seen)
            self.entities.append(entities)
        worthy = [q for q in found.values() if (q.chances or q.listed or q.count > 2) and is_text(q.name)]
        self.all = sorted(worthy, key=lambda question: -question.count - question.chances)[:MOST_CANDIDATES]
        self._rows = {key(question.name): row for row, question in enumerate(self.all)}
        self._labels = tagger.labels
        self._missed, self._tagged = (
            np.array([q.stake(tagged) for q in self.all]) for tagged in (False, True)
        )
        self._vectors = _vectors(tagger, self.all) if self.all else np.zeros((0, 1))
        doubted = set(map(key, tagger.decoder.doubted))
        self._trusted = np.array([q.listed and key(q.name) not in doubted for q in self.all], bool)
        self._beliefs = np.array([question.belief for question in self.all])
        self._own = np.array([[q.label == label for label in self._labels] for q in self.all]).reshape(
            -1, len(self._labels)
        )
        shares = np.array([q.count for q in self.all]) / sum(q.count for q in found.values())
        self._fixed: list[np.ndarray] = [
            self._trusted,
            np.array([len(question.inside) > 1 for question in self.all]),
            np.log1p((shares / COMMON) ** 2) * (self._beliefs < FLOOR) * ~self._trusted,
        ]

    def best(self, answers: Mapping[str, Term | None]) -> tuple[Question, str] | None:
        """The best open question, if any is left, with its likeliest label."""
        answered = {self._rows[name]: term for name, term in answers.items() if name in self._rows}
        if len(answered) == len(self.all):
            return None
        known = {row: term.label for row, term in answered.items() if term}
        likeness = self._likeness(known)
        chance = _chances(self._features(likeness), {row: bool(label) for row, label in known.items()})
        gain = chance * self._missed + (1 - chance) * self._tagged
        gain[list(answered)] = -1
        left: dict[int, Question] = {}
        while gain[row := int(gain.argmax())] >= 0:  # a gain can only fall, so only the leaders are narrowed
            if row in left:
                return left[row], left[row].label or self._labels[likeness[row].argmax()]
            left[row] = rest = self.remainder(self.all[row], answers)
            gain[row] = (
                chance[row] * rest.stake(False) + (1 - chance[row]) * rest.stake(True) if rest.uses else -1
            )
        return None

    def remainder(self, question: Question, answers: Mapping[str, Term | None]) -> Question:
        """A question without the uses that lie inside a longer name which the user has accepted."""
        uses, own = question.uses, key(question.name).lower()
        for name, term in answers.items():
            if term and term.label and own.rstrip("s") in name.lower() and own != name.lower():
                longer = re.compile(r"[-\s]*".join(map(re.escape, term.text.split())), re.IGNORECASE)
                reach = 2 * len(term.text)
                uses = [use for use in uses if not _within(longer, reach, self.texts[use.document], use)]
        return replace(question, uses=uses, count=len(uses))

    def _features(self, likeness: np.ndarray) -> np.ndarray:
        """(questions, features), in the order of `PRIOR`."""
        belief, like = self._beliefs.clip(0.002, 0.99), likeness.sum(axis=1).clip(0, 1) + 0.02
        return np.column_stack(
            [np.ones(len(like)), np.log(belief / (1 - belief)), np.log(like), *self._fixed]
        )

    def _likeness(self, known: dict[int, str]) -> np.ndarray:
        """(questions, labels): what a ridge regression on all the other phrases makes of each.

        The network has learned its own training text by heart, mistakes too. This second opinion has not.
        """
        wanted, weights = (
            self._own * np.maximum(self._beliefs, self._trusted)[:, None],
            np.ones((len(self.all), 1)),
        )
        for row, label in known.items():
            wanted[row], weights[row] = [label == other for other in self._labels], ANSWER_WEIGHT
        vectors, weighted = self._vectors, self._vectors * weights
        solved = weighted @ np.linalg.inv(vectors.T @ weighted + RIDGE * np.eye(vectors.shape[1]))
        leverage = (solved * vectors).sum(axis=1, keepdims=True)
        return (vectors @ (solved.T @ wanted) - leverage * wanted) / (1 - leverage)


def _within(pattern: re.Pattern[str], reach: int, text: str, use: Use) -> bool:
    near = pattern.finditer(text, max(use.start - reach, 0), use.end + reach)
    return any(found.start() < use.end and found.end() > use.start for found in near)


def _chances(features: np.ndarray, answers: dict[int, bool]) -> np.ndarray:
    """The chance of a yes: a logistic regression on the answers, which starts from `PRIOR`."""
    weights, seen, precision = PRIOR, features[list(answers)], np.diag(FREEDOM**-2)
    for _ in range(30):  # a bound on the curvature makes each step safe
        slope = seen.T @ (list(answers.values()) - _sigmoid(seen @ weights)) - precision @ (weights - PRIOR)
        weights = weights + np.linalg.solve(seen.T @ seen / 4 + precision, slope)
    return _sigmoid(features @ weights)


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2


def _gather(
    found: dict[str, Question],
    document: int,
    text: str,
    entities: list[Entity],
    seen: dict[tuple[int, int], Sighting | None],
) -> None:
    """Add a text's sightings, and its other words: the network may see nothing in a frequent name."""
    spans, covered = words(text), coverage(text, entities)
    strings, starts = [*(text[start:end] for start, end in spans), "."], [start for start, _ in spans]
    for span, word in zip(spans, strings, strict=False):
        if word[0].isalpha():
            seen.setdefault(span, Sighting(word, "", 0.0))
    for (start, end), sighting in seen.items():
        if sighting and (sighting.tagged or not all(covered[start:end])):
            first, stop = bisect_left(starts, start), bisect_right(starts, end - 1)
            if (question := found.get(name := key(sighting.name))) is None:
                question = found[name] = Question(inside=strings[first:stop])
            question.add(sighting)
            question.uses.append(Use(document, start, end, sighting.tagged))
            question.before.append(strings[first - 1])
            question.after.append(strings[stop])


def _vectors(tagger: Tagger, questions: list[Question]) -> np.ndarray:
    """(questions, size): the mean vectors of a phrase's own words, of those before it and of those after."""
    sides = [[getattr(question, side) for question in questions] for side in ("inside", "before", "after")]
    rows = {word: at for at, word in enumerate({word: 0 for side in sides for some in side for word in some})}
    table = _word_vectors(tagger, list(map(inputs.plain, rows)))
    parts = [np.ones((len(questions), 1))]
    for side in sides:
        means = np.array([table[[rows[word] for word in some]].mean(axis=0) for some in side])
        means -= means.mean(axis=0)
        parts.append(means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9))
    return np.hstack(parts)


def _word_vectors(tagger: Tagger, plain: list[str]) -> np.ndarray:
    """The student's. Other networks have none, so there words are alike by their letters."""
    if isinstance(tagger.network, Student):
        return tagger.network.word_vectors(plain)
    buckets, counts = inputs.ngrams(plain)
    table = np.random.default_rng(0).standard_normal((inputs.NGRAM_BUCKETS, 96), np.float32)
    return np.add.reduceat(table[buckets], np.cumsum(counts) - counts) / np.sqrt(counts)[:, None]
