import csv
import datetime
import gzip

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from xlsxwriter import Workbook

from lexspan import LexspanError
from lexspan.formats import decoding
from lexspan.formats.tables import delimited, parquet, writer
from lexspan.formats.tables.cells import as_text
from lexspan.formats.tables.workbook import is_workbook, sheets
from lexspan.formats.tables.writer import write_rows

TRICKY = ["=1+1", "'=1", "@x", " -2", "+", "\tx", "a\rb", "007", "NA", "_x0041_", "<r><t>x</t></r>", "\x01"]
TRICKY += ["-2", "'-2"]


def rows(path):
    """The cells as text, through the readers that term lists use too."""
    data, place = decoding.read_bytes(path), str(path)
    if is_workbook(data):
        (sheet,) = sheets(data, place, shown=True)
        found = sheet.rows()
    elif parquet.is_parquet(data):
        found = parquet.rows(data, place)
    else:
        text = decoding.decode(data, place)
        found = delimited.split(text, delimited.delimiter_of(text), place)
    return [(line, list(map(as_text, cells))) for line, cells in found]


@pytest.mark.parametrize("kind", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
@given(texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=6))
@example(texts=TRICKY)
def test_what_is_written_reads_back(tmp_path_factory, kind, texts):
    path = tmp_path_factory.getbasetemp() / f"table.{kind}"
    write_rows(path, ["id", "text"], enumerate(texts))
    assert [cells for _, cells in rows(path)] == [["id", "text"], *([str(i), t] for i, t in enumerate(texts))]


def test_text_never_becomes_a_formula(tmp_path, capsys):
    write_rows(None, ["text", "number"], [["=SUM(A1)", -2], ["-x", None], ["-1+A1", "-2.5"]])
    assert capsys.readouterr().out == "text,number\n'=SUM(A1),-2\n'-x,\n'-1+A1,-2.5\n"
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
    table = [["id", "text"], ["1", 'Fièvre; toux, "sèche"\nà revoir après la fête'], ["2", "a, b, c; d"]]
    with (path := tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([table[0], [], *table[1:], ["", ""]])
    assert rows(path) == list(zip([1, 3, 5], table, strict=True))


def test_long_cells_declared_delimiters_and_unquoted_tabs(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b'sep=;\r\ntext;n\r\n"' + b"word,\n" * 50_000 + b'";1\r\n')
    assert rows(path) == [(2, ["text", "n"]), (3, ["word,\n" * 50_000, "1"])]
    path.write_bytes(b'"Big" pipe\t1\n"open\t2\n')
    assert [cells[0] for _, cells in rows(path)] == ['"Big" pipe', '"open']


def test_a_hidden_sheet_is_not_the_table(tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("A1", "aspirin")
        book.add_worksheet().write("A1", "a choice of a drop-down")
        book.worksheets()[1].hide()
    assert rows(tmp_path / "a.xlsx") == [(1, ["aspirin"])]
    sheets((tmp_path / "a.xlsx").read_bytes(), "a.xlsx", say=(remarks := []).append)
    assert remarks == ["a.xlsx: its hidden sheets are not read: Sheet2."]


@pytest.mark.parametrize(
    ("value", "number_format", "stored", "shown"),
    [
        (123, "00000", "00123", "00123"),
        (1234567, "000\\-00\\-0000", "001-23-4567", "001-23-4567"),
        (8.4, "000.00", "008.40", "008.40"),
        (250.1, "0.00", 250.1, "250.10"),
        (250, "0.000", 250, "250.000"),
        (1.239, "0.00", 1.239, 1.239),
        (42, "General", 42, 42),
        ("007", "@", "007", "007"),
        (True, "General", True, True),
        (datetime.date(2024, 2, 1), "d-mmm", datetime.date(2024, 2, 1), datetime.date(2024, 2, 1)),
    ],
)
def test_a_number_is_text_only_where_its_format_adds_zeros(tmp_path, value, number_format, stored, shown):
    with Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("B3", value, book.add_format({"num_format": number_format}))
        sheet.write("C3", "a\r\nb")
    for as_shown, expected in ((False, stored), (True, shown)):
        (sheet,) = sheets(path.read_bytes(), "a.xlsx", as_shown)
        [(line, cells)] = sheet.rows()
        assert (line, cells, type(cells[0])) == (3, [expected, "a\r\nb"], type(expected))


def test_a_parquet_column_takes_the_type_that_holds_all_its_values(tmp_path):
    day, moment = datetime.date(2024, 2, 1), datetime.datetime(2024, 2, 1, 9, 30)
    table = [[1, day, 1, None]] * 300 + [[2.5, moment, "a", True], [3, day, 2**70, None]]
    write_rows(path := tmp_path / "a.parquet", ["number", "when", "id", "late"], table)
    back = [cells for _, cells in parquet.rows(path, "a.parquet")]
    assert back[1] == [1.0, datetime.datetime(2024, 2, 1), "1", None]
    assert back[-2] == [2.5, moment, "a", True]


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
        rows(path)
