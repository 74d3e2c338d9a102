"""Choosing the questions whose answers put the most mentions right.

A yes gains the uses that the model misses, and a no gains those that it tags. So a question is worth the
first times the chance of a yes, plus the second times the chance of a no. Each answer refines the chances.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lexspan.model.spans import FLOOR
from lexspan.review.candidates import CONTEXTS, Candidate, Survey, Use
from lexspan.review.likeness import Likeness
from lexspan.review.phrases import doubted_names
from lexspan.tagging.matcher import Matcher
from lexspan.tagging.tagger import Tagger
from lexspan.terms.answers import ON_USES, Answer, Record, answers, heading
from lexspan.terms.term import Term
from lexspan.text.names import name_key
from lexspan.training.regression import logistic, sigmoid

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
BELIEF_RANGE = (0.002, 0.99)  # the network is never taken to be surer than this
LEAST_LIKENESS = 0.02
COMMON = 0.003  # the share of the text's uses above which a word counts as common
CLOSED = -1.0  # the worth of a question that is not to be asked


class Question(NamedTuple):
    candidate: Candidate
    label: str
    """The likeliest."""
    use: Use | None = None
    """The one use that is asked about, after "It depends"."""
    judged: int = 0
    """How many of its uses were judged before this one."""


class Questions:
    """Everything that could be asked about some texts."""

    def __init__(self, tagger: Tagger, texts: list[str]) -> None:
        survey = Survey(tagger, texts)
        self.texts, self.entities, self.candidates = texts, survey.entities, survey.candidates
        self._language, self._labels = tagger.language, tagger.labels
        self._keys = [name_key(candidate.name, self._language) for candidate in self.candidates]
        self._headings = [heading(candidate.name) for candidate in self.candidates]
        self._after_article = [candidate.after_article(self._language) for candidate in self.candidates]
        self._missed = np.array([candidate.stake(tagged=False) for candidate in self.candidates])
        self._tagged = np.array([candidate.stake(tagged=True) for candidate in self.candidates])
        if self.candidates:
            self._describe(tagger, survey.uses)

    def _describe(self, tagger: Tagger, all_uses: int) -> None:
        """Work out the features that no answer changes."""
        doubted = doubted_names(tagger)
        listed = np.array([candidate.listed for candidate in self.candidates])
        trusted = listed & [name not in doubted for name in self._keys]
        beliefs = np.array([candidate.belief for candidate in self.candidates])
        several_words = np.array([len(candidate.company.inside) > 1 for candidate in self.candidates])
        shares = np.array([candidate.count for candidate in self.candidates]) / all_uses
        commonness = np.log1p((shares / COMMON) ** 2) * (beliefs < FLOOR) * ~trusted
        unsure = beliefs.clip(*BELIEF_RANGE)
        self._log_odds = np.log(unsure / (1 - unsure))
        self._traits = np.column_stack([trusted, several_words, commonness])
        own_labels = np.array([self._one_hot(candidate.label) for candidate in self.candidates])
        opinions = own_labels * np.maximum(beliefs, trusted)[:, None]
        self._likeness = Likeness(tagger, [candidate.company for candidate in self.candidates], opinions)

    def _one_hot(self, label: str) -> list[bool]:
        return [label == other for other in self._labels]

    def next(self, records: list[Record], ranks: np.ndarray | None = None) -> Question | None:
        """What to ask after these lines of a decisions file, if anything is left.

        `ranks`, one for each candidate, takes the place of their worth, to compare another order with this.
        """
        if not self.candidates:
            return None
        filed = answers(records)
        named = {name_key(answer.phrase, self._language): answer for answer in filed.values()}
        answered = {
            row: answer
            for row, (title, name) in enumerate(zip(self._headings, self._keys, strict=True))
            if (answer := filed.get(title) or named.get(name))
        }
        chances, likeness = self._chances(answered)
        taken = _Taken(self.texts, records, self._language)

        def question(row: int, candidate: Candidate) -> Question:
            return Question(candidate, candidate.label or self._labels[likeness[row].argmax()])

        for row, answer in answered.items():
            if answer.verdict == "depends":
                asked = question(row, taken.remainder(self.candidates[row]))
                if on_use := self._next_use(asked, records):
                    return on_use
        worth = (
            chances * self._missed + (1 - chances) * self._tagged if ranks is None else ranks.astype(float)
        )
        worth[list(answered)] = CLOSED
        worth[[name in named for name in self._after_article]] = CLOSED
        narrowed: dict[int, Candidate] = {}
        # Taking uses away can only lower a worth, so it is done for the leaders alone.
        while worth[row := int(worth.argmax())] != CLOSED:
            if row in narrowed:
                return question(row, narrowed[row])
            rest = narrowed[row] = taken.remainder(self.candidates[row])
            if not rest.uses:
                worth[row] = CLOSED
            elif ranks is None:
                worth[row] = chances[row] * rest.stake(False) + (1 - chances[row]) * rest.stake(True)
        return None

    def _next_use(self, question: Question, records: list[Record]) -> Question | None:
        name = name_key(question.candidate.name, self._language)
        on_uses = (record for record in records if record["answer"] in ON_USES)
        own = [r for r in on_uses if name_key(r.get("corrects", r["phrase"]), self._language) == name]
        left = [
            use
            for use in question.candidate.contexts()
            if not any(_is_about(record, self.texts[use.document], use) for record in own)
        ]
        return question._replace(use=left[0], judged=len(own)) if left and len(own) < CONTEXTS else None

    def _chances(self, answered: dict[int, Answer]) -> tuple[np.ndarray, np.ndarray]:
        """The chance of a yes (candidates,), and the likeness to each label's names (candidates, labels)."""
        labels = {row: a.label for row, a in answered.items() if a.verdict in ("accept", "reject")}
        likeness = self._likeness.given({row: self._one_hot(label) for row, label in labels.items()})
        log_likeness = np.log(likeness.sum(axis=1).clip(0, 1) + LEAST_LIKENESS)
        features = np.column_stack([np.ones(len(likeness)), self._log_odds, log_likeness, self._traits])
        yes = np.array([bool(label) for label in labels.values()], float)
        weights = logistic(features[list(labels)], yes, PRIOR, FREEDOM**-2)
        return sigmoid(features @ weights), likeness


