"""The evidence that a name means the same as a listed one, and the weight of each piece of it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from lexspan.model.meanings import Floats, Meanings, unit

Words = Sequence[str]

SPELLING, PIECES, TUNED, ENCODER = range(4)
"""What there is to go by: no vectors; the pieces' vectors; those, tuned on the list; the encoder's view."""

WEIGHTS = {  # in log odds, for each of those four cases; benchmarks/concept_weights.py prints them
    "any concept": (-4.71, -7.19, -8.03, -7.32),
    "length of the list": (-0.77, -1.24, -0.60, -0.90),
    "trigrams": (8.36, 3.38, 3.61, 0.00),
    "meaning": (0.00, 2.50, 6.39, 0.00),
    "meaning of the preferred name": (0.00, 2.50, 0.31, 0.00),
    "encoder": (0.00, 0.00, 0.00, 13.32),
    "the term's words": (3.22, 6.34, 2.00, 0.00),
    "the name's least word": (1.96, 1.74, 0.00, 0.45),
    "the same words": (0.00, 0.09, 2.25, 7.32),
    "the initials": (6.53, 8.78, 0.00, 8.91),
    "a word replaced": (-3.00, -3.00, 0.21, -0.53),
    "a word missing": (-7.00, -7.00, 0.00, -2.01),
    "other numbers": (-2.52, -4.30, -1.55, -3.81),
    "synonyms": (-0.43, 0.00, -0.66, 0.00),
    "agreeing synonyms": (1.66, 0.00, 1.08, 0.00),
    "words in the preferred name": (1.12, 0.25, 0.82, -1.07),
    "common preferred name": (0.38, 0.48, 0.51, 0.61),
    "in the document": (1.99, 1.86, 1.86, 1.86),
}

UNRELATED = 0.45
"""Words that are less alike than this count against a term when one stands in place of the other."""
MISSPELT, SHORTENED, SAME_STEM = 0.9, 0.8, 0.8
"""How alike two words count as, where 1 is the same word."""
STEM_SHARE = 0.7
LEAST_STEM, LEAST_SHORTHAND, LEAST_MISSPELT, LONG_WORD = 4, 3, 4, 9


def word_evidence(name: Words, terms: Sequence[Words], meanings: Meanings | None) -> dict[str, Floats]:
    """For each term, how well each word on either side is matched on the other.

    "heart attack" is near "panic attack" as a whole, but nothing in it answers to "panic".
    """
    distinct = list(dict.fromkeys(chain.from_iterable(terms)))
    by_spelling = _spelled_alike(name, distinct, meanings)
    by_either = np.maximum(by_spelling, _meant_alike(name, distinct, meanings)) if meanings else by_spelling

    places = {word: at for at, word in enumerate(distinct)}
    columns = [places[word] for term in terms for word in term]
    lengths = np.array([len(term) for term in terms])
    starts = np.cumsum(lengths) - lengths

    def matched(likeness: Floats) -> tuple[Floats, Floats]:
        """Each word's best match: (name's words, terms), and (all the terms' words,)."""
        return np.maximum.reduceat(likeness[:, columns], starts, axis=1), likeness.max(axis=0)[columns]

    of_name, of_terms = matched(by_either)
    least_of_name, least_of_term = of_name.min(axis=0), np.minimum.reduceat(of_terms, starts)
    spelled_of_name, spelled_of_terms = matched(by_spelling)
    least_spelled_of_term = np.minimum.reduceat(spelled_of_terms, starts)
    shares_a_word = spelled_of_name.max(axis=0) > 0
    numbers = set(filter(str.isdecimal, name))
    return {
        "the term's words": np.add.reduceat(of_terms, starts) / lengths,
        "the name's least word": least_of_name,
        "the same words": np.minimum(spelled_of_name.min(axis=0), least_spelled_of_term),
        "the initials": np.array([len(term) > 1 and [initials(term)] == name for term in terms]),
        "a word replaced": shares_a_word & (np.maximum(least_of_name, least_of_term) < UNRELATED),
        "a word missing": (spelled_of_name.min(axis=0) > 0) & (least_spelled_of_term == 0),
        "other numbers": np.array([set(filter(str.isdecimal, term)) != numbers for term in terms]),
    }


def initials(words: Words) -> str:
    return "".join([word[0] for word in words])


def _meant_alike(name: Words, words: Words, meanings: Meanings) -> Floats:
    """(name's words, words), up to 1."""
    ours, theirs = (unit(np.array([meanings.vector(word) for word in side])) for side in (name, words))
    # A compound has the pieces of its last part, and names another thing: a dipstick is no stick.
    is_compound = [[word[LEAST_SHORTHAND:].endswith(other) for other in words] for word in name]
    return np.where(is_compound, 0, ours @ theirs.T)


def _spelled_alike(name: Words, words: Words, meanings: Meanings | None) -> Floats:
    """(name's words, words), from 0 to 1."""
    likeness = np.zeros((len(name), len(words)), np.float32)
    for row, word in enumerate(name):
        is_common = bool(meanings and meanings.knows(word))
        for column, other in enumerate(words):
            if word[0] == other[0]:  # slips, stems and shorthand keep the first letter
                likeness[row, column] = _by_spelling(word, other, is_common)
    return likeness


def _by_spelling(word: str, listed: str, is_common: bool) -> float:
    if word == listed:
        return 1.0
    if word.isdecimal():
        return 0.0
    slips = 2 if len(listed) >= LONG_WORD else 1
    if not is_common and len(word) >= LEAST_MISSPELT and OSA.distance(word, listed) <= slips:
        return MISSPELT
    shared = Prefix.similarity(word, listed)
    if is_common and len(word) > LEAST_SHORTHAND and shared <= len(listed) / 2:
        return 0.0  # a radio is no radiator
    if shared >= max(LEAST_STEM, STEM_SHARE * min(len(word), len(listed))):
        return SAME_STEM
    is_clipped = shared == len(word) or (not set(word) & set("aeiouy") and abbreviates(word, listed))
    return SHORTENED if is_clipped and len(word) >= LEAST_SHORTHAND else 0.0


def abbreviates(short: str, long: str) -> bool:
    """Whether the two start alike, and the letters of one come in that order in the other."""
    letters = iter(long.lower())
    return short[0].lower() == long[0].lower() and all(c in letters for c in short.lower() if c.isalpha())
