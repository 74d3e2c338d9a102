"""Choosing an encoder that suits the text."""

import py3langid

from lexspan.training.data.corpus import Corpus

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def default_encoder(corpus: Corpus) -> str:
    """The English encoder if nine tenths of the text are English, and otherwise the multilingual one."""
    text = " ".join(corpus.texts)
    samples = [text[at : at + 400] for at in range(0, len(text), max(len(text) // 100, 400))]
    english = sum(
        len(one) for one in samples if py3langid.classify(one.lower().encode("utf-8", "replace"))[0] == "en"
    )
    return ENGLISH if english >= 0.9 * sum(map(len, samples)) else MULTILINGUAL
