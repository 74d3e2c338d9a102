"""Files as tools and people save them. The samples are model-written."""

import gzip
import io
import json
import tracemalloc
from collections import Counter
from types import SimpleNamespace

import pytest

from lexspan import formats
from lexspan.cli import main
from lexspan.errors import LexspanError
from lexspan.formats import jsonl


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def mentions(path, **options):
    return [(e.text, e.label) for d in formats.read(path, **options) for e in d.entities]


def leniently(path, **options):
    problems = []
    return list(formats.read(path, report=problems.append, **options)), problems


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
def test_encodings_and_line_ends_do_not_matter(save, name, saved):
    (document,) = formats.read(save(name, saved(SAMPLES[name])))
    assert (document.text, [e.text for e in document.entities]) == (TEXT, ["aspirina"])


@pytest.mark.parametrize(
    "text", ["\ufeffone\r\ntwo\r", "", "Blood type O\nGroup B\n", "[1] a note", "{name} wrote"]
)
def test_a_text_file_is_kept_as_it_is(save, text):
    assert [(d.id, d.text) for d in formats.read(save("note.1.txt", text))] == [("note.1", text)]


def test_a_folder_skips_litter_and_reports_strays(save, tmp_path):
    for name in ("b.txt", "a/1.TXT", ".DS_Store", "Thumbs.db", "~$b.docx", "scan.pdf", "script.py"):
        save(name, "words")
    documents, problems = leniently(tmp_path)
    assert [d.id for d in documents] == ["a/1", "b"]
    assert ["scan.pdf" in problems[0], "script.py" in problems[1], len(problems)] == [True, True, 2]


def test_json_values_pass_through_unchanged(save):
    record = {"id": 2**70 + 1, "text": "\ud83d a", "entities": [], "label": "spam", "meta": {"n": [-(2**64)]}}
    (document,) = formats.read(save("a.jsonl", record))
    assert json.loads(jsonl.line(document)) == record