class _Taken:
    """The uses that the answers have settled: the corrected ones, and parts of longer accepted names."""

    def __init__(self, texts: list[str], records: list[Record], language: str) -> None:
        accepted = [answer for answer in answers(records).values() if answer.verdict == "accept"]
        self._texts = texts
        self._corrections = [answer.record for answer in accepted if "wrong_span" in answer.record]
        self._matcher = Matcher.of([Term(answer.phrase, answer.label) for answer in accepted], [], language)
        self._reach = 2 * max((len(answer.phrase) for answer in accepted), default=0)

    def remainder(self, candidate: Candidate) -> Candidate:
        floors = [max(use.start - self._reach, 0) for use in candidate.uses]
        pairs = list(zip(candidate.uses, floors, strict=True))
        windows = [self._texts[use.document][floor : use.end + self._reach] for use, floor in pairs]
        left = []
        for (use, floor), hits in zip(pairs, self._matcher.hits(windows), strict=True):
            start, end = use.start - floor, use.end - floor
            overlapping = (hit for hit in hits if hit.start < end and hit.end > start)
            outgrown = any(hit.start < start or hit.end > end for hit in overlapping)
            corrected = any(_is_about(record, self._texts[use.document], use) for record in self._corrections)
            if not outgrown and not corrected:
                left.append(use)
        return replace(candidate, uses=left, count=len(left))


def _is_about(record: Record, text: str, use: Use) -> bool:
    """Whether a line that quotes a sentence was the answer on a use."""
    start, end = record.get("wrong_span") or record["span"]
    opening = use.start - start
    return (
        opening >= 0 and end - start == use.end - use.start and text.startswith(record["sentence"], opening)
    )
