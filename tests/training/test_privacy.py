"""What a model folder tells about its training text."""

import json
import random
import string

import numpy as np
from conftest import EXAMPLES
from safetensors.numpy import load

import lexspan


def auc(members, others):
    """The chance that a member scores above another word, with ties as halves."""
    differences = np.subtract.outer(members, others)
    return (differences > 0).mean() + (differences == 0).mean() / 2


def test_the_tables_do_not_tell_which_rare_words_were_in_the_text(encoder, notes, model):
    rng = random.Random(0)
    surnames = ["".join(rng.choices(string.ascii_lowercase, k=10)).title() for _ in range(400)]
    seen = surnames[:200]
    texts = [f"{note} Signed by {surname} today." for note, surname in zip(notes, seen, strict=True)]
    annotated = [
        lexspan.Document(text, entities=entities)
        for text, entities in zip(texts, lexspan.Matcher(EXAMPLES / "terms.csv").pipe(texts), strict=True)
    ]
    tagger = lexspan.train(annotations=annotated, encoder=encoder)
    ours, theirs = (load(one.model.files["weights.safetensors"]) for one in (tagger, lexspan.load(model)))
    assert ours.keys() == {"pieces", "piece_scales", "words", "word_scales", "widths", "weight", "bias"}
    for table in ("pieces", "piece_scales"):  # the same as those of a model of other text
        assert np.array_equal(ours[table], theirs[table])
    assert tagger.model.files["words.json"] == (model / "words.json").read_bytes()

    vectors = tagger.network.word_vectors(surnames)
    statistics = {
        "norm": np.linalg.norm(vectors, axis=1),
        "direction": vectors @ vectors.mean(axis=0),
        "score": [max((e.score for e in tagger(f"He took {name}.")), default=0) for name in surnames],
    }
    for name, scores in statistics.items():
        assert 0.4 < auc(scores[:200], scores[200:]) < 0.6, name
    folder = b"".join(tagger.model.files.values()) + json.dumps(tagger.model.manifest).encode()
    assert not any(surname.lower().encode() in folder.lower() for surname in seen)


def test_the_card_says_what_its_own_kind_of_model_reveals(model, tmp_path):
    assert "holds nothing of the text" in " ".join((model / "README.md").read_text("utf-8").split())
    lexspan.load(EXAMPLES.parent / "tests/stored/format-1/default").save(tmp_path / "old")
    assert "even a word that was there once" in " ".join(
        (tmp_path / "old/README.md").read_text("utf-8").split()
    )
