"""Term lists as people save them."""

import argparse
import datetime
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from list_files import BODY, PAIRS, saved

from lexspan import LexspanError, Matcher
from lexspan.cli import main, options, term_options
from lexspan.formats.tables.writer import write_rows
from lexspan.terms.lists import offers, read_lists, read_terms
from lexspan.terms.term import Term

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


@pytest.mark.parametrize("name", ["terms.csv", "terms.tsv.gz"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "term,label\n" + BODY,
        "\ufeff TERM , Label \r\n" + BODY.replace("\n", " \r\n"),
        "Our terms,\nExported by,Accounts\n,\nName,Type\n\n" + BODY + ",\n",
        "# made in May, by hand\nText,Category\n" + BODY + "# the end\n",
        "Medicine,Entity type\n" + BODY,
        "term,label\n" + BODY.replace("007,Drug\n", "term,label\n007,drug\n"),
        ",term,label,notes\n" + "".join(f"{n},{line},\n" for n, line in enumerate(BODY.splitlines())),
        "Drug,aspirin\nDrug,NA\nDrug,007\nDisease,café fever",
        "```csv\nterm,label\n" + BODY.replace("NA", "NA\0") + "```\n",
    ],
)
def test_untidy_tables_give_the_clean_result(text, delimiter, name):
    assert read_terms(saved(text.replace(",", delimiter), name)) == PAIRS


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv"])
def test_suggestions_go_straight_in(name):
    terms = [*PAIRS, Term("-ol", "Drug")]
    write_rows(
        name, ["term", "label", "count", "score", "example"], [(*t[:2], 3, 0.9, "a; b") for t in terms]
    )
    assert read_terms(name) == read_terms(name, labelled=False) == terms


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("a.txt", ["1,2-dichloroethane", "Anemia, Hemolytic", '5" pipe', "#MeToo", "name", "null"]),
        ("a.txt", ["Smith, John", "Smith, Jane"]),
        ("a.txt", ["word", "text"]),
        ("a.txt", ["PAR1"]),
        ("a.csv", ["1,2-dichloroethane", "1,3-butadiene"]),
        ("a.csv", ["Anemia, Hemolytic", "Anemia, Aplastic", "fever"]),
        ("a.csv", ["long term", "the", "name"]),
    ],
)
def test_one_term_a_line(name, names):
    assert read_terms("X=" + saved("\n".join(names), name)) == [Term(text, "X") for text in names]
    assert read_terms(name, labelled=False) == [Term(text, "") for text in names]


@pytest.mark.parametrize("top", ["term", "Drug name", "Drug", "Our list for May\n\nName"])
def test_a_single_column_may_have_a_header(top):
    assert [t.text for t in read_terms("Drug=" + saved(f"{top}\n1,2-DMH\n1,3-DMH\n"))] == [
        "1,2-DMH",
        "1,3-DMH",
    ]


def test_a_label_has_one_spelling():
    terms = read_terms(saved("term,label\na,síntoma\nb,Si\u0301ntoma\nc,Si\u0301ntoma\nd,Síntoma\n"))
    assert [term.label for term in terms] == ["Síntoma"] * 4


def test_terms_that_look_like_headers_are_kept():
    text = "Morse code,Thing\nradio,Thing\nname,Type\nBo,NAME\nAl,NAME\n"
    assert [term.text for term in read_terms(saved(text))] == ["Morse code", "radio", "name", "Bo", "Al"]
    assert read_terms(saved("term,label\nterm,label word\n")) == [Term("term", "label word")]


def test_options_name_the_columns():
    def given_options(*words):
        term_options.add_terms(parser := argparse.ArgumentParser(), "terms")
        options.add_encoding(parser)
        return term_options.terms(parser.parse_args(words))

    saved('Nombre,Tipo,Clave,Otros\nfiebre,Mal,7,"pirexia, calentura"\n')
    words = ["--terms", "terms.csv", "--terms", "X=" + saved("other", "b.txt"), "--synonym-separator", ","]
    words += [f"--term-column={column}" for column in ("nombre", "label=Tipo", "id=3", "synonyms=Otros")]
    expected = [Term(text, "Mal", "7", "fiebre") for text in ("fiebre", "pirexia", "calentura")]
    assert given_options(*words) == [*expected, Term("other", "X")]
    assert given_options() == []
    with pytest.raises(LexspanError, match='column "Nope"'):
        given_options("--terms", saved(BODY), "--term-column", "id=Nope")


