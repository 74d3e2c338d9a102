"""Files as tools and people save them. The samples are model-written."""

import gzip
import io
import json
from types import SimpleNamespace

import pytest
from sample_files import read, save

from lexspan import formats
from lexspan.cli import main
from lexspan.errors import LexspanError
from lexspan.formats import jsonl


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


TEXT = "El niño tomó aspirina después de la operación."
SPAN = {"start": 13, "end": 21, "label": "Drug"}
SAMPLES = {
    "a.jsonl": json.dumps({"text": TEXT, "entities": [SPAN]}, ensure_ascii=False) + "\n\n",
    "a.json": json.dumps([{"text": TEXT, "entities": [SPAN]}], ensure_ascii=False, indent=2),
    "pubtator.txt": f"\n1|t|{TEXT}\n1|a|\n1\t13\t21\taspirina\tDrug\tD1\n1\tCID\tD1\tD2\n",
    "conll.txt": "".join(f"{word} {'B-Drug' if word == 'aspirina' else 'O'}\n" for word in TEXT.split()),
    "a.csv": f"Casos;;;\n\nID;Text;Start;End;Label\n1;{TEXT};13;21;Drug\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_encodings_and_line_ends_do_not_matter(name, saved):
    encoding = "cp1252" if "json" in name else None  # which is never guessed for JSON
    (document,) = formats.read(save(name, saved(SAMPLES[name])), encoding=encoding)
    assert (document.text, [e.text for e in document.entities]) == (TEXT, ["aspirina"])


@pytest.mark.parametrize(
    "text", ["\ufeffone\r\ntwo\r", "", "Blood type O\nGroup B\n", "[1] a note", "{name} wrote"]
)
def test_a_text_file_is_kept_as_it_is(text):
    assert [(d.id, d.text) for d in formats.read(save("note.1.txt", text))] == [("note.1", text)]


def test_a_folder_skips_litter_and_reports_strays(tmp_path):
    for name in ("b.txt", "a/1.TXT", ".DS_Store", "Thumbs.db", "~$b.docx", "scan.pdf", "script.py"):
        save(name, "words")
    documents, problems, _ = read(tmp_path)
    assert [d.id for d in documents] == ["a/1", "b"]
    assert ["scan.pdf" in problems[0], "script.py" in problems[1], len(problems)] == [True, True, 2]


def test_json_values_pass_through_unchanged():
    record = {"id": 2**70 + 1, "text": "\ud83d a", "entities": [], "label": "spam", "meta": {"n": [-(2**64)]}}
    (document,) = formats.read(save("a.jsonl", record))
    assert json.loads(jsonl.line(document)) == record


def test_an_entitys_unknown_keys_pass_through():
    entity = {**SPAN, "text": "aspirina", "score": None, "source": None, "concept": None, "by": {"n": 1}}
    (document,) = formats.read(
        save("a.jsonl", {"text": TEXT, "entities": [entity, {**entity, "score": "high"}]})
    )
    assert jsonl.record(document)["entities"] == [entity, {**entity, "input_score": "high"}]


def test_bad_records_are_reported_with_their_place_and_reading_goes_on():
    spans = [{"start": 0, "end": 9, "label": "X"}, {"start": 0, "end": 1}, {**SPAN, "start": -1}, 7]
    spans += [
        {"start": 0, "end": 1, "label": "X", "text": "b"},
        {"start": 1, "end": 3, "label": "X", "text": "b"},
    ]
    lines = [
        '{"text": "cut',
        '{"body": "a"}',
        "7",
        json.dumps({"text": "a b", "entities": spans}),
        '{"text": "é"}',
    ]
    path = save("a.jsonl", "\n".join(lines).encode() + b'\n{"text": "\xe9"}\n')
    documents, problems, _ = read(path)
    assert [(d.text, d.entities) for d in documents] == [("a b", []), ("é", [])]
    assert [int(problem.split("line ")[1][0]) for problem in problems] == [1, 2, 3, *[4] * 6, 6]
    assert len(read(path, annotations=False).problems) == 4
    with pytest.raises(LexspanError, match=r"a\.jsonl, line 1: not valid JSON"):
        list(formats.read(path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"body": "a"}\n', "--text-field"),
        ("a.json", '[\n{"text": "a"},\n{', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-9], "cannot be read"),
        ("a.rtf", "{\\rtf1 a}", "not a format that lexspan reads"),
        ("a.xml", "<html></html>", "not a format that lexspan reads"),
        ("a.xml", "<collection><document>", "not valid XML"),
        ("a.xml", '<!DOCTYPE collection [<!ENTITY a "b">]><collection>&a;</collection>', "XML entity"),
        ("a.ann", "T1\tX 0 1\ta", r"a\.txt, is not beside it"),
        ("a.spacy", "nonsense", "not a readable DocBin"),
        ("a.parquet", "PAR1\0nonsense", "not a readable Parquet"),
        ("a.csv", "title,body,comment\na,b,c\n", "which column holds the text"),
        ("a.csv", "Took aspirin\n", "which column holds the text"),
        ("a.csv", "id,text\n1,a\n2,b\n3,one, two\n", "line 4: more cells than the header"),
        (
            "a.csv",
            "text,start,end,label\nab,n/a,1,X\nc,0,1,X\nd,0,1,X\n",
            "line 2: the annotation at n/a-1 needs a start",
        ),
        ("a.jsonl", {"text": None}, '"text" is null'),
        ("a.jsonl", {"tokens": ["a"], "ner_tags": [1]}, "the tag 1 is a number"),
        ("a.jsonl", {"text": "a", "spans": [], "answer": "ignore"}, 'answer is "ignore"'),
        ("a.json", [{"data": {"text": "a"}, "annotations": [{"was_cancelled": True}]}], "was skipped"),
        ("a.conll", "a O\nb\n", "line 2: the last column is not a tag"),
        ("a.pubtator", "1|t|a\n2\t0\t1\ta\tX\n", "line 2: expected"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_explained(name, content, message):
    with pytest.raises(LexspanError, match=message):
        list(formats.read(save(name, content)))


def test_pubmed_keeps_inline_markup_as_text():
    article = "<MedlineCitation><PMID>9</PMID><Article><ArticleTitle>On <i>TERT</i>.</ArticleTitle><Abstract>"
    article += "<AbstractText>CO<sub>2</sub> &lt; 1.</AbstractText>"
    article += "<AbstractText>Yes.</AbstractText></Abstract></Article></MedlineCitation>"
    xml = f"<PubmedArticleSet><PubmedArticle>{article}</PubmedArticle></PubmedArticleSet>"
    assert [(d.id, d.text) for d in formats.read(save("a.xml", xml))] == [("9", "On TERT. CO2 < 1. Yes.")]


def test_a_table_of_texts():
    path = save("a.csv", 'Notes,,\nCase_ID,Ward,Notes\n007,NA,"one, two\nthree"\n,,\n8,B,\n')
    assert [(d.id, d.text, d.fields) for d in formats.read(path)] == [
        ("007", "one, two\nthree", {"Ward": "NA"}),
        ("8", "", {"Ward": "B"}),
    ]
    assert [(d.id, d.text) for d in formats.read(path, text_field="case_id", id_field="ward")] == [
        ("NA", "007"),
        ("B", "8"),
    ]


def test_dates_named_start_and_end_are_not_offsets():
    (document,) = formats.read(save("a.csv", "text,start,end,label\nab,2024-01-02,2024-01-03,urgent\n"))
    assert (document.entities, document.fields["label"]) == ([], "urgent")


def test_records_without_ids_are_numbered_across_inputs():
    assert [d.id for d in formats.read([save(name, {"text": "a"}) for name in ("a.jsonl", "b.jsonl")])] == [
        "1",
        "2",
    ]


def test_convert_reads_standard_input_and_merges_labels(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a B-X\nb B-Y\n"), encoding="utf-8"))
    assert main(["convert", "-", "--rename", "X=Z", "--rename", "Y=Z", "--format", "doccano"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == [[0, 1, "Z"], [2, 3, "Z"]]


def test_convert_writes_the_good_records_and_fails_for_the_bad(tmp_path, capsys):
    assert (
        main(["convert", str(save("a.jsonl", '{"text": "a"}\n{\n')), "--out", str(tmp_path / "b.xml")]) == 1
    )
    assert "line 2" in capsys.readouterr().err
    assert [d.text for d in formats.read(tmp_path / "b.xml")] == ["a"]


@pytest.mark.parametrize(
    "words",
    [
        "in/a.txt --out in/a.txt",
        "in --out in/a.txt",
        "in --out in",
        "in --out in --format brat",
        "absent --out in/a.txt",
    ],
)
def test_convert_never_destroys_files(capsys, words):
    path = save("in/a.txt", "precious")
    assert main(["convert", *words.split()]) == 1
    assert capsys.readouterr().err.startswith("lexspan: ")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"precious")


@pytest.mark.parametrize(
    ("pattern", "documents", "entities", "problems"),
    [
        ("bc5cdr/*.pubtator", 1500, 9385 + 9591 + 9809, 0),
        ("ncbi_disease/*.pubtator", 793, 5145 + 787 + 960, 0),
        ("livingner/[tv]*", 1500, 16097 + 7106, 0),
        ("reddit_drugs/drugs_[te]*", 1977, 1105 + 362, 0),
        ("zh_ecommerce/*.conll", 1097 + 400 + 798, 1264 + 475 + 918, 0),
        ("formats/brat", 2, 79, 1),  # one mention is discontinuous
        ("formats/bioc_xml", 13, 5, 1),  # one annotation disagrees with its text
        ("formats/bioc_json", 13, 5, 1),
        ("formats/conll/ncbi*", 400, 342, 0),
        ("formats/conll/wikigold*", 7, 376, 0),
        ("formats/doccano", 5, 10, 0),
        ("formats/label_studio", 2, 8, 0),
        ("formats/prodigy", 70, 84, 0),
        ("formats/pubmed_xml", 4, 0, 0),
    ],
)
def test_public_corpora_load_with_their_counts(shared, pattern, documents, entities, problems):
    found, reported, _ = read(sorted((shared / "data").glob(pattern)))
    assert (len(found), sum(len(d.entities) for d in found), len(reported)) == (documents, entities, problems)


@pytest.mark.parametrize("piped", [False, True])
def test_a_late_quotation_mark_shows_that_tabs_are_unquoted(monkeypatch, piped):
    path = save("a.tsv", 'id\ttext\n1\t"Fine"\n' + "2\tb\n" * 3000 + '3\t"Big" pipe\n')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes()), "utf-8"))
    texts = [document.text for document in formats.read("-" if piped else path)]
    assert (texts[0], texts[-1], len(texts)) == ('"Fine"', '"Big" pipe', 3002)


def test_a_badly_quoted_row_does_not_end_a_table():
    documents, problems, _ = read(save("a.csv", '```csv\nid,text\n1,a\n2,"Great" drug\n3,c\n```\n'))
    assert [document.id for document in documents] == ["1", "3"]
    assert len(problems) == 1 and "line 4: a quotation mark" in problems[0]


def test_a_named_text_column_makes_a_table_of_a_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id;Report\n7;Took aspirin.\n"), "utf-8"))
    assert [(d.id, d.text) for d in formats.read("-", text_field="report")] == [("7", "Took aspirin.")]


def test_a_transcripts_seconds_are_not_offsets():
    [document] = formats.read(save("a.csv", "text,start,end,label\nHello,0.0,2.5,Ann\n"))
    assert document.fields == {"start": "0.0", "end": "2.5", "label": "Ann"}


def test_an_array_of_strings_is_a_document_each():
    assert [(d.id, d.text) for d in formats.read(save("a.json", ["a b", "c"]))] == [("1", "a b"), ("2", "c")]


def test_windows_gets_wildcards_and_unchanged_line_ends(tmp_path, monkeypatch):
    save("a.txt", "one\ntwo")
    save("b.txt", "three")
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\r\n")
    monkeypatch.setattr("lexspan.cli.sys", SimpleNamespace(platform="win32", stdout=output, stderr=None))
    monkeypatch.setattr("sys.stdout", output)
    assert main(["convert", str(tmp_path / "*.txt"), "--format", "csv"]) == 0
    assert [d.text for d in formats.read(save("out.csv", output.buffer.getvalue()))] == ["one\ntwo", "three"]
