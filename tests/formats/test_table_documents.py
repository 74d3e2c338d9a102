"""Documents in tables, in and out. The samples are model-written."""

import csv
import datetime
import json
import pickle
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as arrow
import pytest
from pyarrow import parquet
from sample_files import count_and_peak, read, save, workbook
from xlsxwriter import Workbook

from lexspan import Document, Entity, LexspanError, formats
from lexspan.formats import reading

DAY, MOMENT = datetime.date(2024, 2, 1), datetime.datetime(2024, 2, 1, 9, 30)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cells_of(path):
    if path.endswith(".xlsx"):
        return [list(row) for row in openpyxl.load_workbook(path).active.values]
    if path.endswith(".parquet"):
        table = parquet.read_table(path)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("id,channel,message\n1,email,a\n2,text,b\n3,phone,c\n", ["a", "b", "c"]),
        ("channel,message\nemail,a\ntext,b\n", ["a", "b"]),
        ("channel,message\n\nemail,a\n\ntext,b\n\nphone,c\n", ["a", "b", "c"]),
        ("message\na\ntext\nb\n", ["a", "text", "b"]),
        ("text\na\ntext\n", ["a", "text"]),
        (",text\n0,a\n1,b\n", ["a", "b"]),
        ("id,text,2023,2024\n1,a,5,6\n", ["a"]),
        ('id, text\n1, "a, b"\n2, c\n', ["a, b", "c"]),
        ("id,text,\n1,a,x\n2,b,\n", ["a", "b"]),
        ("id,text\n1,a\nid,text\n2,b\n", ["a", "b"]),
    ],
)
def test_the_first_row_is_the_header_whatever_a_cell_reads(content, texts):
    found = read(save("a.csv", content))
    assert (found.texts, found.problems) == (texts, [])
    assert not any("header" in remark for remark in found.remarks)


@pytest.mark.parametrize(
    "above", ["Notes\n", "Notes,\n,\n", "Exported on,2024-05-01\n", "Author:,Ann\n", "Clinic,North\n\n"]
)
@pytest.mark.parametrize("header", ["ward,text\n", "ward,comment\n"])
def test_titles_above_the_header_are_passed_over_and_that_is_told(above, header):
    found = read(save("a.csv", above + header + "x,a\ny,b\n"))
    assert found.texts == ["a", "b"]
    assert f"the header is on line {above.count(chr(10)) + 1}" in found.remarks[0]


@pytest.mark.parametrize(
    "rows",
    [
        "email,a\ntext,b\nphone,c\n",
        "email,took aspirin\n\ntext,has fever\nphone,bad cough\n",
        "email,took aspirin\ntext,ID\nphone,bad cough\n",
    ],
)
def test_a_cell_that_reads_text_does_not_answer_which_column_holds_it(rows):
    with pytest.raises(LexspanError, match=r'which column holds the text.*"channel", "said"'):
        read(save("a.csv", "channel,said\n" + rows))


@pytest.mark.parametrize(
    "rows",
    [
        "1,took aspirin,pos,2019,2020\n2,has fever,neg,2018,2021\n",
        "1,took aspirin,pos,10,20\n1,took aspirin,pos,30,40\n2,has fever,neg,0,5\n",
        "1,took aspirin,pos,1,2\n2,has fever,neg,5,7\n",
    ],
)
def test_own_columns_named_start_end_and_label_pass_through(rows):
    found = read(save("a.csv", "id,text,label,start,end\n" + rows))
    back = [",".join([each.id, each.text, *each.fields.values()]) for each in found.documents]
    assert (back, found.problems) == (rows.splitlines(), [])


def test_what_varies_among_a_documents_mentions_is_theirs():
    path = save("a.csv", "id,text,label,start,end,by,ward\n1,a b,X,0,1,Ann,7\n1,a b,X,2,3,Bob,7\n")
    (document,), _, (remark,) = read(path)
    assert [entity.fields for entity in document.entities] == [{"by": "Ann"}, {"by": "Bob"}]
    assert document.fields == {"ward": "7"} and "read as a mention" in remark