def test_folders_paths_and_python_objects():
    saved("aspirin\nNA\n007\n", "a=b/Drug.txt.gz"), saved("café fever", "a=b/Disease.txt")
    saved("About these lists", "a=b/README.md"), saved("junk", "a=b/.DS_Store")
    assert sorted(read_terms("a=b")) == sorted(PAIRS)
    assert read_terms(["Drug=a=b/Drug.txt.gz", ["café fever", "Disease"]]) == PAIRS
    assert read_terms({"Drug": Path("a=b/Drug.txt.gz"), "Disease": [" café fever ", ""]}) == PAIRS
    assert read_terms(iter([("a", "X", 7), ("b", "X", "D", "B")])) == [
        Term("a", "X", "7", None),
        Term("b", "X", "D", "B"),
    ]
    assert read_terms(saved(""), labelled=False) == []


@given(st.lists(st.text("ab,;|\"'=-é一 1", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=8))
def test_any_written_list_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_rows(path, ["term", "label"], [(name, "X") for name in names])
    assert read_terms(path) == [Term(name, "X") for name in names]


@pytest.mark.parametrize(
    ("label", "path", "names", "concepts"),
    [
        ("", "terms/bc5cdr_core.tsv", 2482, 0),
        ("X=", "terms/bc5cdr_phrases.txt", 6877, 0),
        ("X=", "medic", 77_817, 11_865),
        ("X=", "terms/mesh_chemicals.tsv", 30_089, 3955),
        ("X=", "terms/drugbank_vocabulary.csv", 36_840, 13_475),
        ("X=", "formats/obo/taxrank.obo", 69, 61),
        ("", "formats/spacy_patterns", 309, 0),
        ("", "reddit_drugs/drugs_patterns.jsonl", 118, 0),
        ("", "zh_ecommerce/dict", 924, 0),
    ],
)
def test_public_lists(shared, label, path, names, concepts):
    terms = read_terms(f"{label}{shared / 'data' / path}")
    assert (len({t.text for t in terms}), len({t.concept for t in terms} - {None})) == (names, concepts)


@pytest.mark.parametrize(
    "source",
    [
        ("Drug=a.txt", "- aspirin\r\n\r\n- codeine\r\n"),
        ("Drug=a.txt", "1. aspirin\n2) codeine"),
        ("Drug=pandas.csv", ",0\n0,aspirin\n1,codeine\n"),
        ("Drug=r.csv", '"","x"\n"1","aspirin"\n"2","codeine"\n'),
        ("a.txt", "aspirin,Drug\ncodeine,Drug\n"),
    ],
)
def test_bullets_and_row_numbers_are_no_part_of_a_list(source):
    saved(source[1], source[0].removeprefix("Drug="))
    assert read_terms(source[0]) == [Term("aspirin", "Drug"), Term("codeine", "Drug")]


def test_tables_in_python():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"term": ["aspirin", "NA"], "label": "Drug", "id": [7, None]})
    for source in (
        frame,
        frame.convert_dtypes(),
        frame.to_dict("records"),
        frame.to_dict("list"),
        frame.values,
    ):
        assert [term[:3] for term in read_terms(source)] == [("aspirin", "Drug", "7"), ("NA", "Drug", None)]
    assert read_terms({"Drug": pandas.Series(["aspirin", None])}) == [Term("aspirin", "Drug")]


@pytest.mark.parametrize("source", [None, ["aspirin"], {"aspirin": "Drug"}])
def test_objects_of_another_shape_get_the_right_one(source):
    with pytest.raises(LexspanError, match=r"\(term, label\) pairs"):
        read_terms(source)


def test_a_string_among_exclusions_is_a_file_only_if_it_is_written_as_one():
    saved("aspirin\n", "no.txt"), saved("codeine\n", "more/no.txt")
    names = read_terms(["no.txt", "more/", "mg/kg", "Node.js", ".", ("no.txt", "")], labelled=False)
    assert [term.text for term in names] == ["aspirin", "codeine", "mg/kg", "Node.js", ".", "no.txt"]
    assert Matcher([("aspirin", "Drug")], exclude=["no.txt"])("aspirin") == []
    for doubtful in ("absent.txt", "./absent", "more"):
        with pytest.raises(LexspanError, match=r"Write Path\("):
            read_terms([doubtful], labelled=False)


