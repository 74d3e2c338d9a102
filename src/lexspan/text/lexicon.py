"""What libraries know of a language's words. Each list is loaded when it is first asked."""

import gzip
import pkgutil
import re
import threading
from collections.abc import Callable, Mapping
from functools import cache

import orjson
import Stemmer

ENGLISH = "en"
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xz]{2,}")
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_SNOWBALL_CODES = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}


@cache
def lemmas(language: str) -> Mapping[str, str]:
    """Each known word, in its usual case, with its dictionary form. Empty if the language has no list."""
    from simplemma.strategies import dictionaries

    # The streamed form takes a tenth of the memory, and suits the long lists of inflecting languages.
    if language == ENGLISH:
        factory: dictionaries.DictionaryFactory = dictionaries.DefaultDictionaryFactory()
    else:
        factory = dictionaries.StreamDictionaryFactory()
    try:
        return factory.get_dictionary(_SIMPLEMMA_CODES.get(language, language))
    except ValueError:
        return {}


@cache
def stemmer(language: str) -> Callable[[str], str] | None:
    """The language's Snowball stemmer, if it has one. Threads may share it."""
    try:
        snowball = Stemmer.Stemmer(_SNOWBALL_CODES.get(language, language), maxCacheSize=0)
    except KeyError:
        return None
    lock = threading.Lock()

    def stem(word: str) -> str:
        with lock:
            return str(snowball.stemWord(word))

    return stem


def is_word(word: str, language: str) -> bool:
    """Whether a word, in just this case, is in the language's list, or else in the English one."""
    if _NO_VOWEL.fullmatch(word):  # the lists hold abbreviations too
        return False
    return word.isprintable() and (
        lemmas(language).get(word) is not None or lemmas(ENGLISH).get(word) is not None
    )


def is_word_or_name(word: str, language: str) -> bool:
    return is_word(word.lower(), language) or is_word(word.capitalize(), language)


def per_million(word: str, language: str) -> float | None:
    """How often a word is used in everyday speech; None if that is not known for the language."""
    counts, total = _counts(language)
    return counts.get(word.lower(), 0) * 1e6 / total if counts else None


@cache
def _counts(language: str) -> tuple[dict[str, int], int]:
    # The spell checker's own loader prepares for corrections, which takes several times as long.
    try:
        packed = pkgutil.get_data("spellchecker", f"resources/{language}.json.gz")
    except FileNotFoundError:
        packed = None
    counts = orjson.loads(gzip.decompress(packed)) if packed else {}
    return counts, sum(counts.values())
