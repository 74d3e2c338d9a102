"""The text's language, and the encoder that suits it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lexspan.errors import require

ENGLISH = "FacebookAI/roberta-base"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"

_SAMPLES, _SAMPLE_SIZE = 100, 400
# Shorthand and strings of names are like no language, and are then put down to any. So the languages that
# are written most are forgiven this share of their misfit, the negative log-likelihood.
_HEAD_STARTS = {"en": 0.1} | dict.fromkeys(["de", "es", "fr", "it", "nl", "pt", "ru", "zh"], 0.04)
_LEAST_ENGLISH = 0.9  # the share of a text that must be English for the English encoder


class Language(NamedTuple):
    code: str
    """ISO 639-1."""
    share: float = 1.0
    """How much of the text is in it."""


def detect_language(texts: Sequence[str]) -> Language:
    """The language of most of the text, by samples from all over it. English if there is no text."""
    identifier = require("py3langid", "train")
    text, sizes = " ".join(texts), Counter[str]()
    for at in range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_SIZE)):
        sample = text[at : at + _SAMPLE_SIZE].lower()
        if any(map(str.isalpha, sample)):
            scores = identifier.rank(sample.encode("utf-8", "replace"))
            misfits = {
                code: -score * (1 - _HEAD_STARTS.get(code, 0)) for code, score in scores if len(code) == 2
            }
            sizes[min(misfits, key=misfits.__getitem__)] += len(sample)
    if not sizes:
        return Language("en")
    ((code, size),) = sizes.most_common(1)
    return Language(code, size / sizes.total())


def default_encoder(language: Language) -> str:
    return ENGLISH if language.code == "en" and language.share >= _LEAST_ENGLISH else MULTILINGUAL
