"""Where names start and end: the chance that one goes on from each word to the next, which is a tie."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from lexspan.model.features import INITIAL, PUNCTUATION, TITLE
from lexspan.terms.term import Term
from lexspan.text.words import Ints, Words
from lexspan.training.arrays import few_of_each, folds_of, following, lengths, preceding, unit
from lexspan.training.data.corpus import Corpus
from lexspan.training.labelling.likeness import Likeness
from lexspan.training.labelling.seeds import Seeds
from lexspan.training.regression import logistic, logit

CERTAIN = 20.0  # a logit
JOINERS = "-‐‑–.'’/&+#_・"  # between two words, with no space, these may lie within a name
SUFFIXES = "+#"  # and these end one, as in C++

_FOLDS, _USES_OF_A_PAIR, _AXES = 4, 2, 256
_PENALTY, _MARK_SCALE = 0.8, 0.22  # of the regression, and of its features that are no vectors
_MOST_TERMS = 200_000  # whose pairs of words are looked up


@dataclass(frozen=True)
class TieWeights:
    """What each clue adds to the logit of a tie. Each clue but the first two lies between 0 and 1."""

    learned: float = 1.2
    """The logit that the listed names' insides and edges teach, out of fold."""
    usual: float = -0.85
    """The logit of their share of ties, most of which is taken out: few names are as short as a list's."""
    always: float = -0.8
    alike: float = 1.2
    """The cosine of the two words' states."""
    namelike: float = 0.6
    """Both are like the words of one label's names."""
    long_names: float = 1.0
    """Both are like names, of a label whose names have several words."""
    capitals: float = 1.8
    """Both are capitalised, as the label's names are."""
    capitals_of_one_label: float = 1.5
    one_capital: float = -1.2
    """Only one of them is."""
    habitual: float = 3.0
    """One is seldom seen without the other, as in "status epilepticus"."""
    listed: float = 2.0
    """The two stand together in some term."""
    joined: float = 3.0
    """One is a mark that joins two name-like words, as in "Node.js"."""
    initial: float = 4.0
    """One is the stop in "Philip K. Dick", and the label's names are capitalised."""
    suffix: float = 6.0
    punctuation: float = -0.3


def tie_logits(
    vectors: np.ndarray, seeds: Seeds, words: Likeness, terms: Sequence[Term], weights: TieWeights
) -> np.ndarray:
    """(words,). The seeds' own insides and edges are judged like any others."""
    corpus = seeds.corpus
    marks, attached = corpus.cases == PUNCTUATION, corpus.gaps == 0
    namelike = np.where(seeds.inside, 1, words.overall).clip(0, 1)
    both_namelike = np.minimum(namelike, following(namelike))
    profiles = unit(np.where(seeds.inside[:, None], words.label_shares, words.by_label.clip(min=0)) + 1e-3)
    one_label = (profiles * following(profiles)).sum(axis=1)
    capital = words.proper * words.capital_habit
    capitals = words.proper * following(words.proper) * _either(words.capital_habit)
    between_words = attached & following(attached) & ~preceding(marks) & ~following(marks)
    joiner = corpus.is_one_of(JOINERS) & between_words
    joining = joiner * np.minimum(preceding(namelike), following(namelike))
    suffix = corpus.is_one_of(SUFFIXES) & attached & ~(following(attached) & ~following(marks))
    sizes = lengths(vectors)
    alike = np.append(np.einsum("ij,ij->i", vectors[:-1], vectors[1:]) / (sizes[:-1] * sizes[1:]), 0)

    # A match that ends amid capitals is often a part of a name, so it is no example of an edge.
    both_like = np.minimum(words.overall, following(words.overall))
    suspect = (capitals > 0.6) & (both_like > 0.1) & (one_label > 0.5)
    shapes = np.column_stack([following(attached), marks, following(marks), 3 * alike])
    learned, usual = _learned(vectors, shapes, seeds, suspect)
    clues = {
        "learned": learned,
        "usual": usual,
        "always": 1,
        "alike": alike,
        "namelike": both_namelike * one_label,
        "long_names": both_namelike * _either(words.label_shares @ seeds.habit(seeds.last > seeds.first)),
        "capitals": capitals,
        "capitals_of_one_label": capitals * one_label,
        "one_capital": abs(words.proper - following(words.proper)) * _either(capital) * ~_either(marks),
        "habitual": _habitual(corpus),
        "listed": _listed(corpus, terms) & ~seeds.goes_on,
        "joined": _either(joining),
        "initial": _either(_closes_initial(corpus) * following(words.capital_habit)),
        "suffix": following(suffix) & (~marks | suffix),
        "punctuation": _either(marks),
    }
    logits = sum(weight * clues[clue] for clue, weight in asdict(weights).items())
    return np.where(following(corpus.opens), -CERTAIN, logits)


