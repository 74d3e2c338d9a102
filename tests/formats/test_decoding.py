"""Encodings, bad bytes and the limits on size. The samples are model-written."""

import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import read, save

from lexspan import LexspanError
from lexspan.cli import main
from lexspan.documents import LONGEST_TEXT
from lexspan.formats import decoding, json_values


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("neumonía\nnáuseas\ninfección\ndaño hepático\n", "cp1252"),
        ("neumonía\naño\n", "cp1252"),
        ("neumonía\r\naño\r\n", "cp1252"),
        ("são paulo\nmaçã\n", "cp1252"),
        ("crème brûlée\nnaïve\nœuf\n", "cp1252"),
        ("It’s fine\n", "cp1252"),
        ("gorączka\nból głowy\nzapalenie płuc\n", "cp1250"),
        ("galvas sāpes\nžultsakmeņi\nplaušu vēzis\n", "cp1257"),
        ("аспирин\nголовная боль\n", "cp1251"),
        ("不锈钢\n儿童营养早餐\n", "gb18030"),
        ("阿司匹靈\n布洛芬\n維生素\n高血壓\n糖尿病\n心臟病\n", "big5"),
        ("頭痛\n発熱\nアスピリン\n", "cp932"),
    ],
)
def test_a_code_page_is_guessed_and_the_guess_is_told(text, encoding):
    found = read(save("a.txt", text.encode(encoding)))
    assert found.texts == [text]
    assert len(found.remarks) == 1 and "--encoding" in found.remarks[0]


@pytest.mark.parametrize("text", ["ÀÉÎÕÜ\n", "\x1b[1mbold ~{ab~} +AGE-", "a" * (decoding.PIECE - 1) + "é"])
def test_utf8_is_never_taken_for_anything_else(text):
    for encoding in (None, "cp1251", "utf-16"):
        assert read(save("a.txt", text), encoding=encoding)[1:] == ([], [])
        assert decoding.read_text("a.txt", encoding) == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "utf-16-be", "iso2022-jp-2"])
def test_the_user_can_name_the_encoding(encoding, capsys):
    save("a.csv", "id,text\n1,año 頭\n".encode(encoding, "ignore"))
    assert main(["convert", "a.csv", "--encoding", encoding]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["text"].startswith("año") and not err


@pytest.mark.parametrize("piped", [False, True])
def test_the_first_accent_may_come_late(monkeypatch, piped):
    data = ("id,text\n" + "1,took aspirin\n" * 10_000 + "2,fièvre et toux sèche à revoir\n").encode("cp1252")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
    found = read("-" if piped else save("a.csv", data))
    assert (len(found.texts), found.texts[-1], found.problems) == (
        10_001,
        "fièvre et toux sèche à revoir",
        [],
    )


@pytest.mark.parametrize("good", ["neumonía", "患者には発熱と頭痛があります"])
@pytest.mark.parametrize(
    ("name", "layout", "place"),
    [
        ("a.jsonl", b'{"text": "%s"}\n{"text": "%s"}\n', "line 1"),
        ("a.json", b'[{"text": "%s"},\n{"text": "%s"}]', "record 1"),
        ("a.csv", b"id,text\n1,%s\n2,%s\n", "line 2"),
    ],
)
def test_a_stray_byte_costs_one_record(name, layout, place, good):
    found = read(save(name, layout % (b"It\x92s", good.encode())))
    assert found.texts == [good]
    assert len(found.problems) == 1 and f"{place}: the byte 0x92 after" in found.problems[0]


def test_a_stray_byte_in_a_text_is_named_by_its_line():
    save("a.txt", "neumonía\r\nnáuseas\r\n".encode() + b"s\xedncope")
    for reader in (read, decoding.read_text):
        with pytest.raises(LexspanError, match=r"a\.txt, line 3: the byte 0xED"):
            reader("a.txt")


@given(
    st.lists(st.text() | st.floats(allow_nan=False) | st.lists(st.booleans()), min_size=1),
    st.integers(1, 9),
)
def test_a_json_array_may_be_cut_anywhere_as_it_streams(values, size):
    records = [{"value": value} for value in values]
    text = "[" + json.dumps(records, indent=1)[1:].lstrip()
    pieces = iter([text[:2], *(text[at : at + size] for at in range(2, len(text), size))])
    assert [value for _, value in json_values.spanning(pieces, "a.json")] == records


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.txt.gz", b"", b"word "),
        ("a.jsonl.gz", b'{"text": "', b"word "),
        ("a.json.gz", b'[\n{"text": "', b"word "),
        ("a.csv.gz", b"id,text\n1,", b"word "),
        ("a.csv.gz", b'id,text\n1,"', b"a few more words\n"),
        ("a.conll.gz", b"", b"a O\n"),
        ("a.conll.gz", b"-DOCSTART- O\n\n", b"a O\n\n"),
        ("a.xml.gz", b"<collection><document>", b"word "),
    ],
)
def test_a_gzip_bomb_is_refused_long_before_its_end(monkeypatch, name, start, filler):
    monkeypatch.setattr(decoding, "LARGEST_RECORD", 2_000_000)
    monkeypatch.setattr("lexspan.formats.annotations.conll.MOST_TOKENS", 1000)
    path = save(name, gzip.compress(start + "é".encode()) + gzip.compress(filler * 200_000) * 300)
    tracemalloc.start()
    try:
        with pytest.raises(LexspanError, match=r"limit|too long"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "layout"), [("a.jsonl", '{"text": "%s"}\n{"text": "b"}'), ("a.csv", "id,text\n1,%s\n2,b\n")]
)
def test_a_document_past_the_limit_is_one_bad_record(name, layout):
    found = read(save(name, layout % ("a" * (LONGEST_TEXT + 1))))
    assert found.texts == ["b"]
    assert len(found.problems) == 1 and "at most 10,000,000 characters" in found.problems[0]


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [("a.jsonl", '{"text": "a", "b": [', "[],"), ("a.json", '[{"b": [', "[],"), ("a.csv", "id,text\n1", ",")],
)
def test_a_record_of_endless_small_values_is_refused_before_it_is_parsed(monkeypatch, name, start, filler):
    monkeypatch.setattr(decoding, "MOST_VALUES", 100_000)
    with pytest.raises(LexspanError, match="values in one record"):
        read(save(name, start + filler * 300_000))