def test_stray_quotation_marks_do_not_merge_rows():
    rows = 'id\ttext\n1\t"took aspirin\n2\thas fever\n3\tsaid 5"\n4\tcodeine\n'
    assert read(save("a.tsv", rows)).texts == ['"took aspirin', "has fever", 'said 5"', "codeine"]
    assert read(save("b.tsv", 'id\ttext\n1\t"one\ntwo"\n')).texts == ["one\ntwo"]
    found = read(save("a.csv", rows.replace("\t", ",")))
    assert found.texts == ["codeine"] and "line 2: a stray quotation mark" in found.problems[0]


@pytest.mark.parametrize("ids", [("008", "009", "010"), ("WO-17", "WO-3", "WO-120")])
def test_stray_quotation_marks_in_csv_are_reported_whatever_the_ids(ids):
    found = read(save("a.csv", 'id,text\n{},"big leak\n{},bent boom\n{},pipe 5"\nx,ok\n'.format(*ids)))
    assert found.texts == ["ok"] and "line 2: a stray quotation mark" in found.problems[0]
    letter = "Dear Ann,\nthanks, Bob"
    assert read(save("b.csv", f'id,text\n{ids[0]},"{letter}"\n')).texts == [letter]


def test_the_sheet_with_the_text_is_read_and_the_others_are_named():
    codebook = [["field", "description"], ["id", "the note's number"], ["text", "the note"]]
    found = read(workbook("a.xlsx", Codebook=codebook, Notes=[["id", "text"], ["n1", "a"]]))
    assert found.texts == ["a"] and "Not read" in found.remarks[0] and "Codebook" in found.remarks[0]
    workbook("b.xlsx", Codebook=codebook, Notes=[["id", "comment"], ["n1", "a"]])
    with pytest.raises(LexspanError, match="which sheet and column"):
        read("b.xlsx")
    assert read("b.xlsx", text_field="comment").texts == ["a"]


def test_sheets_that_are_laid_out_alike_are_all_read():
    path = workbook("a.xlsx", Jan=[["id", "text"], [1, "a"]], Feb=[["id", "Comment"], [1, "b"]], Empty=[])
    assert [(d.text, d.fields) for d in read(path).documents] == [
        ("a", {"sheet": "Jan"}),
        ("b", {"sheet": "Feb"}),
    ]


def test_a_far_cell_costs_no_memory():
    with Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "aspirin"])
        sheet.write("XFD1048576", "x")
    found = read("a.xlsx")
    assert found.texts == ["aspirin"] and "line 1048576: a cell that lies outside" in found.remarks[0]


def test_an_opendocument_sheet_may_end_in_empty_cells_but_not_in_a_far_one():
    def ods(last_cell):
        cell = '<table:table-cell office:value-type="string"><text:p>text</text:p></table:table-cell>'
        gap = '<table:table-cell table:number-columns-repeated="16000"/>'
        rows = f"<table:table-row>{cell}{gap}</table:table-row>" * 2
        rows += f'<table:table-row table:number-rows-repeated="6000">{gap}</table:table-row>'
        rows += f"<table:table-row>{gap}{cell * last_cell}</table:table-row>"
        with zipfile.ZipFile("a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr(
                "content.xml", f'<content><table:table table:name="S">{rows}</table:table></content>'
            )
        return "a.ods"

    assert read(ods(last_cell=False)).texts == ["text"]
    with pytest.raises(LexspanError, match="far outside the table"):
        read(ods(last_cell=True))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_several_text_fields_are_one_text(name):
    records = [{"title": "Rash", "body": "It itches."}, {"title": "", "body": "Fine."}]
    save("a.csv", "title,body\nRash,It itches.\n,Fine.\n")
    save("a.jsonl", "\n".join(map(json.dumps, records)))
    found = read(name, text_field=["title", "body"])
    assert found.texts == ["Rash\n\nIt itches.", "Fine."]
    assert [document.fields for document in found.documents] == records


def test_fields_named_for_other_files_are_only_hints():
    paths = [save("a.jsonl", {"id": 7, "text": "a", "body": "x"}), save("b.jsonl", {"body": "b", "no": 8})]
    paths += [save("c.csv", "id,text\n9,c\n"), save("d.csv", "no,body,note\n10,d,x\n")]
    found = read(paths, text_field="body", id_field="no", fields_are_hints=True)
    assert [(str(d.id), d.text) for d in found.documents] == [("7", "a"), ("8", "b"), ("9", "c"), ("10", "d")]