def test_bad_records_are_reported_with_their_place_and_reading_goes_on(save):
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
    documents, problems = leniently(path)
    assert [(d.text, d.entities) for d in documents] == [("a b", []), ("é", [])]
    assert [int(problem.split("line ")[1][0]) for problem in problems] == [1, 2, 3, *[4] * 6, 6]
    assert len(leniently(path, annotations=False)[1]) == 4
    with pytest.raises(LexspanError, match=r"a\.jsonl, line 1: not valid JSON"):
        list(formats.read(path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"body": "a"}\n', "--text-field"),
        ("a.json", '[\n{"text": "a"},\n{', "not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-9], "cannot be read"),
        ("a.pdf", "%PDF-1.7", "not a format that lexspan reads"),
        ("a.xml", "<html></html>", "not a format that lexspan reads"),
        ("a.xml", "<collection><document>", "not valid XML"),
        ("a.xml", '<!DOCTYPE collection [<!ENTITY a "b">]><collection>&a;</collection>', "XML entity"),
        ("a.ann", "T1\tX 0 1\ta", r"a\.txt, is not beside it"),
        ("a.spacy", "nonsense", "not a readable DocBin"),
        ("a.parquet", "PAR1\0nonsense", "not readable as Parquet"),
        ("a.csv", "title,body,comment\na,b,c\n", "which column holds the text"),
        ("a.csv", "Took aspirin\n", "which column holds the text"),
        ("a.csv", "id,text\n1,a\n2,b\n3,one, two\n", "line 4: more cells than the header"),
        ("a.csv", "text,start,end,label\nab,n/a,1,X\n", "line 2: the annotation at n/a-1 needs a start"),
        ("a.jsonl", {"text": None}, '"text" is null'),
        ("a.jsonl", {"tokens": ["a"], "ner_tags": [1]}, "the tag 1 is a number"),
        ("a.jsonl", {"text": "a", "spans": [], "answer": "ignore"}, 'answer is "ignore"'),
        ("a.json", [{"data": {"text": "a"}, "annotations": [{"was_cancelled": True}]}], "was skipped"),
        ("a.conll", "a O\nb\n", "line 2: the last column is not a tag"),
        ("a.pubtator", "1|t|a\n2\t0\t1\ta\tX\n", "line 2: expected"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_explained(save, name, content, message):
    with pytest.raises(LexspanError, match=message):
        list(formats.read(save(name, content)))


@pytest.mark.parametrize(
    "tags", ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O Y"]
)
def test_tag_schemes(save, tags):
    lines = "".join(f"{token} NN {tag}\n" for token, tag in zip("abcde", tags.split(), strict=True))
    assert mentions(save("a.conll", "# a comment\n" + lines)) == [("a b", "X"), ("c", "X"), ("e", "Y")]


def test_conll_documents_and_spacing(save):
    marked = save("a.conll", "-DOCSTART- -X- O O\n\na I-X\n\nb I-X\n# O\n\n-DOCSTART- -X- O O\n\nc O\n")
    assert [(d.text, len(d.entities)) for d in formats.read(marked)] == [("a\nb #", 2), ("c", 0)]
    chinese = save("b.conll", "买\tO\nX\tB-M\n \tI-M\n5\tI-M\n\no\tO\nk\tO\n")
    assert [d.text for d in formats.read(chinese)] == ["买X 5", "ok"]
    assert mentions(chinese) == [("X 5", "M")]


@pytest.mark.parametrize("start", [3, 5], ids=["code points", "UTF-16 units"])
def test_either_way_of_counting_emoji(save, start):
    text, region = (
        "😀😀 aspirin helps",
        {"start": start, "end": start + 7, "text": "aspirin", "labels": ["X"]},
    )
    task = {"data": {"note": text}, "annotations": [{"result": [{"value": region}, {"type": "relation"}]}]}
    assert mentions(save("full.json", [task])) == [("aspirin", "X")]
    assert mentions(save("min.json", [{"text": text, "ner": [region], "annotation_id": 1}])) == [
        ("aspirin", "X")
    ]
    assert mentions(save("doccano.jsonl", {"text": text, "label": [[start, start + 7, "X"]]})) == [
        ("aspirin", "X")
    ]


def test_label_studio_annotators_who_differ(save):
    def by(label, **more):
        return {"result": [{"value": {"start": 0, "end": 1, "labels": [label]}}], **more}

    assert mentions(
        save("a.json", [{"data": {"text": "a"}, "annotations": [by("X", ground_truth=True), by("Y")]}])
    ) == [("a", "X")]
    with pytest.raises(LexspanError, match="annotations differ"):
        mentions(save("a.json", [{"data": {"text": "a"}, "annotations": [by("X"), by("Y")]}]))


def test_bioc_offsets_in_bytes(save):
    note = {"infons": {"type": "X", "MESH": "D1"}, "text": "ASA", "locations": [{"offset": 8, "length": 3}]}
    passages = [{"offset": 0, "text": "αβ"}, {"offset": 5, "text": "γ ASA", "annotations": [note]}]
    (document,) = formats.read(save("a.json", {"documents": [{"id": "1", "passages": passages}]}))
    assert [(e.start, e.text, e.concept) for e in document.entities] == [(7, "ASA", "D1")]


def test_brat_with_a_text_resaved_on_windows(save, tmp_path):
    save("a.txt", "\ufeffone\r\nrenal\r\nfailure and pain")
    save(
        "a.ann", "T1\tX 4 9;10 17\trenal failure\r\nT2\tX 4 9;22 26\trenal pain\r\nR1\tOf Arg1:T1 Arg2:T2\r\n"
    )
    (document,), (problem,) = leniently(tmp_path)
    assert [e.text for e in document.entities] == ["renal\r\nfailure"]
    assert "a.ann, line 2" in problem and "discontinuous" in problem


def test_pubmed_keeps_inline_markup_as_text(save):
    article = "<MedlineCitation><PMID>9</PMID><Article><ArticleTitle>On <i>TERT</i>.</ArticleTitle><Abstract>"
    article += "<AbstractText>CO<sub>2</sub> &lt; 1.</AbstractText>"
    article += "<AbstractText>Yes.</AbstractText></Abstract></Article></MedlineCitation>"
    xml = f"<PubmedArticleSet><PubmedArticle>{article}</PubmedArticle></PubmedArticleSet>"
    assert [(d.id, d.text) for d in formats.read(save("a.xml", xml))] == [("9", "On TERT. CO2 < 1. Yes.")]


def test_livingner_layout_and_submission(save, tmp_path):
    header = "filename\tmark\tlabel\toff0\toff1\tspan"
    save("gold/text/a.txt", '\ufeff"VIH')
    save("gold/text/b.txt", "nada")
    table = save("gold/entities.tsv", f'{header}\na\tT1\tSPECIES\t1\t5\t"VIH\n')
    save("gold/entities_norm.tsv", f'{header}\tcode\na\tT1\tSPECIES\t1\t5\t"VIH\t12721\n')
    documents = list(formats.read(tmp_path / "gold"))
    assert [[(e.text, e.concept) for e in d.entities] for d in documents] == [[('"VIH', "12721")], []]
    assert list(formats.read(table)) == documents
    formats.write(documents, submission := tmp_path / "run.tsv", format="livingner")
    assert [(d.id, d.text, d.entities[0].end) for d in formats.read(submission)] == [("a", "", 5)]
    with pytest.raises(LexspanError, match="without their texts"):
        formats.write(formats.read(submission), tmp_path / "run.jsonl")


def test_hugging_face_datasets(save, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row, names = {"tokens": ["took", "folic", "acid"], "ner_tags": [0, 1, 2]}, ["O", "B-Drug", "I-Drug"]
    info = {"features": {"ner_tags": {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "List"}}}
    table = arrow.Table.from_pylist([row], metadata={"huggingface": json.dumps({"info": info})})
    parquet.write_table(table, tmp_path / "a.parquet")
    save("disk/dataset_dict.json", {"splits": ["train"]})
    shard = save("disk/train/state.json", {}).with_name("data-00000-of-00001.arrow")
    with arrow.ipc.new_stream(str(shard), table.schema) as stream:
        stream.write(table)
    named = save("named.jsonl", {**row, "ner_tags": names})
    assert mentions([tmp_path / "a.parquet", tmp_path / "disk", named]) == [("folic acid", "Drug")] * 3
    assert mentions(save("a.jsonl", row), rename=dict(zip("012", names, strict=True))) == [
        ("folic acid", "Drug")
    ]


def test_a_table_of_texts(save):
    path = save("a.csv", 'Notes,,\nCase_ID,Ward,Notes\n007,NA,"one, two\nthree"\n,,\n8,B,\n')
    assert [(d.id, d.text, d.fields) for d in formats.read(path)] == [
        ("007", "one, two\nthree", {"Ward": "NA"}),
        ("8", "", {"Ward": "B"}),
    ]
    assert [(d.id, d.text) for d in formats.read(path, text_field="case_id", id_field="ward")] == [
        ("NA", "007"),
        ("B", "8"),
    ]


def test_dates_named_start_and_end_are_not_offsets(save):
    (document,) = formats.read(save("a.csv", "text,start,end,label\nab,2024-01-02,2024-01-03,urgent\n"))
    assert (document.entities, document.fields["label"]) == ([], "urgent")


def test_records_without_ids_are_numbered_across_inputs(save):
    assert [d.id for d in formats.read([save(name, {"text": "a"}) for name in ("a.jsonl", "b.jsonl")])] == [
        "1",
        "2",
    ]


def test_convert_reads_standard_input_and_merges_labels(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a B-X\nb B-Y\n"), encoding="utf-8"))
    assert main(["convert", "-", "--rename", "X=Z", "--rename", "Y=Z", "--format", "doccano"]) == 0
    assert json.loads(capsys.readouterr().out)["label"] == [[0, 1, "Z"], [2, 3, "Z"]]


def test_convert_writes_the_good_records_and_fails_for_the_bad(save, tmp_path, capsys):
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
def test_convert_never_destroys_files(save, tmp_path, monkeypatch, capsys, words):
    path = save("in/a.txt", "precious")
    monkeypatch.chdir(tmp_path)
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
    read, reported = leniently(sorted((shared / "data").glob(pattern)))
    assert (len(read), sum(len(d.entities) for d in read), len(reported)) == (documents, entities, problems)


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_table_is_never_in_memory_whole(save, delimiter):
    path = save("a.csv", f"id{delimiter}text\r\n" + f'1{delimiter}"é\r\n{"word " * 100}"\r\n' * 16_000)
    tracemalloc.start()
    try:
        texts = Counter(document.text for document in formats.read(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert texts == {"é\r\n" + "word " * 100: 16_000}
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize("piped", [False, True])
def test_a_late_quotation_mark_shows_that_tabs_are_unquoted(save, monkeypatch, piped):
    path = save("a.tsv", 'id\ttext\n1\t"Fine"\n' + "2\tb\n" * 3000 + '3\t"Big" pipe\n')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes()), "utf-8"))
    texts = [document.text for document in formats.read("-" if piped else path)]
    assert (texts[0], texts[-1], len(texts)) == ('"Fine"', '"Big" pipe', 3002)


def test_a_badly_quoted_row_does_not_end_a_table(save):
    documents, problems = leniently(save("a.csv", '```csv\nid,text\n1,a\n2,"Great" drug\n3,c\n```\n'))
    assert [document.id for document in documents] == ["1", "3"]
    assert len(problems) == 1 and "line 4: a quotation mark" in problems[0]


def test_a_named_text_column_makes_a_table_of_a_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id;Report\n7;Took aspirin.\n"), "utf-8"))
    assert [(d.id, d.text) for d in formats.read("-", text_field="report")] == [("7", "Took aspirin.")]


def test_a_transcripts_seconds_are_not_offsets(save):
    [document] = formats.read(save("a.csv", "text,start,end,label\nHello,0.0,2.5,Ann\n"))
    assert document.fields == {"start": "0.0", "end": "2.5", "label": "Ann"}


def test_an_array_of_strings_is_a_document_each(save):
    assert [(d.id, d.text) for d in formats.read(save("a.json", ["a b", "c"]))] == [("1", "a b"), ("2", "c")]


def test_windows_gets_wildcards_and_unchanged_line_ends(save, tmp_path, monkeypatch):
    save("a.txt", "one\ntwo")
    save("b.txt", "three")
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\r\n")
    monkeypatch.setattr("lexspan.cli.sys", SimpleNamespace(platform="win32", stdout=output, stderr=None))
    monkeypatch.setattr("sys.stdout", output)
    assert main(["convert", str(tmp_path / "*.txt"), "--format", "csv"]) == 0
    assert [d.text for d in formats.read(save("out.csv", output.buffer.getvalue()))] == ["one\ntwo", "three"]
