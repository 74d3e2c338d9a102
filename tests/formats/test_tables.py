import csv
import datetime
import gzip

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from xlsxwriter import Workbook

from lexspan import LexspanError
from lexspan.formats.tables import writer
from lexspan.formats.tables.rows import decode, rows, write_rows

TRICKY = ["=1+1", "'=1", "@x", " -2", "+", "\tx", "a\rb", "007", "NA", "_x0041_", "<r><t>x</t></r>", "\x01"]


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for place, value in cells.items():
                dated = book.add_format({"num_format": "yyyy-mm-dd"})
                sheet.write(place, value, dated if isinstance(value, datetime.date) else None)
    return path


@pytest.mark.parametrize("kind", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
@given(texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=6))
@example(texts=TRICKY)
def test_what_is_written_reads_back(tmp_path_factory, kind, texts):
    path = tmp_path_factory.getbasetemp() / f"table.{kind}"
    write_rows(path, ["id", "text"], enumerate(texts))
    assert [cells for _, cells in rows(path)] == [["id", "text"], *([str(i), t] for i, t in enumerate(texts))]


def test_text_never_becomes_a_formula(tmp_path, capsys):
    write_rows(None, ["text", "number"], [["=SUM(A1)", -2], ["-x", None]])
    assert capsys.readouterr().out == "text,number\n'=SUM(A1),-2\n'-x,\n"
    write_rows(tmp_path / "a.xlsx", ["text"], [["=SUM(A1)"], ["{=1}"]])
    sheet = pytest.importorskip("openpyxl").load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.data_type, cell.value) for cell in sheet["A"][1:]] == [("s", "=SUM(A1)"), ("s", "{=1}")]


def test_excels_limits_are_reported_and_leave_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    path.write_bytes(b"old")
    with pytest.raises(LexspanError, match=r"row 2.*32,767"):
        write_rows(path, ["text"], [["😀" * 20_000]])
    monkeypatch.setattr(writer, "EXCEL_ROWS", 3)
    with pytest.raises(LexspanError, match="at most 3 rows"):
        write_rows(path, ["n"], [[1], [2], [3]])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_delimiters_and_encodings(tmp_path, delimiter, encoding):
    table = [["id", "text"], ["1", 'Fièvre; toux, "sèche"\nà revoir'], ["2", "a, b, c; d"]]
    with (path := tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([table[0], [], *table[1:], ["", ""]])
    assert list(rows(path)) == list(zip([1, 3, 5], table, strict=True))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("neumonía\naño\n", "cp1252"),
        ("são paulo\nmaçã\n", "cp1252"),
        ("crème brûlée\nnaïve\nœuf\n", "cp1252"),
        ("gorączka\nból głowy\nzapalenie płuc\n", "cp1250"),
        ("аспирин\nголовная боль\n", "cp1251"),
        ("不锈钢\n儿童营养早餐\n", "gb18030"),
        ("ÀÉÎÕÜ\néééé\n", "utf-8"),
    ],
)
def test_short_lists_are_decoded(text, encoding):
    assert decode(text.encode(encoding), "a.txt") == text


def test_long_cells_declared_delimiters_and_unquoted_tabs(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b'sep=;\r\ntext;n\r\n"' + b"word,\n" * 50_000 + b'";1\r\n')
    assert list(rows(path)) == [(2, ["text", "n"]), (3, ["word,\n" * 50_000, "1"])]
    path.write_bytes(b'"Big" pipe\t1\n"open\t2\n')
    assert [cells[0] for _, cells in rows(path)] == ['"Big" pipe', '"open']


def test_a_hidden_sheet_is_not_the_table(tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("A1", "aspirin")
        book.add_worksheet().write("A1", "a choice of a drop-down")
        book.worksheets()[1].hide()
    assert list(rows(tmp_path / "a.xlsx")) == [(1, ["aspirin"])]


def test_workbooks_give_values_as_typed(tmp_path):
    cells = {"B3": "007", "C3": 42, "D3": 1.5, "E3": True, "F3": datetime.date(2024, 2, 1)}
    path = workbook(tmp_path / "a.xlsx", Notes={"A1": "Ask first"}, Data=cells, Empty={})
    assert list(rows(path)) == [(3, ["007", "42", "1.5", "TRUE", "2024-02-01"])]
    with pytest.raises(LexspanError, match=r"several sheets hold data \(One, Two\)"):
        list(rows(workbook(path, One=cells, Two=cells)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'a,b\n1,"open\n2,x\n', "line 2: a quotation mark"),
        (gzip.compress(b"a,b\n" * 99)[:-9], "gzip file is damaged"),
        (b"PK\x03\x04broken", "not a readable workbook"),
        (b"PAR1\x15broken", "not a readable Parquet"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\xff", "not text"),
    ],
)
def test_damaged_files_get_a_message(tmp_path, data, message):
    (path := tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(LexspanError, match=message):
        list(rows(path))
