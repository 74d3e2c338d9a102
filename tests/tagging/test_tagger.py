import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexspan
from lexspan import LexspanError
from lexspan.cli import main
from lexspan.tagging.decoding import Decoder
from lexspan.terms.matching.finder import Hit
from lexspan.terms.term import Term


@pytest.fixture(scope="module")
def tagger(model):
    return lexspan.load(model)


def names(entities):
    return [entity.text for entity in entities]


def test_listed_terms_are_tagged_and_adjacent_ones_stay_apart(tagger):
    entities = tagger("Took aspirin ibuprofen paracetamol for the fever.")
    assert [(e.text, e.label, e.source) for e in entities] == [
        ("aspirin", "Drug", "list"),
        ("ibuprofen", "Drug", "list"),
        ("paracetamol", "Drug", "list"),
        ("fever", "Symptom", "list"),
    ]


def test_blank_documents_have_no_entities(tagger):
    assert list(tagger.pipe(["", " \r\n\t", "\ufeff", "\u0301"])) == [[], [], [], []]


PARTS = st.one_of(
    st.text(st.characters(), max_size=5),
    st.sampled_from(["aspirin", "dry mouth", " (DM)", "ramipril", " ", " ", "\n\n", "\ud800", "x" * 70]),
)


@given(st.lists(st.lists(PARTS, max_size=12).map("".join), max_size=5))
def test_offsets_hold_and_batches_change_nothing(tagger, texts):
    together = list(tagger.pipe(texts))
    assert together == [tagger(text) for text in texts]
    for text, entities in zip(texts, together, strict=True):
        assert all(text[e.start : e.end] == e.text != "" and 0 <= e.score <= 1 for e in entities)


def test_a_result_is_the_same_in_any_order_thread_or_copy(model, tagger, notes):
    expected = [lexspan.load(model)(note) for note in notes[:3]] + list(tagger.pipe(notes[3:]))
    assert list(lexspan.load(model).pipe(notes[::-1]))[::-1] == expected
    assert list(pickle.loads(pickle.dumps(tagger)).pipe(notes)) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lexspan.load(model), notes)) == expected


def test_a_bom_or_windows_line_ends_change_only_the_offsets(tagger, notes):
    clean = "\n".join(notes[:20])
    saved = "\ufeff" + clean.replace("\n", "\r\n")
    assert [(e.text, e.score) for e in tagger(saved)] == [(e.text, e.score) for e in tagger(clean)]