@pytest.mark.parametrize("source", ["in.xlsx", "in.parquet"])
def test_numbers_and_dates_keep_their_types(source):
    record = {"id": 7, "text": "a", "cost": 12.5, "n": -3, "day": DAY, "at": MOMENT, "ok": True, "zip": "007"}
    workbook("in.xlsx", Data=[list(record), list(record.values())])
    parquet.write_table(arrow.Table.from_pylist([record]), "in.parquet")
    for out in ("out.xlsx", "out.parquet", "out.jsonl"):
        formats.write(formats.read(source), out)
    as_json = record | {"day": "2024-02-01", "at": "2024-02-01T09:30:00", "entities": []}
    assert json.loads(Path("out.jsonl").read_bytes()) == as_json
    for out in ("out.xlsx", "out.parquet"):
        (document,) = formats.read(out)
        assert repr([document.id, document.text, *document.fields.values()]) == repr(list(record.values()))


@pytest.mark.parametrize("out", ["a.jsonl", "a.json", "a.csv", "a.xlsx", "a.parquet"])
def test_flags_pages_and_unknown_keys_read_back(out):
    first = Entity(3, 7, "X", "rash", negated=True, other_person=True, page=1, fields={"by": "Ann"})
    second = Entity(9, 14, "X", "cough", uncertain=True, page=2)
    fields = {"page": "A4", "negated": "no"}
    formats.write([Document("No rash. cough?", "d", [first, second], fields)], out)
    (document,) = formats.read(out)
    assert document.entities == [first, second]
    assert {name.removeprefix("input_"): value for name, value in document.fields.items()} == fields


@pytest.mark.parametrize("out", ["a.jsonl", "a.csv"])
def test_a_mention_gets_its_page_from_its_document(out):
    formats.write([Document("a b", "d", [Entity(0, 1, "X"), Entity(2, 3, "X")], pages=(0, 2))], out)
    assert [entity.page for entity in next(formats.read(out)).entities] == [1, 2]


def test_a_table_has_a_row_a_mention_and_a_row_for_a_record_with_none(capsys):
    found = Entity(11, 14, "Drug", "ASA", 1.0, "list", "D1", "aspirin")
    formats.write([Document("Pain. Took ASA. Better.", 1, [found]), Document("=A1", 2)], format="csv")
    assert capsys.readouterr().out.splitlines() == [
        "id,mention,label,start,end,score,source,concept,name,guessed,negated,uncertain,other_person,"
        "sentence,text",
        "1,ASA,Drug,11,14,1.0,list,D1,aspirin,,,,,Took ASA.,Pain. Took ASA. Better.",
        "2,,,,,,,,,,,,,,'=A1",
    ]


def test_the_users_own_column_named_page_is_not_a_mentions():
    formats.write([Document("a", "d", [Entity(0, 1, "X", "a")], {"page": "4"})], "a.csv")
    (document,) = formats.read("a.csv")
    assert (document.entities[0].page, document.fields) == (None, {"page": "4"})


def test_late_and_nested_fields_get_columns():
    formats.write([Document("a")] * 300 + [Document("b", fields={"tags": ["x", "é"]})], "a.csv")
    table = cells_of("a.csv")
    assert (table[0][-1], table[1][-1], table[-1][-1]) == ("tags", "", '["x", "é"]')


def with_mentions(path):
    """The documents of a table, in each of which every "pump" is a Part. They come as if from a worker."""
    for document in read(path).documents:
        starts = [at for at in range(len(document.text)) if document.text.lower().startswith("pump", at)]
        negated = document.text.startswith("no")
        document.entities = [Entity(at, at + 4, "Part", negated=negated) for at in starts]
        yield pickle.loads(pickle.dumps(document))


@pytest.mark.parametrize("out", ["out.xlsx", "out.parquet"])
def test_the_users_table_comes_back_row_for_row(out):
    table = [["Cost", "Notes", "Part", "id", "When"], [12.5, "Pump, pump", "x", 1, MOMENT]]
    table += [[-3, "no pump", None, None, None], [7, None, None, 1, None]]
    formats.write(with_mentions(workbook("in.xlsx", Data=table)), out, rows="documents", labels=["Fault"])
    added = [
        ["Fault", "Part (found)", "Part (negated)"],
        [None, "Pump", None],
        [None, None, "pump"],
        [None] * 3,
    ]
    assert cells_of(out) == [own + new for own, new in zip(table, added, strict=True)]


