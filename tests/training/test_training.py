import json
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES
from safetensors.numpy import load_file, save_file

import lexspan
from lexspan import LexspanError
from lexspan.cli import main

TERMS, NOTES = EXAMPLES / "terms.csv", EXAMPLES / "notes.jsonl"
LONG = " ".join(["of the old north river"] * 8)


def spans(entities):
    return [(entity.text, entity.label) for entity in entities]


def annotated(marked):
    """A record from a text with [Label name] marks, which may nest."""
    text, opened, entities = "", [], []
    for part in re.split(r"(\[\w+ |\])", marked):
        if part.startswith("["):
            opened.append((len(text), part[1:-1]))
        elif part == "]":
            start, label = opened.pop()
            entities.append({"start": start, "end": len(text), "label": label})
        else:
            text += part
    return {"text": text, "entities": entities}


def test_the_command_trains_reports_and_repeats_itself(model, encoder, tmp_path, capsys):
    arguments = ["--terms", TERMS, "--text", NOTES, "--encoder", encoder, "--out", tmp_path / "again"]
    assert main(["train", *map(str, arguments)]) == 0
    out, err = capsys.readouterr()
    assert out == ""
    assert f"Encoder: {encoder}" in err
    assert "Terms: 90 read, 90 found in the text." in err
    assert "Most frequent matches: fever (8)" in err
    for file in model.iterdir():
        assert (tmp_path / "again" / file.name).read_bytes() == file.read_bytes(), file.name


def test_unlisted_names_are_found_and_excluded_ones_never(encoder):
    rng = random.Random(0)
    drugs = [
        f"{a}{b}{c}" for a in ("ra", "lo", "me", "zu") for b in ("ti", "va", "ko") for c in ("pril", "mab")
    ]
    things = ["train", "table", "garden", "letter", "window", "morning", "doctor", "week"]
    frames = ["She was given {} at night.", "We stopped {} after a rash.", "A low dose of {} helped."]
    others = ["The {} was late again.", "He looked at the {} for an hour.", "Nobody saw my {} today."]
    texts = [
        f"{rng.choice(frames).format(rng.choice(drugs))} {rng.choice(others).format(rng.choice(things))}"
        for _ in range(200)
    ]
    listed, unlisted, excluded = drugs[:16], drugs[16:23], drugs[23]
    terms = [(drug, "Drug") for drug in listed] + [("rash", "Drug"), ("rash", "Sign"), ("night", "Sign")]
    tagger = lexspan.train(terms, texts, exclude=[excluded], encoder=encoder)
    found = [
        entity for drug in unlisted for entity in tagger(frames[0].format(drug)) if entity.label == "Drug"
    ]
    assert len(found) == len(unlisted)
    assert {(entity.text, entity.source) for entity in found} <= {(drug, "model") for drug in unlisted}
    assert excluded not in [entity.text for entity in tagger(frames[0].format(excluded))]
    assert tagger(others[0].format("garden")) == []
    assert "rash (Drug, Sign)" in tagger.summary


@pytest.mark.parametrize("recipe", ["default", "transformer"])
def test_annotations_teach_nested_long_and_adjacent_mentions(encoder, recipe):
    rng, places = random.Random(0), ["york", "leeds", "bath", "derby"]
    marked = [
        "She works at the [Org bank of [Place {}]] now.",
        "We drove past [Place {}] [Place {}] and stopped.",
        f"It joined the [Org league {LONG}] last year.",
        "Nothing happened on that day.",
    ]
    records = [annotated(rng.choice(marked).format(*rng.sample(places, 2))) for _ in range(80)]
    records.append({"text": "Then we left.", "entities": [{"start": 4, "end": 5, "label": "Place"}]})
    records.append({"text": "Then\n\nwe left.", "entities": [{"start": 0, "end": 8, "label": "Place"}]})
    settings = {"epochs": 40, "rate": 3e-3} if recipe == "transformer" else {}
    tagger = lexspan.train(annotations=records, encoder=encoder, recipe=recipe, settings=settings)
    texts = [annotated(one.format("bath", "york"))["text"] for one in marked]
    assert list(map(spans, tagger.pipe(texts))) == [
        [("bank of bath", "Org"), ("bath", "Place")],
        [("bath", "Place"), ("york", "Place")],
        [(f"league {LONG}", "Org")],
        [],
    ]
    assert list(tagger.pipe(texts)) == list(map(tagger, texts))
    assert "Annotated document 81, 4-5 ' ' (Place): not used: it holds no word" in tagger.summary
    assert "(Place): not used: it crosses a blank line" in tagger.summary


def test_annotations_overrule_the_list_and_add_to_it(encoder, notes):
    records = [annotated(f"We took the lead and felt [Mood {mood}].") for mood in ["glum", "merry"] * 6]
    records += [annotated("He took [Drug aspirin] today.")]
    terms = [("lead", "Drug"), ("aspirin", "Drug"), ("fever", "Symptom")]
    tagger = lexspan.train(terms, notes[:60], records, encoder=encoder)
    assert spans(tagger("We took the lead and felt merry.")) == [("merry", "Mood")]
    assert ("fever", "Symptom") in spans(tagger("The fever is back."))
    assert "only where the context agrees: lead" in tagger.summary


