"""Models that earlier releases wrote still open, and give the mentions that they gave then."""

import json
from pathlib import Path

import pytest

import lexspan
from lexspan.model.folder import FORMAT

MODELS = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/lexspan.json"))
each_model = pytest.mark.parametrize("folder", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")


def assert_tags_as_stored(tagger, folder):
    stored = json.loads(folder.with_suffix(".json").read_text(encoding="utf-8"))
    assert any(stored.values())
    for (text, mentions), entities in zip(stored.items(), tagger.pipe(list(stored)), strict=True):
        found = [[e.start, e.end, e.label, e.source, e.concept] for e in entities]
        assert found == [mention[:5] for mention in mentions], text
        # Processors round 8-bit products differently.
        assert [e.score for e in entities] == pytest.approx([mention[5] for mention in mentions], abs=0.02)


def test_the_samples_are_there():
    for number in range(1, FORMAT + 1):
        assert Path(__file__).parent / f"format-{number}" / "default" in MODELS


@each_model
def test_a_stored_model_tags_as_it_did(folder):
    assert_tags_as_stored(lexspan.load(folder), folder)


@each_model
def test_a_stored_model_can_be_saved_again_with_another_exclusion(folder, tmp_path):
    lexspan.load(folder, exclude=["quuxamide"]).save(tmp_path / "model")
    assert_tags_as_stored(lexspan.load(tmp_path / "model"), folder)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_student_that_has_seen_more_words_than_it_keeps_tags_as_before(number):
    folder = Path(__file__).parent / f"format-{number}" / "default"
    tagger = lexspan.load(folder)
    assert_tags_as_stored(tagger, folder)
    tagger(" ".join(f"w{number}" for number in range(70_000)))
    assert_tags_as_stored(tagger, folder)