def test_patterns_that_fix_their_case_keep_it():
    tokens = [[{"ORTH": "Apple"}], [{"TEXT": "Windows"}, {"LOWER": "10"}], [{"LOWER": "pear"}]]
    lines = [json.dumps({"label": "X", "pattern": pattern}) for pattern in tokens]
    assert [term.cased for term in read_terms(saved("\n".join(lines), "a.jsonl"))] == [True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        "Access [cased]\ngym access [blocks]\nIT [Cased, blocks]\nbenzo[a]\n",
        "term,cased,blocks\nAccess,yes,\ngym access,no,x\nIT,TRUE,1\nbenzo[a],,\n",
    ],
)
def test_marks(text):
    marked = [
        (term.text, term.cased, term.blocks) for term in read_terms(saved(text, "a.txt"), labelled=False)
    ]
    assert marked == [
        ("Access", True, False),
        ("gym access", False, True),
        ("IT", True, True),
        ("benzo[a]", False, False),
    ]


def test_one_line_says_what_was_taken(capsys):
    (
        saved("Code,Name,Type,Notes\nD1,aspirin,Drug,\nD2,,Drug,\n"),
        saved("fever\n", "no.txt"),
        saved("x", "in.txt"),
    )
    assert main(["match", "--terms", "terms.csv", "in.txt"]) == 0
    assert (
        'lexspan: terms.csv: 1 term (label: "Type", id: "Code", name: "Name"); for example \'aspirin\' '
        "(Drug, id D1). Left out: 1 without a term.\n"
    ) in capsys.readouterr().err


def test_encodings():
    names = ["糖尿病", "高血壓", "氣喘", "肺結核", "心臟病", "頭痛"]
    Path("big5.txt").write_bytes("\n".join(names).encode("big5"))
    assert [term.text for term in read_terms("X=big5.txt", encoding="big5")] == names
    Path("stray.txt").write_bytes("neumonía\nnáuseas\nvómitos\n".encode() + b"s\xedncope\n")
    with pytest.raises(LexspanError, match="line 4: the byte 0xED"):
        read_terms("X=stray.txt")


def test_deleted_suggestions_are_excluded_unless_another_list_has_them():
    offers.record(Path("new.csv"), offers.Offer(["dizzy", "the", "rash", "itchy"], ["of"]))
    saved("term,label,reject\ndizzy,X,\nitchy,X,x\n", "new.csv")
    terms, excluded = read_lists(["new.csv", ("rash", "X")], ["and"])
    assert [term.text for term in terms] == ["dizzy", "rash"]
    assert sorted(term.text for term in excluded) == ["and", "itchy", "of", "the"]
    offers.record(Path("new.csv"), offers.Offer(["the", "dizzy", *(f"unread {n}" for n in range(100))], []))
    assert [term.text for term in read_lists("new.csv", None)[1]] == ["itchy", "the"]
    assert read_lists(saved("term,label\nanother list,X\n", "new.csv"), None)[1] == []


def test_a_workbook_is_read_as_its_sheet_shows():
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in [("term", "id"), ("zip", 123), ("icd", 250.1), (datetime.date(2024, 9, 2), 3), ("long", 9e17)]:
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = "00000", "0.00"
    book.create_sheet("Read me").append(["Ask before you change it."])
    book.save("a.xlsx")
    problems = []
    terms = read_terms("X=a.xlsx", report=problems.append)
    assert [(term.text, term.concept) for term in terms] == [
        ("zip", "00123"),
        ("icd", "250.10"),
        ("long", None),
    ]
    assert [problem.split(":")[0] for problem in problems] == ["a.xlsx, line 4", "a.xlsx, line 5"]


@pytest.mark.parametrize(
    "text",
    [
        '{"Drug": ["aspirin", "codeine"]}',
        '[{"name": "aspirin", "type": "Drug"},\n{"name": "codeine", "type": "Drug"}]',
        '{"about": {}\n, "rows": [{"term": "aspirin", "label": "Drug"},'
        ' {"term": "codeine", "label": "Drug"}]}',
        '{"term": "aspirin", "label": "Drug"}\n{"term": "codeine", "label": "Drug"}\n',
    ],
)
def test_lists_in_json(text):
    assert read_terms(saved(text, "a.json")) == [Term("aspirin", "Drug"), Term("codeine", "Drug")]


@pytest.mark.parametrize("rule", ["|---|---|", "| :--- | ---: |"])
def test_the_rule_of_a_markdown_table_is_no_term(rule):
    table = f"| term | label |\n{rule}\n| aspirin | Drug |\n"
    assert read_terms(saved(table, "terms.txt")) == [Term("aspirin", "Drug")]


def test_a_folder_of_lists_may_hold_suggestions():
    saved("term,label\ndizzy,X\n", "lists/new.csv")
    offers.record(Path("lists/new.csv"), offers.Offer(["dizzy", "the"], []))
    terms, excluded = read_lists("lists/", None)
    assert [term.text for term in [*terms, *excluded]] == ["dizzy", "the"]
