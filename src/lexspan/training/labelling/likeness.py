"""How like the words of the listed names each word is, in its sentence.

Every word is scored by a regression that has not seen it, nor its name if it lies in one. So the listed
names are spies: their scores show what a name that the list lacks would get.
"""

from dataclasses import dataclass

import numpy as np

from lexspan.model.features import LOWER
from lexspan.model.spans import softmax
from lexspan.training.arrays import few_of_each, folds_of, group_means, name_likeness
from lexspan.training.data.corpus import Corpus
from lexspan.training.labelling.seeds import Seeds, repeat_weights
from lexspan.training.regression import ridge_out_of_fold

FOLDS = 5
USES_OF_A_WORD = 5  # that the regression learns from
PENALTY = 5.0  # strong, since the unlisted names are among its negative examples
LABEL_SHARPNESS = 8.0  # turns a word's scores into shares of the labels


@dataclass
class Likeness:
    """Scores are about 1 for a typical word of a name, and 0 for an ordinary word. A row is a word."""

    by_label: np.ndarray  # (words, labels)
    overall: np.ndarray
    """For any label: the mean of this use and of all the word's uses."""
    here: np.ndarray
    """For any label, of this use alone."""
    ending: np.ndarray
    """How like the last word of a name it is."""
    noise: float
    """The spread of ordinary words' scores."""
    label_shares: np.ndarray  # (words, labels)
    proper: np.ndarray
    """From 0 to 1: how surely the word has a capital of its own."""
    capital_habit: np.ndarray
    """The share of its label's names that are capitalised in this text."""


def score_words(vectors: np.ndarray, seeds: Seeds) -> Likeness:
    corpus, inside = seeds.corpus, seeds.inside
    # A word within one name is another example than the same word elsewhere.
    examples = corpus.folded + inside * (seeds.word_phrase + 1) * len(corpus.vocabulary)
    _, example, counts = np.unique(examples, return_inverse=True, return_counts=True)
    rows, uses = few_of_each(example, USES_OF_A_WORD), counts[example]
    weights = (repeat_weights(uses) * uses / np.minimum(uses, USES_OF_A_WORD))[rows]
    folds = np.where(inside, seeds.word_phrase % FOLDS, folds_of(corpus.folded, FOLDS))

    labels = seeds.word_label[:, None] == np.arange(seeds.labels)
    wanted = np.column_stack([labels, inside & ~seeds.goes_on])[rows].astype(np.float32)
    scores = ridge_out_of_fold(vectors, folds, rows, wanted, weights, PENALTY)
    own, ending = (
        scores[:, part] / _typical(scores[rows, part], wanted[:, part], weights)
        for part in (slice(-1), slice(-1, None))
    )
    by_label = (own + group_means(corpus.words, own)[corpus.words]) / 2

    def for_any_label(scores: np.ndarray) -> np.ndarray:
        found, spies = name_likeness(scores), inside[rows]
        median = np.quantile(found[rows[spies]], 0.5, weights=weights[spies], method="inverted_cdf")
        return np.asarray(found / max(median, found[rows].std(), 1e-6))

    overall = for_any_label(by_label)
    noise = 1.48 * np.median(abs(overall[rows] - np.median(overall[rows])))  # as a standard deviation
    shares = np.where(inside[:, None], labels, softmax(LABEL_SHARPNESS * by_label))
    capital = np.array([word.isalpha() and word != word.lower() for word in corpus.vocabulary])[corpus.words]
    telling = ~corpus.opens[seeds.first] + 0.01  # any sentence starts with a capital
    habit = seeds.habit(capital[seeds.first] & capital[seeds.last], telling)
    return Likeness(
        by_label=by_label,
        overall=overall,
        here=for_any_label(own),
        ending=ending[:, 0],
        noise=max(float(noise), 0.01),
        label_shares=shares,
        proper=_proper(corpus, capital),
        capital_habit=shares @ habit,
    )


def _typical(scores: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(columns,): the spies' mean score. A column with few spies is taken to be as clear as the others."""
    spies = weights[:, None] * wanted
    sums, counts = (spies * scores).sum(axis=0), spies.sum(axis=0)
    spreads = np.sqrt(weights @ scores**2 / weights.sum()) + 1e-9
    clarity = (sums / spreads).sum() / counts.sum()
    return np.asarray(np.maximum((sums + 2 * clarity * spreads) / (counts + 2), spreads))


def _proper(corpus: Corpus, capital: np.ndarray) -> np.ndarray:
    """At a sentence's start, and in a headline, a capital counts as far as the word has one elsewhere."""
    lower, sentence = corpus.cases == LOWER, np.cumsum(corpus.opens)
    in_headline = np.bincount(sentence, lower)[sentence] == 0
    with_capital = np.bincount(corpus.folded, capital & ~corpus.opens)
    elsewhere = (with_capital + 0.3) / (with_capital + np.bincount(corpus.folded, lower) + 0.5)
    return np.asarray(capital * np.where(corpus.opens | in_headline, elsewhere[corpus.folded], 1))
