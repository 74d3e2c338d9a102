"""The frequent phrases that a model never tags, and that lie nearest to its list."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lexspan.display import context
from lexspan.documents import Entity
from lexspan.review.phrases import EXAMPLE_WIDTH, Suggestion, coverage
from lexspan.tagging.tagger import Tagger
from lexspan.text.lexicon import per_million
from lexspan.text.names import name_key

WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]\w*(?:[-'’]\w+)*")
MOST_WORDS = 3
LEAST_COUNT = 3
MOST_COUNTED = 300_000
"""When there are more phrases, the rarer half is forgotten."""
MOST_WEIGHED = 3_000
FUNCTION_WORD = 1_000
"""Uses in a million words, above which a word such as "the" begins or ends no name."""
LEAST_NEARNESS = 0.05


def untagged(tagger: Tagger, texts: Iterable[str]) -> list[Suggestion]:
    """Nearest first. A row's score is the chance that its phrase means some listed concept."""
    counts, examples, tagged = Counter[str](), dict[str, str](), set[str]()
    for draft in tagger.drafts(texts):
        text = draft.text
        tagged.update(name_key(text[one.start : one.end], tagger.language) for one in draft.entities)
        excluded = {(hit.start, hit.end) for hit in draft.hits if hit.excluded}
        for start, end in set(_phrases(text, draft.entities, tagger.language)) - excluded:
            phrase = text[start:end].lower()
            counts[phrase] += 1
            if counts[phrase] == LEAST_COUNT:
                examples[phrase] = context(text, [Entity(start, end, "")], EXAMPLE_WIDTH)[0].strip()
        if len(counts) > MOST_COUNTED:
            counts = Counter(dict(counts.most_common(MOST_COUNTED // 2)))
            examples = {phrase: example for phrase, example in examples.items() if phrase in counts}

    labels = sorted({term.label for term in tagger.terms})
    rows = []
    for phrase in sorted(examples, key=lambda phrase: (-counts[phrase], phrase))[:MOST_WEIGHED]:
        if labels and name_key(phrase, tagger.language) not in tagged:
            nearness, label = max((tagger.linker.guesser(label).nearness(phrase), label) for label in labels)
            if nearness >= LEAST_NEARNESS:
                rows.append(Suggestion(phrase, label, counts[phrase], round(nearness, 3), examples[phrase]))
    return sorted(rows, key=lambda row: -row.score)


def _phrases(text: str, entities: list[Entity], language: str) -> Iterator[tuple[int, int]]:
    """The spans of a few words, outside any mention, with nothing but spaces between them."""
    covered = coverage(text, entities)
    starts: list[int | None] = []  # of the last words; None for one that begins no name
    reach = 0
    for word in WORD.finditer(text):
        start, end = word.span()
        if text[reach:start] not in ("", " ") or any(covered[reach:end]):
            starts = []
        reach = end
        if any(covered[start:end]):
            continue
        is_content = not _is_function_word(word[0].lower(), language)
        starts = [*starts[1 - MOST_WORDS :], start if is_content else None]
        if is_content:
            yield from ((first, end) for first in starts if first is not None)


@lru_cache(2**16)
def _is_function_word(word: str, language: str) -> bool:
    return (per_million(word, language) or 0) > FUNCTION_WORD
