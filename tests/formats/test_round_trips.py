"""What is written reads back the same, or the loss is reported."""

import json
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexspan import formats
from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError

NAMES = {
    "docbin": "out.spacy",
    "csv": "out.csv",
    "tsv": "out.tsv",
    "xlsx": "out.xlsx",
    "parquet": "out.parquet",
}
BOTH_WAYS = [n for n, f in formats.FORMATS.items() if f.reads and f.writes and n not in ("text", "livingner")]
AWKWARD = [
    "a",
    "O",
    "B-x",
    "Zed",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\r",
    "\t",
    "\ufeff",
    "😀",
    "é",
    "e\u0301",
    "中",
    ". ",
]
AWKWARD += ["=", "'", '"', ",", "|t|", "<", "&amp;", "\\n", "# ", "\xa0", "\u2028", "\x85", "_x000D_", "007"]


def document(text, *spans, id="d", **fields):
    return Document(text, id, [Entity(a, b, label, text[a:b]) for a, b, label in spans], fields)


def essence(documents):
    return [
        (str(d.id), d.text, sorted((e.start, e.end, e.label, e.text) for e in d.entities)) for d in documents
    ]


def round_trip(documents, name):
    problems = []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, NAMES.get(name, "out"))
        formats.write(documents, out, format=name, report=problems.append)
        return list(formats.read(out)), problems


@st.composite
def corpora(draw, pieces):
    documents = []
    for number in range(draw(st.integers(1, 3))):
        text = "".join(draw(st.lists(pieces, max_size=10)))
        offsets = st.integers(0, len(text))
        spans = draw(st.lists(st.tuples(offsets, offsets, st.sampled_from(["Drug", "B-é"])), max_size=3))
        documents.append(document(text, *sorted({s for s in spans if s[0] < s[1]}), id=f"d{number}"))
    return documents


@pytest.mark.parametrize("name", BOTH_WAYS)
@settings(max_examples=40)
@given(corpora(st.sampled_from([*AWKWARD, "\0", "\x0c", "\ud83d"]) | st.characters(codec="utf-8")))
def test_any_text_is_kept_or_its_loss_is_reported(name, documents):
    back, problems = round_trip(documents, name)
    assert [len(d.text) for d in back] == [len(d.text) for d in documents]
    assert problems or essence(back) == essence(documents)


@pytest.mark.parametrize("name", BOTH_WAYS)
def test_ordinary_documents_lose_nothing(name):
    documents = [
        document("😀 Tramadol eased it.  Então ibuprofen-codeine, 中文.", (2, 10, "Drug"), (28, 37, "Drug")),
        document("", id="empty"),
        document("=1+1 aspirinibuprofen", (0, 4, "Sum"), (5, 12, "Drug"), (12, 21, "Drug"), id="f"),
    ]
    back, problems = round_trip(documents, name)
    assert (essence(back), problems) == (essence(documents), [])


@pytest.mark.parametrize("name", BOTH_WAYS)
def test_nesting_and_line_breaks_are_kept_or_named(name):
    documents = [document("\ufeffacute renal\r\nfailure\r\n", (1, 21, "Disease"), (7, 12, "Organ"))]
    back, problems = round_trip(documents, name)
    if name.startswith("conll"):
        assert "Organ at 7-12 is left out" in problems[0]
        assert back[0].text == documents[0].text
    elif name == "pubtator":
        assert "cannot hold 4 of the text's characters" in problems[0]
        assert [e.text for e in back[0].entities] == ["acute renal  failure", "renal"]
    else:
        assert (essence(back), problems) == (essence(documents), [])


@pytest.mark.parametrize("name", ["jsonl", "json", "prodigy", "csv", "tsv", "xlsx", "parquet"])
def test_every_detail_of_a_mention_is_kept(name):
    mention = Entity(0, 3, "Drug", "ASA", 0.5, "model", "D001241", "aspirin", guessed=True)
    (back,), _ = round_trip([Document("ASA helps", "a", [mention], {"ward": "B7"})], name)
    assert (back.entities, back.fields["ward"]) == ([mention], "B7")


@pytest.mark.parametrize("name", BOTH_WAYS)
def test_flags_are_kept(name):
    entities = [
        Entity(0, 3, "X", "a b", negated=True),
        Entity(4, 5, "X", "c"),
        Entity(6, 7, "X", "d", uncertain=True, other_person=True),
    ]
    (back,), problems = round_trip([Document("a b c d", "a", entities)], name)
    assert (back.entities, problems) == (entities, [])


