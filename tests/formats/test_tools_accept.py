"""What is written meets its tool's rules, checked by that tool's library where it has a light one."""

import json
import re

import pytest

from lexspan import formats
from lexspan.documents import Document, Entity

TEXT = "No rash. Took 5\xa0mg\tASA and\u2028vitamin\nD 😀 today."
QUOTES = ["rash", "5\xa0mg", "mg\tASA", "and\u2028vitamin", "\nD", "today"]


def awkward(labels=("X",) * 6):
    spans = [(TEXT.index(quote), quote, label) for quote, label in zip(QUOTES, labels, strict=True)]
    entities = [Entity(start, start + len(quote), label, quote) for start, quote, label in spans]
    entities[0].negated, entities[1].concept = True, "D1"
    return Document(TEXT, "a", entities)


def written(documents, name, folder):
    formats.write(documents, folder / "out", format=name, report=lambda _: None)
    return (folder / "out").read_text(encoding="utf-8")


def test_doccano_gets_every_key_in_every_record_and_no_null(tmp_path):
    plain = Document("plain", 2, fields={"cost": None, "filename": "x"})
    documents = [plain, awkward(), Document("late", 3, fields={"ward": 7, "cost": float("nan")})]
    records = [json.loads(line) for line in written(documents, "doccano", tmp_path).split("\n")[:-1]]
    assert len({tuple(record) for record in records}) == 1
    assert all(value is not None for record in records for value in record.values())
    assert "filename" not in records[0]
    assert [d.entities for d in formats.read(tmp_path / "out")] == [d.entities for d in documents]


def test_brat_gets_exact_quotes_and_labels_that_it_can_store(tmp_path):
    document = awkward(["Side effect", "Side_effect", "Fármaco", "Препарат", "Симптом", 'a|"b"'])
    formats.write([document], tmp_path / "out", format="brat")
    declared = (tmp_path / "out/annotation.conf").read_text(encoding="utf-8").split()
    lines = (tmp_path / "out/a.ann").read_text(encoding="utf-8").splitlines()
    mentions = [line.split("\t") for line in lines if line.startswith("T")]
    for _, head, quote in mentions:
        label, _, pieces = head.partition(" ")
        assert re.fullmatch("[A-Za-z0-9_-]+", label) and label in declared
        assert quote == " ".join(TEXT[slice(*map(int, piece.split()))] for piece in pieces.split(";"))
    assert len(mentions) == 6 and "A1\tnegated T1" in lines and "negated" in declared
    assert [d.entities for d in formats.read(tmp_path / "out")] == [document.entities]


def test_the_bioc_library_reads_pubtator(tmp_path):
    pubtator = pytest.importorskip("bioc.pubtator")
    (document,) = pubtator.loads(written([awkward()], "pubtator", tmp_path))
    assert (len(document.annotations), document.relations) == (6, [])
    assert len(document.text) == len(TEXT)
    assert document.annotations[1].text == "5\xa0mg"


@pytest.mark.parametrize("name", ["bioc-xml", "bioc-json"])
def test_the_bioc_library_validates_bioc(name, tmp_path):
    library = pytest.importorskip(f"bioc.{name.replace('-', '')}")
    collection = library.loads(written([awkward()], name, tmp_path))
    pytest.importorskip("bioc").validate(collection)
    assert collection.documents[0].passages[0].annotations[0].infons == {"type": "X", "negated": "true"}


@pytest.mark.parametrize(("source", "key"), [(None, "annotations"), ("model", "predictions")])
def test_label_studio_gets_a_document_without_mentions_as_it_gets_the_others(source, key, tmp_path):
    documents = [Document("a"), Document("b", entities=[Entity(0, 1, "X", source=source)]), Document("c")]
    assert [set(task) for task in json.loads(written(documents, "label-studio", tmp_path))] == [
        {"data", key}
    ] * 3


def test_label_studio_does_not_get_raw_text_as_finished_tasks(tmp_path):
    assert "annotations" not in json.loads(written([Document("a")], "label-studio", tmp_path))[0]


def test_spacy_finds_the_flags_on_its_spans(tmp_path):
    spacy = pytest.importorskip("spacy")
    formats.write([awkward()], tmp_path / "out.spacy")
    (doc,) = spacy.tokens.DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.vocab.Vocab())
    if not spacy.tokens.Span.has_extension("negated"):
        spacy.tokens.Span.set_extension("negated", default=False)
    assert [span.text for span in doc.spans["sc"] if span._.negated] == ["rash"]
