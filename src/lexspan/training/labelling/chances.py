"""Weighing the clues about each candidate span. The same weights serve every job."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from lexspan.model.features import ALPHANUMERIC, DIGITS, PUNCTUATION
from lexspan.training.data.corpus import Corpus
from lexspan.training.labelling.candidates import Candidates
from lexspan.training.labelling.coverage import Coverage
from lexspan.training.labelling.likeness import Likeness
from lexspan.training.labelling.phrases import Phrases
from lexspan.training.labelling.seeds import Seeds
from lexspan.training.regression import logit

_WEAK_SPIES = 0.15  # the share of listed phrases that score below what counts as a weak name
NAMELIKE_USE = 0.7  # a likeness at which a term's missing capital no longer counts
_ALIKE = (0.78, 0.9)  # the weak names' score over the typical one's, from prose to a form
_NEAR = (0.7, 0.9)  # a phrase's score over the typical name's, from unlike to the same
_LISTED_CAPITALS = (0.2, 0.35)  # the share of capitalised words that are matched, from usual to telling
_LISTED_WORDS = (0.1, 0.18)  # the same of all words
_PROPER = 0.6  # how surely a word must have a capital of its own to count as capitalised
_STRICT_HABIT = 4  # a power, so that only a label whose names nearly all have capitals gains by them
_CLEAR_LEAD = 0.4  # of a label over the next
_COMMON = 2e-4  # the share of the text above which a phrase is more and more likely to be a common noun


@dataclass(frozen=True)
class UnlistedWeights:
    """What each clue adds to the logit that an unlisted span is a name."""

    always: float = 0.8
    name: float = 0.2
    name_by_resemblance: float = 0.6
    """The logits of the two chances in `Coverage`."""
    missed: float = 0.9
    """The log of the chance that the list would lack it."""
    above_weak: float = 2.5
    """How far it resembles the listed names more than the weakest of them do."""
    evenness: float = -3.4
    """How near those weakest come to the typical ones. If listed names vary much, unlisted ones do too."""
    one_of_a_kind: float = 4.0
    """The listed names are all used alike, as in forms and logs, and it is used as they are."""
    above_noise: float = 1.1
    """The log of how far its words stand out from ordinary ones."""
    far_above_noise: float = 1.35
    edges: float = 1.2
    """The log of the chance of its edges."""
    width: float = 1.4
    """The log of its number of words, which offsets what each tie costs."""
    ending: float = 1.0
    common: float = -0.9
    """The log of how frequent it is, for a name. "Drug" and "band" are used like names, and name the kind."""
    fragment: float = -0.1
    """The log of how much more frequent its rarest word is than the phrase."""
    capitalised: float = 0.4
    """It has capitals, as its label's names do."""
    uncapitalised: float = -1.5
    """It lacks them."""
    capitals_mark_names: float = 4.0
    """It has them, and the list has so many of the words with capitals that most others must be names too."""
    crowded: float = 2.5
    """The list has so many of the text's words, as in work orders, that few phrases are anything else."""
    unsure_label: float = -2.5
    """It is as like one label's names as another's, as names of a kind that is not listed are."""
    kind: float = -0.5
    """It is its label's own name."""


@dataclass(frozen=True)
class ListedWeights:
    """The same for a match."""

    always: float = -2.4
    bounded: float = 4.0
    resemblance: float = 1.35
    this_use: float = 1.5
    """How like a name its words are in this sentence."""
    width: float = 0.95
    uncapitalised: float = -3.0
    kind: float = -2.0
    ordinary_use: float = -5.0
    """The term has a capital, and here it has none and is not used like a name: "free gym access"."""


def clues(
    matched: Seeds,
    labels: Sequence[str],
    candidates: Candidates,
    words: Likeness,
    phrases: Phrases,
    coverage: Coverage,
    lowered: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each clue, for each span. `lowered` says how far a match's lack of its term's capital is telling."""
    corpus = matched.corpus
    first, last, phrase = candidates.first, candidates.last, candidates.phrase
    scores = (phrases.resemblance + phrases.word_likeness) / 2
    spies = scores[phrases.listed]
    weak, typical = np.quantile(spies, _WEAK_SPIES), max(float(np.median(spies)), 0.2)
    whole_uses = np.bincount(phrase, candidates.bounded)
    usual_uses = max(_COMMON * len(corpus), 2 * float(np.median(whole_uses[phrases.listed])))
    counts = candidates.counts[phrase]
    rarest = candidates.over_words(np.minimum, np.bincount(corpus.folded)[corpus.folded])
    deviations = phrases.word_likeness[phrase] / words.noise
    this_use = candidates.span_means(words.here).clip(0, 1)
    habit = candidates.span_means(words.capital_habit)
    ends_caseless = np.isin(corpus.cases[last], (DIGITS, ALPHANUMERIC, PUNCTUATION))
    capitals = np.minimum(words.proper[first], words.proper[last] + ends_caseless)
    one_of_a_kind = np.interp(weak / typical, _ALIKE, [0, 1]) * np.interp(scores / typical, _NEAR, [0, 1])
    listed_words = np.mean(matched.inside & (corpus.gaps > 0))  # characters of one word do not add up
    is_proper = words.proper > _PROPER
    listed_capitals = matched.inside[is_proper].sum() / (is_proper.sum() + 1)
    telling_capitals = habit**_STRICT_HABIT * np.interp(listed_capitals, _LISTED_CAPITALS, [0, 1])
    return {
        "always": np.ones(len(first)),
        "name": logit(coverage.name).clip(-6, 6)[phrase],
        "name_by_resemblance": logit(coverage.name_by_resemblance).clip(-6, 6)[phrase],
        "missed": np.log(1 - 0.98 * coverage.listed)[phrase],
        "above_weak": ((scores - weak) / typical).clip(-0.6, 0.3)[phrase],
        "evenness": np.full(len(first), np.clip(weak / typical, 0.45, 0.75)),
        "one_of_a_kind": one_of_a_kind[phrase],
        "above_noise": np.log1p(deviations.clip(0, 8)),
        "far_above_noise": np.interp(deviations, [2, 6], [0, 1]),
        "unsure_label": (1 - phrases.label_lead / _CLEAR_LEAD).clip(min=0)[phrase],
        "edges": np.log(candidates.bounded_blind + 1e-3),
        "bounded": candidates.bounded,
        "resemblance": phrases.overall.clip(max=1)[phrase],
        "this_use": this_use,
        "width": np.log(last - first + 1),
        "ending": words.ending[last],
        "common": np.log1p(whole_uses / usual_uses)[phrase],
        "fragment": np.log(rarest / counts),
        "capitalised": habit * (words.proper[first] + words.proper[last]) / 2,
        "uncapitalised": habit**2 * (1 - capitals),
        "capitals_mark_names": telling_capitals * np.minimum(words.proper[first], words.proper[last]),
        "crowded": np.full(len(first), np.interp(listed_words, _LISTED_WORDS, [0, 1])),
        "kind": _names_a_label(corpus, labels)[first] & (first == last),
        "ordinary_use": lowered * (1 - this_use / NAMELIKE_USE).clip(min=0),
    }


def weigh(found: dict[str, np.ndarray], weights: UnlistedWeights | ListedWeights) -> np.ndarray:
    return np.asarray(sum(weight * found[clue] for clue, weight in asdict(weights).items()))


def _names_a_label(corpus: Corpus, labels: Sequence[str]) -> np.ndarray:
    words = [word for label in labels for word in re.findall(r"[^\W_]{3,}", label.casefold())]
    return corpus.is_one_of([*words, *(f"{word}s" for word in words)])