@pytest.mark.parametrize(
    "name", ["jsonl", "prodigy", "label-studio", "doccano", "docbin", "brat", "bioc-xml", "bioc-json"]
)
@pytest.mark.parametrize("concept", ["D1", None])
def test_a_mentions_concept_page_and_unknown_keys_are_kept(name, concept):
    fields = {"severity": "mild", "note": "ask again, later"}
    mention = Entity(
        2, 5, "Drug", "ASA", concept=concept, name="aspirin", guessed=True, page=3, fields=fields
    )
    (back,), problems = round_trip([Document("😀 ASA", "a", [mention])], name)
    assert (back.entities, problems) == ([mention], [])


@pytest.mark.parametrize("name", ["pubtator", "brat", "bioc-xml", "bioc-json", "docbin"])
@pytest.mark.parametrize("concept", ["D001241", "MESH:D001241"])
def test_concepts_are_kept(name, concept):
    (back,), _ = round_trip([Document("ASA", "a", [Entity(0, 3, "Drug", "ASA", concept=concept)])], name)
    assert back.entities[0].concept == concept


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("conll", "B-X I-X B-X O B-Y"),
        ("conll-iob1", "I-X I-X B-X O I-Y"),
        ("conll-bioes", "B-X E-X S-X O S-Y"),
    ],
)
def test_tag_schemes(name, tags, capsys):
    formats.write([document("a b c d e", (0, 3, "X"), (4, 5, "X"), (8, 9, "Y"))], format=name)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[1:] if line]
    assert [(line[0], line[-1]) for line in lines] == list(zip("abcde", tags.split(), strict=True))


def test_each_tool_gets_its_own_layout(capsys):
    def written(name):
        formats.write([Document("😀 ASA", "a", [Entity(2, 5, "Drug", "ASA", 0.5, "model")])], format=name)
        return capsys.readouterr().out

    assert json.loads(written("doccano"))["label"] == [[3, 6, "Drug"]]
    region = json.loads(written("label-studio"))[0]["predictions"][0]["result"][0]["value"]
    assert region == {"start": 2, "end": 5, "text": "ASA", "labels": ["Drug"]}
    task = json.loads(written("prodigy"))
    assert task["tokens"][task["spans"][0]["token_end"]] == {
        "text": "ASA",
        "start": 2,
        "end": 5,
        "id": 1,
        "ws": False,
    }
    location = ElementTree.fromstring(written("bioc-xml")).find("document/passage/annotation/location")
    assert location.attrib == {"offset": "2", "length": "3"}
    assert written("livingner") == "filename\tmark\tlabel\toff0\toff1\tspan\na\tT1\tDrug\t2\t5\tASA\n"
    assert written("highlight") == "a: 😀 [ASA | Drug]\n\n"


def test_a_table_of_mentions_may_be_sorted(tmp_path):
    documents = [document("a b", (0, 1, "Z"), (2, 3, "A"), id="x"), document("c", (0, 1, "M"), id="y")]
    formats.write(documents, path := tmp_path / "out.csv")
    header, *rows = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, *reversed(rows)]))
    assert essence(formats.read(path)) == essence(documents[::-1])


def test_a_text_too_long_for_excel_is_reported(tmp_path):
    with pytest.raises(LexspanError, match="too long for Excel"):
        formats.write([document("a " * 20_000, (0, 1, "X"))], tmp_path / "out.xlsx")


@pytest.mark.parametrize("name", ["brat", "text"])
def test_ids_never_overwrite_a_file_or_leave_the_folder(name, tmp_path):
    ids, problems = ["a", "a", "A", "../up", "/root", "sub/b.1", ".hidden", "con", "x:y", "z.conf"], []
    documents = [document(f"text {n}", id=id) for n, id in enumerate(ids)]
    formats.write(documents, tmp_path / "out", format=name, report=problems.append)
    back = {d.text: d.id for d in formats.read(tmp_path / "out")}
    assert sorted(back) == [d.text for d in documents]
    assert (back["text 1"], back["text 5"], len(problems)) == ("a-2", "sub/b.1", 7)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["jsonl", "pubtator", "csv", "bioc-xml"])
def test_repeated_ids_stay_apart(name):
    documents = [document("a b", (0, 1, "X")), document("a b", (2, 3, "Y"))]
    back, problems = round_trip(documents, name)
    assert (essence(back), problems) == (essence(documents), [])


@pytest.mark.parametrize("name", ["out.jsonl", "out.xml", "out.csv", "out.conll.gz"])
def test_a_failed_write_keeps_the_old_file(name, tmp_path):
    def failing():
        yield document("new")
        raise LexspanError("stop")

    formats.write([document("old")], tmp_path / name)
    with pytest.raises(LexspanError, match="stop"):
        formats.write(failing(), tmp_path / name)
    assert [d.text for d in formats.read(tmp_path / name)] == ["old"]
    assert [path.name for path in tmp_path.iterdir()] == [name]