def test_one_long_annotated_document_is_enough(encoder):
    record = annotated("We drove to [Place york] and had a long lunch by the old stone bridge there. " * 500)
    tagger = lexspan.train(annotations=[record], encoder=encoder, seed=np.int64(1), settings={"epochs": 1})
    assert spans(tagger("We drove to york and had a long lunch.")) == [("york", "Place")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"texts": [str(NOTES), "mistyped.txt"]}, "these name files"),
        ({"texts": [NOTES, Path("mistyped.txt")]}, "mistyped.txt: no such file"),
        ({"language": "English"}, "ISO 639-1"),
        ({"texts": {"a": "text"}}, "would give its keys"),
        ({"texts": ["fine", None]}, "Text 2 is None"),
        ({"terms": [("fever\ud800", "X")]}, "half a character"),
        ({"terms": [(f"fever {n}", f"D{n}") for n in range(200)]}, "the limit is 100"),
        ({"terms": [("fever", "X")], "exclude": ["fever"]}, "that is not excluded"),
    ],
)
def test_bad_python_objects_are_named(encoder, change, message):
    with pytest.raises(LexspanError, match=message):
        lexspan.train(**{"terms": TERMS, "texts": NOTES} | change, encoder=encoder)


def test_an_encoder_without_its_weights_is_refused(encoder, tmp_path):
    weights = shutil.copytree(encoder, tmp_path / "encoder") / "model.safetensors"
    renamed = {f"other.{name}": array for name, array in load_file(encoder / weights.name).items()}
    save_file(renamed, weights, {"format": "pt"})
    with pytest.raises(LexspanError, match="its weights lack"):
        lexspan.train(TERMS, NOTES, encoder=weights.parent)


def test_a_sample_of_much_text_keeps_the_rare_terms(encoder, notes):
    texts = (text for copy in range(20) for text in [*notes, "Only once: quuxamide."][: 200 + (copy == 7)])
    terms = [("aspirin", "Drug"), ("quuxamide", "Drug")]
    tagger = lexspan.train(terms, texts, encoder=encoder, settings={"words": 2000})
    assert "Terms: 2 read, 2 found" in tagger.summary
    assert (
        1500 < int(re.search(r"Text: ([\d,]+) words; a sample", tagger.summary)[1].replace(",", "")) <= 2000
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"--terms": "Drug=empty.txt"}, "the term list is empty"),
        ({"--terms": "Drug=absent.txt"}, "has a match in the text"),
        ({"--text": "absent.txt"}, "too little text"),
        ({"--encoder": "."}, "cannot be loaded"),
        ({"--out": "."}, "not a lexspan model"),
        ({"--recipe": "best"}, "The recipes are default, transformer"),
        ({"--set": "speed=3"}, 'no setting "speed"'),
        ({"--set": "epochs=many"}, "whole number"),
        ({"--set": "words=0"}, "too little text"),
        ({"--annotations": str(NOTES)}, "hold no mention"),
        ({"--device": "tpu"}, 'no device "tpu"'),
        ({"--phrases": "absent.txt"}, "does not use phrases"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(
    encoder, tmp_path, monkeypatch, capsys, change, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").touch()
    (tmp_path / "absent.txt").write_text("quuxamide\n", encoding="utf-8")
    options = {"--terms": TERMS, "--text": NOTES, "--encoder": encoder, "--out": "model"} | change
    assert main(["train", *(str(word) for pair in options.items() for word in pair)]) == 1
    *lists_read, line = capsys.readouterr().err.splitlines()
    assert message in line
    assert all(re.search(r": \d+ terms?", one) for one in lists_read)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["absent.txt", "empty.txt"]


@pytest.mark.parametrize(
    ("sentence", "term", "expected"),
    [
        ("The patient took aspirin every morning and soon felt much better. ", "aspirin", "roberta-base"),
        (
            "El paciente tomó aspirina cada mañana y pronto se sintió mucho mejor. ",
            "aspirina",
            "multilingual",
        ),
        ("病人每天早上服用阿司匹林，很快就感觉好多了。", "阿司匹林", "multilingual"),
    ],
)
def test_the_default_encoder_suits_the_language(monkeypatch, sentence, term, expected):
    def offline(name, **_):
        raise OSError("no connection")

    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", offline)
    with pytest.raises(LexspanError, match=f"{expected}.*no connection.*--encoder"):
        lexspan.train([(term, "Drug")], [sentence * 20])


def test_the_manifest_names_and_hashes_the_inputs(model):
    manifest = json.loads((model / "lexspan.json").read_text(encoding="utf-8"))
    assert manifest["format"] == 2
    inputs = manifest["training"]["inputs"]
    assert [(one["role"], one["name"], len(one["sha256"])) for one in inputs] == [
        ("terms", "terms.csv", 64),
        ("texts", "notes.jsonl", 64),
    ]


def test_the_text_field_of_the_raw_text_is_not_asked_of_the_annotations(encoder, tmp_path, capsys):
    (tmp_path / "raw.csv").write_text("Site,Comment\nA,We drove to leeds.\n", encoding="utf-8")
    (tmp_path / "gold.jsonl").write_text(json.dumps(annotated("We drove to [Place york].")), encoding="utf-8")
    inputs = [
        "--text",
        tmp_path / "raw.csv",
        "--text-field",
        "Comment",
        "--annotations",
        tmp_path / "gold.jsonl",
    ]
    main(["train", *map(str, [*inputs, "--encoder", encoder, "--out", tmp_path / "model"])])
    assert "too little text to learn from: 10 words" in capsys.readouterr().err  # five from each file