def _either(values: np.ndarray) -> np.ndarray:
    """The greater of a word's value and the next one's."""
    return np.maximum(values, following(values))


def _closes_initial(corpus: Corpus) -> np.ndarray:
    """Whether each word is a stop between a lone capital and a capitalised word or another initial."""
    closes = corpus.stops_initial
    is_lone = ~preceding(preceding(closes))  # the S of "U.S. President" is not
    goes_on = following(corpus.cases == INITIAL) | (following(corpus.cases == TITLE) & is_lone)
    return np.asarray(closes & goes_on & ~following(corpus.opens))


def _pairs(words: Ints) -> Ints:
    """A number for each word with the next."""
    return words * 1_000_003 + following(words)


def _habitual(corpus: Corpus) -> np.ndarray:
    _, pair, together = np.unique(_pairs(corpus.folded), return_inverse=True, return_counts=True)
    counts = np.bincount(corpus.folded)[corpus.folded] + 1
    shares = (together[pair] - 1) / np.stack([counts, following(counts)])
    return np.asarray(shares.max(axis=0) * (shares.min(axis=0) > 0.02))  # "the" is habitual with nothing


def _listed(corpus: Corpus, terms: Sequence[Term]) -> np.ndarray:
    unknown = len(corpus.vocabulary)
    apart = "\n\ue000\n"  # a word that is in no text keeps the terms from making pairs with each other
    words = Words(apart.join(term.text for term in terms[:: len(terms) // _MOST_TERMS + 1])).strings()
    numbers = np.array([*(corpus.folded_numbers.get(word.casefold(), unknown) for word in words), unknown])
    return np.isin(_pairs(corpus.folded), _pairs(numbers))


def _learned(
    vectors: np.ndarray, shapes: np.ndarray, seeds: Seeds, suspect: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's logit, by a model that has not seen that pair; and the logit of ties among the examples."""
    corpus, pairs = seeds.corpus, _pairs(seeds.corpus.folded)
    edge = np.zeros(len(corpus), bool)
    edge[seeds.first - 1] = edge[seeds.last] = True
    taught = np.flatnonzero((seeds.goes_on | (edge & ~suspect)) & ~following(corpus.opens))
    taught = taught[few_of_each(pairs[taught], _USES_OF_A_PAIR)]
    tied, folds = seeds.goes_on[taught].astype(np.float32), folds_of(pairs, _FOLDS)

    vectors, axes = vectors[:, :_AXES], min(_AXES, vectors.shape[1])
    others = np.column_stack([_MARK_SCALE * shapes, np.ones(len(corpus))]).astype(np.float32)
    examples = np.hstack([vectors[taught], vectors[taught + 1], others[taught]])
    penalties = np.full(examples.shape[1], _PENALTY, np.float32)
    penalties[-1] = 0.02  # the bias is nearly free
    rests = (folds[taught] != fold for fold in range(_FOLDS))
    fits = [logistic(examples[rest], tied[rest], np.zeros_like(penalties), penalties) for rest in rests]
    of_word, of_next, of_others = np.split(np.stack(fits, axis=1), [axes, 2 * axes])
    by_fold = vectors @ of_word + following(vectors @ of_next) + others @ of_others
    return by_fold[np.arange(len(corpus)), folds], logit((tied.sum() + 1) / (len(tied) + 2))