@pytest.mark.parametrize("filler", ["x", "then we walked home ", "字"])
def test_a_huge_document_is_tagged_to_its_end(tagger, filler):
    text = "aspirin " + filler * (600_000 // len(filler)) + " aspirin"
    entities = [entity for entity in tagger(text) if entity.text == "aspirin"]
    assert [entity.start for entity in entities] == [0, len(text) - 7]


def test_ever_new_words_do_not_change_a_result(model, notes):
    tagger = lexspan.load(model)
    before = tagger(notes[0])
    tagger(" ".join(f"w{number}" for number in range(120_000)))
    assert tagger(notes[0]) == before


def test_a_higher_threshold_gives_a_subset(model, notes):
    def spans(threshold):
        tagged = enumerate(lexspan.load(model, threshold=threshold).pipe(notes))
        return {(at, e.start, e.end, e.score) for at, entities in tagged for e in entities}

    low, usual, high = spans(0.02), spans(None), spans(0.99)
    assert high < usual < low
    assert high == {span for span in low if span[-1] >= 0.99}


def test_an_updated_list_applies_at_once(model):
    updated = lexspan.load(model, terms=[("the morning", "Time", "T1"), ("fever tree", "Plant")])
    entities = updated("In the morning we saw a fever tree.")
    assert [(e.text, e.label, e.concept) for e in entities] == [
        ("the morning", "Time", "T1"),
        ("fever tree", "Plant", None),
    ]


def test_a_name_can_be_excluded_without_retraining(model, tmp_path, capsys):
    (tmp_path / "no.txt").write_text("aspirin\n", encoding="utf-8")
    (tmp_path / "in.txt").write_text("Took Aspirin for the fever.", encoding="utf-8")
    assert main(["tag", str(model), str(tmp_path / "in.txt"), "--exclude", str(tmp_path / "no.txt")]) == 0
    assert [entity["text"] for entity in json.loads(capsys.readouterr().out)["entities"]] == ["fever"]


def test_a_blocking_exclusion_stops_the_network_and_short_forms_too(model):
    text = "She has dry mouth (DM). Took aspirin daily in the DM clinic."
    options = {"terms": [("dry mouth", "Symptom")], "threshold": 0.02}
    before = lexspan.load(model, **options)(text)
    exclude = [Term(name, "", blocks=True) for name in ("took aspirin daily", "DM clinic")]
    after = lexspan.load(model, exclude=exclude, **options)(text)
    assert ("aspirin" in names(before), names(before).count("DM")) == (True, 2)
    assert ("aspirin" in names(after), names(after).count("DM")) == (False, 1)


def test_a_short_form_follows_its_long_form(model):
    tagger = lexspan.load(model, terms=[("dry mouth", "Symptom"), ("MD", "Symptom")])
    entities = tagger(
        "She has dry mouth (DM). Her medical doctor (MD) says that DM passes, and the MD knows."
    )
    assert [(e.text, e.source) for e in entities if e.text.isupper()] == [("DM", "abbreviation")] * 2


def test_listed_terms_survive_a_chance_definition_and_a_lost_overlap(model):
    terms = [(term, "Thing") for term in ("Paris", "NASA", "red pepper", "pepper mill stand", "stand")]
    text = "Partner universities (Paris), the North Atlantic Space Agency (NASA), a red pepper mill stand."
    found = [e.text for e in lexspan.load(model, terms=terms)(text) if e.source == "list"]
    assert found[:2] == ["Paris", "NASA"]
    assert found[2:] in (["red pepper", "stand"], ["pepper mill stand"])


def test_tagging_imports_no_torch(model):
    script = f"import sys, lexspan; lexspan.load({str(model)!r})('aspirin'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_folder_holds_no_training_text_or_local_path(model, notes, encoder):
    held = b"".join(path.read_bytes() for path in model.iterdir())
    assert not [note for note in notes if note[:40].encode() in held]
    assert str(encoder.parent).encode() not in held
    assert "`Drug`, `Symptom`" in (model / "README.md").read_text(encoding="utf-8")


def test_saving_replaces_only_a_model(tagger, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine", encoding="utf-8")
    for target in (tmp_path, tmp_path / "thesis.txt", tmp_path / "thesis.txt" / "model"):
        with pytest.raises(LexspanError, match=r"not a lexspan model|is a file"):
            tagger.save(target)
    tagger.save(tmp_path / "model")
    (tmp_path / "model" / "notes.txt").write_text("mine too", encoding="utf-8")
    tagger.save(tmp_path / "model")
    assert (tmp_path / "model" / "notes.txt").read_text(encoding="utf-8") == "mine too"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "thesis.txt"]
    assert names(lexspan.load(tmp_path / "model")("aspirin")) == ["aspirin"]


@pytest.mark.parametrize("name", ["lexspan.json", "network.onnx", "weights.safetensors", "terms.json"])
@pytest.mark.parametrize("damage", ["cut", "flip", "remove"])
def test_a_damaged_folder_gets_one_message(model, tmp_path, capsys, name, damage):
    file = shutil.copytree(model, tmp_path / "model") / name
    data = file.read_bytes()
    file.write_bytes(data[:-40] if damage == "cut" else data.replace(b"e", b"f", 1))
    if damage == "remove":
        file.unlink()
    (tmp_path / "in.txt").write_text("aspirin", encoding="utf-8")
    assert (
        main(["tag", str(file.parent), str(tmp_path / "in.txt"), "--out", str(tmp_path / "out.jsonl")]) == 1
    )
    (message,) = capsys.readouterr().err.splitlines()
    assert name in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "model"]


def test_a_newer_folder_asks_for_an_upgrade(model, tmp_path):
    manifest = shutil.copytree(model, tmp_path / "model") / "lexspan.json"
    manifest.write_text(json.dumps({"format": 99}), encoding="utf-8")
    with pytest.raises(LexspanError, match=r"format 99, which is newer.*Upgrade"):
        lexspan.load(manifest.parent)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "standing knee pain"), ({"confirmed": ["knee pain"]}, "knee pain")],
)
def test_a_confirmed_term_beats_a_longer_span_that_the_network_prefers(options, expected):
    hits, proposals = [Hit(9, 18, (Term("knee pain", "X"),))], [(0, 18, [0.8]), (9, 18, [0.1])]
    assert names(Decoder(["X"], **options).decode("standing knee pain", hits, proposals).entities) == [
        expected
    ]
