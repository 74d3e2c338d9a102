"""Listed terms that are probably wrong in this text. A raw vocabulary has many, such as "lead"."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from lexspan.text.names import name_key
from lexspan.training.data.corpus import Span
from lexspan.training.data.targets import Targets
from lexspan.training.job import Job
from lexspan.training.labelling.matches import Matches

_OVERRULED = 0.2  # the share of a term's matches that must seem to be no mention, for it to lose its prior


def contradicted(job: Job, matches: Matches) -> set[str]:
    """Terms that the annotations mostly leave untagged."""
    labels, inside = set(job.gold.values()), np.zeros(len(job.corpus), bool)
    for first, last in job.gold:
        inside[first : last + 1] = True
    found = set()
    for term, spans in matches.spans.items():
        seen = [span for span in spans if span[0] < job.raw_start and matches.labelled.get(span) in labels]
        longer = [span for span in seen if span not in job.gold and inside[span[0] : span[1] + 1].all()]
        if len(seen) - len(longer) > max(1, 2 * sum(span in job.gold for span in seen)):
            found.add(term)
    return found


def generic(job: Job, matches: Matches) -> set[str]:
    """Words that stand in a hundred and in a twentieth of their label's terms: they name the kind."""
    sizes, counts = Counter(term.label for term in job.matcher.terms), Counter[tuple[str, str]]()

    @cache
    def key(word: str) -> str:
        return name_key(word.removesuffix(","), job.matcher.language)

    alone = {key(term) for term in matches.spans}
    for text, label, *_ in job.matcher.terms:
        counts.update((word, label) for word in map(key, text.split()) if word in alone)
    kinds = {word for (word, label), count in counts.items() if count > max(100, sizes[label] / 20)}
    found = {term for term in matches.spans if key(term) in kinds}
    return found if len(found) < len(matches.spans) else set()


def unlike(job: Job, matches: Matches, likeness: Mapping[Span, float], namelike: set[Span]) -> set[str]:
    """Terms that are used like none of the others, in a list that was not written for this text.

    `likeness` is of a span's phrase in any case. `namelike` holds the single uses that look like names.
    """
    if len(job.matcher.terms) < max(1000, 5 * len(matches.spans)):
        return set()
    means = {term: np.mean([likeness[span] for span in own]) for term, own in matches.spans.items()}
    least = np.median(list(means.values())) / 12
    found = {term for term, mean in means.items() if mean < least and len(matches.spans[term]) > 2}

    def is_a_name_with_its_capital(term: str) -> bool:  # as React is, though "react" is not
        capitalised = set(matches.spans[term]) - matches.lowered
        return (
            1 < len(capitalised) < len(matches.spans[term])
            and len(capitalised & namelike) > len(capitalised) / 2
        )

    return {term for term in found if not is_a_name_with_its_capital(term)}


def overruled(job: Job, matches: Matches, targets: Targets) -> tuple[set[str], set[str]]:
    """Terms that the finished labels often leave outside any mention: as listed, and in lower case.

    Access is of the second kind, if the text speaks of "gym access".
    """
    outside = targets.of_words(len(job.corpus)).sum(axis=1) < 0.5

    def often_outside(lowered: bool) -> set[str]:
        found = set()
        for term, spans in matches.spans.items():
            ends = [span[1] for span in spans if (span in matches.lowered) == lowered]
            if outside[ends].sum() > max(1, _OVERRULED * len(ends)):
                found.add(term)
        return found - job.confirmed

    return often_outside(lowered=False), often_outside(lowered=True)
