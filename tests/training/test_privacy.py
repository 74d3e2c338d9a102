"""What a model folder tells about its training text."""

import json
import random
import string

import numpy as np
from conftest import EXAMPLES
from safetensors.numpy import load

import lexspan
from lexspan.model.features import ngrams


def auc(members, others):
    """The chance that a member scores above another word, with ties as halves."""
    differences = np.subtract.outer(members, others)
    return (differences > 0).mean() + (differences == 0).mean() / 2


def test_the_tables_do_not_tell_which_rare_words_were_in_the_text(encoder, notes):
    rng = random.Random(0)
    surnames = ["".join(rng.choices(string.ascii_lowercase, k=10)).title() for _ in range(400)]
    seen, unseen = surnames[:200], surnames[200:]
    texts = [f"{note} Signed by {surname} today." for note, surname in zip(notes, seen, strict=True)]
    annotated = [
        lexspan.Document(text, entities=entities)
        for text, entities in zip(texts, lexspan.Matcher(EXAMPLES / "terms.csv").pipe(texts), strict=True)
    ]
    tagger = lexspan.train(annotations=annotated, encoder=encoder)
    grams = load(tagger.model.files["weights.safetensors"])["grams"].astype(np.float32)

    def rows(word):
        return grams[ngrams([word])[0]]

    # A rare word's rows move together if it trains them, and in the direction that other rare words' do.
    direction = np.mean([rows(word).mean(axis=0) for word in seen], axis=0) - np.mean(grams, axis=0)
    statistics = {
        "least norm": lambda own: np.linalg.norm(own, axis=1).min(),
        "mean norm": lambda own: np.linalg.norm(own, axis=1).mean(),
        "rows that moved": lambda own: own.any(axis=1).mean(),
        "agreement": lambda own: np.triu(own @ own.T, 1).sum(),
        "direction": lambda own: own.mean(axis=0) @ direction,
    }
    for name, statistic in statistics.items():
        scores = ([statistic(rows(word)) for word in words] for words in (seen, unseen))
        assert 0.4 < auc(*scores) < 0.6, name
    assert rows("sertraline").any(axis=1).all()  # names do train theirs, as the card says
    folder = b"".join(tagger.model.files.values()) + json.dumps(tagger.model.manifest).encode()
    assert not any(surname.lower().encode() in folder.lower() for surname in seen)


def test_the_card_says_what_its_own_kind_of_model_reveals(model, tmp_path):
    assert "No other word trains that table" in " ".join((model / "README.md").read_text("utf-8").split())
    lexspan.load(EXAMPLES.parent / "tests/stored/format-1/default").save(tmp_path / "old")
    assert "even a word that was there once" in " ".join(
        (tmp_path / "old/README.md").read_text("utf-8").split()
    )