def test_a_csv_file_comes_back_as_it_was_or_with_numbers_that_can_be_summed():
    save("in.csv", "zip;cost;text\n01234;-12.50;pump\n99999;3;none\n")
    for out in ("out.csv", "out.xlsx"):
        formats.write(with_mentions("in.csv"), out, rows="documents")
    assert cells_of("out.csv")[1:] == [["01234", "-12.50", "pump", "pump"], ["99999", "3", "none", ""]]
    assert cells_of("out.xlsx")[1:] == [["01234", -12.5, "pump", "pump"], ["99999", 3, "none", None]]


def test_parquet_comes_back_with_its_own_schema():
    columns = {
        "text": arrow.array(["pump", None], arrow.large_string()),
        "n": arrow.array([1, None], arrow.int8()),
        "cost": arrow.array([Decimal("1.50"), None], arrow.decimal128(9, 2)),
        "site": arrow.array(["a", "a"]).dictionary_encode(),
        "at": arrow.array([MOMENT, None], arrow.timestamp("ms", "UTC")),
        "tags": arrow.array([["x"], []]),
    }
    parquet.write_table(arrow.table(columns), "in.parquet")
    formats.write(with_mentions("in.parquet"), "out.parquet", rows="documents")
    assert parquet.read_table("out.parquet").drop_columns("Part").equals(parquet.read_table("in.parquet"))


def test_rows_of_documents_need_a_table():
    with pytest.raises(LexspanError, match="writes a table"):
        formats.write([], "out.jsonl", rows="documents")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Title,\nid,text\n1,"é\nb"\n2,c,d\n3,e\n'),
        ("a.jsonl", '{"text": "é"}\n\n{\n{"text": "e"}\n'),
    ],
)
def test_a_layout_reads_any_run_of_records_as_the_whole_file_gives_them(name, content):
    whole, problems = read(save(name, content)), []
    (source,) = reading.sources(name, report=problems.append, say=print)
    layout = pickle.loads(pickle.dumps(reading.layout(source)))
    lines, top = content.encode().splitlines(keepends=True), layout.header_lines
    parts = [(lines[top : top + 2], top + 1), (lines[top + 2 :], top + 3)]
    documents = [document for part in parts for document in layout.read(source, *part)]
    assert [(d.text, d.place) for d in documents] == [(d.text, d.place) for d in whole.documents]
    assert problems == whole.problems and len(problems) == 1


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), ("\t", "utf-16"), (";", "cp1252")])
def test_a_table_is_never_in_memory_whole(monkeypatch, delimiter, encoding):
    monkeypatch.setattr("lexspan.formats.decoding.PIECES_TO_GUESS_FROM", 2)
    text = "très élevé\r\n" + "word " * 200
    path = save("a.csv", (f"id{delimiter}text\r\n" + f'1{delimiter}"{text}"\r\n' * 16_000).encode(encoding))
    count, peak = count_and_peak(path, lambda document: document.text == text)
    assert count == 16_000 and peak < path.stat().st_size / 2


def test_a_table_of_mentions_is_never_in_memory_whole_even_if_its_rows_lie_apart(monkeypatch):
    monkeypatch.setattr("lexspan.formats.decoding.SAMPLE_SIZE", 100_000)
    ids, text = [str(number) for number in range(1000)], "a b" + " word" * 2000
    rows = [f"{id},X,2,3,\n" for id in ids] + [f"{id},X,0,1,{text}\n" for id in reversed(ids)]
    path = save("a.csv", "id,label,start,end,text,mention,guessed,sentence\n" + "".join(rows))
    count, peak = count_and_peak(path, lambda document: [e.text for e in document.entities] == ["b", "a"])
    assert count == 1000 and peak < path.stat().st_size / 2
    assert [document.id for document in formats.read(path)] == ids


def test_documents_that_share_an_id_keep_their_places_in_a_table_of_mentions():
    named = [("b", "one"), ("a", "two"), ("b", "three"), ("a", "two")]
    documents = [Document(text, id, [Entity(0, 3, "X", text[:3])]) for id, text in named]
    formats.write(documents, "a.csv")
    assert read("a.csv").documents == documents
