"""Everything that `train` learns from, read into memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.model.folder import pack_terms
from lexspan.tagging.matcher import Matcher
from lexspan.terms.decisions import Decisions, Lessons
from lexspan.terms.lists import read_lists, read_terms
from lexspan.terms.term import Term
from lexspan.text.language import language_code
from lexspan.training.data.language import Language, detect_language
from lexspan.training.data.sample import sample
from lexspan.training.data.sources import TextDigest, documents, file_names, fingerprint


@dataclass
class Inputs:
    matcher: Matcher
    """The terms and exclusions, with the decisions applied."""
    packed_terms: bytes
    phrases: list[Term]
    annotated: list[Document]
    raw: list[str]
    """The raw text, or a sample of it."""
    raw_share: float
    """How much of the raw text that is."""
    language: Language
    lessons: Lessons
    """What a review's answers teach. Without any, it is the lists as they are."""
    record: dict[str, Any]
    """What the manifest keeps of all this: names, hashes and decisions."""


def read_inputs(
    given: Mapping[str, Any],
    language: str | None,
    matcher_class: type[Matcher],
    most_words: int,
    rng: np.random.Generator,
    report: Report,
) -> Inputs:
    """`given` holds those of `train`'s inputs that are not None. Without a `language`, it is detected."""
    code = None if language is None else language_code(language)
    listed, excluded = read_lists(given.get("terms"), given.get("exclude"), language=code, report=report)
    phrases = read_terms(given.get("phrases", []), labelled=False, language=code, report=report)
    decisions = Decisions.read(given["decisions"]) if "decisions" in given else None

    def taught(code: str) -> tuple[Lessons, Matcher]:
        lessons = Lessons(listed, excluded, set(), set(), [], {})
        if decisions is not None:
            lessons = decisions.teach(listed, excluded, code)
        return lessons, matcher_class.of(lessons.terms, lessons.excluded, code)

    annotated = list(documents(given.get("annotations", ()), annotated=True, report=report))
    annotated_texts = dict.fromkeys(document.text for document in annotated)
    texts = (document.text for document in documents(given.get("texts", ()), annotated=False, report=report))
    # The language is detected on the sample. Until then, English inflection will do to find the rare terms.
    lessons, matcher = taught(code or "en")
    digest = TextDigest()
    unlabelled = (text for text in digest.passing(texts) if text not in annotated_texts)
    raw, characters = sample(unlabelled, matcher, most_words, rng)
    found = Language(code) if code else detect_language([*annotated_texts, *raw])
    if found.code != matcher.language:
        lessons, matcher = taught(found.code)
    packed_terms = pack_terms(lessons.terms, lessons.excluded)

    hashes = {
        "terms": fingerprint(lessons.terms),
        "texts": digest.record(),
        "annotations": fingerprint((document.text, document.entities) for document in annotated),
        "exclude": fingerprint(lessons.excluded),
        "phrases": fingerprint(phrases),
        "decisions": fingerprint([lessons.note]),
    }
    entries = [{"role": role, "name": file_names(role, given[role]), **hashes[role]} for role in given]
    record: dict[str, Any] = {"inputs": entries}
    if decisions is not None:
        record["decisions"] = lessons.note
    raw_share = sum(map(len, raw)) / characters if characters else 1.0
    return Inputs(matcher, packed_terms, phrases, annotated, raw, raw_share, found, lessons, record)
