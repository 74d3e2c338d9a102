"""Files as annotation tools and corpora have them. The samples are model-written."""

import csv
import io
import json

import pytest
from sample_files import count_and_peak

from lexspan import formats
from lexspan.errors import LexspanError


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


def flags(document):
    return [(e.text, e.negated, e.uncertain, e.other_person) for e in document.entities]


@pytest.mark.parametrize(
    "tags",
    ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O Y", "X_B X_I X_B O Y_B"],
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


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_bioc_collection_is_never_in_memory_whole(save, sort_keys):
    text = "word " * 2000
    documents = [{"id": "7", "passages": [{"offset": 0, "text": text}]}] * 400
    collection = {"source": "PubMed", "date": "", "infons": {"kind": "abstracts"}, "documents": documents}
    written = json.dumps(collection, indent=1, sort_keys=sort_keys)
    count, peak = count_and_peak(save("a.json", written), lambda document: document.text == text)
    assert count == 400 and peak < len(written) / 2
    with pytest.raises(LexspanError, match="not valid JSON"):
        list(formats.read(save("cut.json", written[:-1])))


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


OBAMA = [("Obama", "PER"), ("Paris", "LOC")]
SENTENCE = [("Obama", "B-PER"), ("visited", "O"), ("Paris", "B-LOC"), (".", "O")]


@pytest.mark.parametrize("name", ["a.conll", "a.conllu", "a.txt", "a.tsv"])
@pytest.mark.parametrize(
    "layout",
    [
        "{word}\t{tag}",
        "{tag}\t{word}",
        "{tag} {word}",
        "{number}\t{word}\t{tag}",
        "{number} {word} NN {tag}",
        "{number}\t{word}\t{tag}\tO",
        "{number}\t{word}\t{tag}\t-\t-",
        "{word} NN I-NP {tag}",
        "{word}\t{tag}\tNN",
        "{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tNER={tag}",
        "{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t_\t{tag}",
    ],
)
def test_conll_columns_in_any_layout(save, name, layout):
    lines = [layout.format(number=n, word=word, tag=tag) for n, (word, tag) in enumerate(SENTENCE, 1)]
    path = save(name, "# source: news\n" + ("\n".join(lines) + "\n\n") * 2)
    assert [d.text for d in formats.read(path)] == ["Obama visited Paris ."] * 2
    assert mentions(path) == OBAMA * 2


def test_numbers_are_tokens_where_they_do_not_count_the_words(save):
    assert mentions(save("a.conll", "1 CD B-Score\n2 CD I-Score\ngoals NN O\n")) == [("1 2", "Score")]


def test_a_column_of_nested_mentions_is_read_and_a_second_opinion_is_not(save):
    nested = "#\thttp://example.org\t[2009]\n1\tFC\tB-ORG\tO\n2\tKöln\tI-ORG\tB-LOC\n3\tsiegt\tO\tO\n"
    assert mentions(save("a.conll", nested)) == [("FC Köln", "ORG"), ("Köln", "LOC")]
    said = []
    assert mentions(save("b.conll", "a B-X O\nb O B-Y\n"), say=said.append) == [("b", "Y")]
    assert "several columns hold tags" in said[0]


@pytest.mark.parametrize("comment", ["# text = Vino del Perú.\n", ""])
def test_universal_dependencies(save, comment):
    rows = [
        ("1", "Vino", "_"),
        ("2-3", "del", "_"),
        ("2", "de", "NER=O"),
        ("3", "el", "NER=B-LOC"),
        ("3.1", "país", "_"),
        ("4", "Perú", "SpaceAfter=No|NER=I-LOC"),
        ("5", ".", "_"),
    ]
    lines = "".join("\t".join([number, word, *"_" * 7, last]) + "\n" for number, word, last in rows)
    (document,) = formats.read(save("a.conllu", f"# sent_id = s7\n{comment}{lines}"))
    assert (document.id, document.text, document.entities[0].text) == ("s7", "Vino del Perú.", "del Perú")
    grouped = save("b.conllu", f"# newdoc id = a\n{lines}\n{lines}\n# newdoc id = b\n{lines}")
    assert [(d.id, len(d.entities)) for d in formats.read(grouped)] == [("a", 2), ("b", 1)]


def test_a_treebank_without_names_is_said_to_have_none(save):
    said, path = [], save("a.conllu", "1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n")
    assert mentions(path, say=said.append) == []
    assert "no tags of names" in said[0]


def test_spans_beside_tokens_and_tags_are_not_prodigys(save):
    row = {
        "tokens": ["Karl", "Ove", "wrote"],
        "ner_tags": ["B-PER", "I-PER", "O"],
        "spans": ["PER: Karl Ove"],
    }
    assert mentions(save("a.jsonl", row)) == [("Karl Ove", "PER")]


TEXT = "Took aspirin for a headache."
ASPIRIN, HEADACHE = {"start": 5, "end": 12}, {"start": 19, "end": 27}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def answer(span, label, verdict="accept", view="ner", text=TEXT):
    spans = [{**span, "label": label, "source": "a_model", "token_start": 1, "token_end": 1}]
    return {"text": text, "_input_hash": len(text), "_view_id": view, "spans": spans, "answer": verdict}


def test_prodigys_yes_or_no_answers_are_one_partial_document(save):
    records = [
        answer(ASPIRIN, "Drug"),
        answer(ASPIRIN, "Drug", text="Took aspirin."),
        answer(HEADACHE, "Drug", "reject"),
        answer(HEADACHE, "Disease"),
    ]
    said = []
    first, second = formats.read(save("a.jsonl", json_lines(records)), say=said.append)
    assert [(e.text, e.label, e.source) for e in first.entities] == [
        ("aspirin", "Drug", None),
        ("headache", "Disease", None),
    ]
    assert second.entities[0].fields == {"suggested_by": "a_model"}
    assert len(said) == 1 and "partial" in said[0]


@pytest.mark.parametrize(
    ("label", "found", "problems"), [("Disease", ["aspirin", "headache"], 0), ("Drug", ["headache"], 1)]
)
def test_a_text_annotated_twice_in_prodigy(save, label, found, problems):
    records = [answer(ASPIRIN, "Drug", view="ner_manual"), answer(HEADACHE, label, view="ner_manual")]
    (document,), reported = leniently(save("a.jsonl", json_lines(records)))
    assert ([e.text for e in document.entities], len(reported)) == (found, problems)


def as_csv(rows):
    file = io.StringIO()
    writer = csv.DictWriter(file, ["annotation_id", "annotator", "id", "ner", "text"])
    writer.writeheader()
    writer.writerows({**row, "ner": json.dumps(row["ner"]) if "ner" in row else ""} for row in rows)
    return file.getvalue()


@pytest.mark.parametrize(("name", "exported"), [("a.json", json.dumps), ("a.csv", as_csv)])
def test_label_studios_rows_are_annotations_and_not_tasks(save, name, exported):
    rows = [
        {"text": "Unseen.", "id": 1},
        {"text": TEXT, "id": 2, "ner": [{**HEADACHE, "labels": ["X"]}], "annotator": 2, "annotation_id": 12},
        {"text": TEXT, "id": 2, "ner": [{**ASPIRIN, "labels": ["X"]}], "annotator": 1, "annotation_id": 9},
        {"text": "Nothing here.", "id": 3, "annotator": 1, "annotation_id": 13},
        {"text": "Unseen too.", "id": 4, "annotator": None, "annotation_id": None},
    ]
    path = save(name, exported(rows))
    documents, problems = leniently(path)
    assert [(str(d.id), [e.text for e in d.entities]) for d in documents] == [("2", ["headache"]), ("3", [])]
    assert ["not annotated" in problem for problem in problems] == [True, False, True]
    assert "annotations differ" in problems[1]
    assert [str(d.id) for d in formats.read(path, annotations=False)] == ["1", "2", "3", "4"]


def task(*values, text=TEXT):
    results = [{"from_name": f"control{n}", "value": value} for n, value in enumerate(values)]
    return [{"data": {"text": text}, "annotations": [{"result": results}]}]


def test_label_studios_other_controls(save):
    path = save(
        "a.json",
        task(
            {**ASPIRIN, "taxonomy": [["Drug", "NSAID"]]},
            {**HEADACHE, "labels": ["Disease"]},
            {**HEADACHE, "choices": ["Negated", "mild"]},
            {"choices": ["of the whole text"]},
        ),
    )
    (document,) = formats.read(path)
    assert [(e.text, e.label, e.negated, e.fields) for e in document.entities] == [
        ("aspirin", "NSAID", False, {"taxonomy": [["Drug", "NSAID"]]}),
        ("headache", "Disease", True, {"control2": "mild"}),
    ]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (task({**ASPIRIN, "labels": ["X"]}, text="/data/upload/1/a.txt"), "text is not in the file"),
        (task({**ASPIRIN, "labels": ["X"]}, text="https://example.org/a.txt"), "text is not in the file"),
        (task(text="s3://notes/a.txt"), "text is not in the file"),
        (task({"start": "0", "end": "1", "startOffset": 2, "paragraphlabels": ["X"]}), "in paragraphs"),
        (task(ASPIRIN), "has no label"),
    ],
)
def test_label_studio_regions_that_cannot_be_read(save, export, message):
    with pytest.raises(LexspanError, match=message):
        mentions(save("a.json", export))


def test_other_tools_words_for_the_flags(save):
    save("a.txt", TEXT)
    lines = "T1\tX 5 12\taspirin\nT2\tY 19 27\theadache\nE1\tY:T2\nA1\tNegation E1\nM1\tSpeculation T1\n"
    (brat,) = formats.read(save("a.ann", lines + "A2\tDose T1 High\n#1\tAnnotatorNotes T1\tcheck it\n"))
    assert flags(brat) == [("aspirin", False, True, False), ("headache", True, False, False)]
    assert brat.entities[0].fields == {"Dose": "High", "note": "check it"}
    note = {"infons": {"negation": "True", "uncertainty": "False"}, "locations": [{"offset": 5, "length": 7}]}
    passages = [{"offset": 0, "text": TEXT, "annotations": [note]}]
    (bioc,) = formats.read(save("b.json", {"documents": [{"passages": passages}]}))
    assert flags(bioc) == [("aspirin", True, False, False)]
