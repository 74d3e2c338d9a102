import argparse
import datetime
import gc
import gzip
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexspan import LexspanError, Matcher
from lexspan.cli import main, options, term_options
from lexspan.formats.tables.writer import write_rows
from lexspan.terms.lists import offers, read_lists, read_terms
from lexspan.terms.term import Term

PAIRS = [Term("aspirin", "Drug"), Term("NA", "Drug"), Term("007", "Drug"), Term("café fever", "Disease")]
BODY = "aspirin,Drug\nNA,Drug\n007,Drug\ncafé fever,Disease\n"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="terms.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return name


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


@pytest.mark.parametrize(
    "text",
    [
        "id,name,synonyms\nD1,Aspirin,ASA | Aspirin\n",
        "DrugName,DrugID,ParentIDs,Aliases\nAspirin,D1,D0,ASA;\n",
        "Code,Common name,Name,Synonym 1,Synonym 2\nD1,Aspirin,aspirin,,ASA\n",
        "ID,Label,Synonyms\nD1,Aspirin,ASA\n",
        "term,concept\nAspirin,D1\nASA,D1\n",
        "term,id,preferred name\nAspirin,D1,Aspirin\nASA,D1,Aspirin\n",
        "D1\tAspirin\nD1\tASA\n",
        "format-version: 1.2\r\n\r\n[Term]\r\nid: D1 ! a note\r\nname: Aspirin\r\n"
        'synonym: "ASA" EXACT [x:y]\r\nsynonym: "painkiller" BROAD []\r\n\r\n'
        "[Term]\r\nid: D2\r\nname: old\r\nis_obsolete: true\r\n\r\n[Typedef]\r\nid: is_a\r\nname: is a\r\n",
    ],
)
def test_synonyms_share_the_id_and_the_preferred_name(text):
    assert read_terms("Drug=" + saved(text)) == [Term(t, "Drug", "D1", "Aspirin") for t in ("Aspirin", "ASA")]


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("terms.csv", "", "terms.csv: the term list is empty"),
        ("terms.csv", "term,label\n\n", "terms.csv: the term list is empty"),
        ("terms.csv", "term,label\na,X\nb,\n", 'line 3: no label for "b"'),
        ("terms.csv", "1,2-DMH\n1,3-DMH\n", 'line 1: no label for "1,2-DMH"'),
        ("terms.csv", "a,D1\nb,D2\nc,D3\n", 'line 1: no label for "a"'),
        ("terms.csv", "term,label\n1,2-DMH,X\n", "line 2: this row has more cells"),
        ("terms.csv", "nombre,tipo\na,X\nb,X\nc,X\n", '"nombre" may be a header'),
        ("terms.csv", "".join(f"a {n},b {n}\n" for n in range(20)), "neither column looks like labels"),
        ("X=terms.csv", "name,mesh_id,omim_id\na,1,2\n", 'the id may be in "mesh_id" or "omim_id"'),
        ("X=terms.csv", 'name,synonyms\na,"b, c"\n', "--synonym-separator"),
        ("terms.csv", '{"label": "X", "pattern": "a"}\n{"label"\n', "line 2: not valid JSON"),
        ("X=terms.csv", '<?xml version="1.0"?>\n<Ontology/>', "not a term list, but XML"),
        ("X=absent.csv", "", "^absent.csv: cannot be read"),
        (r"C:\lists\a=b.csv", "", r"^C:\\lists\\a=b.csv: cannot be read"),
        ([], "", "empty"),
        ([("a", "")], "", 'no label for "a"'),
        ([("a", "X"), (float("nan"), "X")], "", "Term 2 is"),
    ],
)
def test_what_is_unclear_gets_a_message(source, text, message):
    saved(text)
    with pytest.raises(LexspanError, match=message):
        read_terms(source)
    assert gc.isenabled()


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


def test_patterns_that_are_not_phrases_are_reported():
    lines = [
        "// exported",
        '{"label": "B", "pattern": [{"LOWER": "land"}, {"lower": "\'s"}, {"ORTH": "End"}], "id": 4}',
        '{"label": "B", "pattern": [{"LOWER": "a", "OP": "?"}]}',
        '{"label": "B", "pattern": [{"TEXT": {"REGEX": "a+"}}]}',
        '{"label": "B", "pattern": [{"LEMMA": "be"}]}',
        '{"label": "B", "pattern": "H&M"}',
    ]
    problems = []
    terms = read_terms(saved("\r".join(lines), "a.jsonl"), report=problems.append)
    assert terms == [Term("land's End", "B", "4"), Term("H&M", "B")]
    assert [problem.split(":")[0] for problem in problems] == [f"a.jsonl, line {n}" for n in (3, 4, 5)]
    with pytest.raises(LexspanError, match="not a literal phrase"):
        read_terms("a.jsonl")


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


def test_a_cell_that_says_it_is_empty_gives_no_id_name_or_synonym():
    text = (
        "term,id,preferred name,synonyms\naspirin,NA,NA,NULL\ncodeine,NA,-,NULL\nNA,D1,N/A,-\nnorad,D2,,NA\n"
    )
    assert read_terms("Drug=" + saved(text)) == [
        Term("aspirin", "Drug", None, "aspirin"),
        Term("codeine", "Drug", None, "codeine"),
        Term("NA", "Drug", "D1", "NA"),
        Term("norad", "Drug", "D2", "norad"),
        Term("NA", "Drug", "D2", "norad"),
    ]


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


@pytest.mark.parametrize(
    ("label", "text", "message"),
    [
        ("Drug=", "aspirin, ibuprofen, codeine, tramadol\n", "on one line"),
        ("Drug=", "drug,maker,count\naspirin,A,3\ncodeine,B,3\ntramadol,C,4\n", '"drug" or "maker"'),
        ("", "aspirin,Aspro\nibuprofen,Advil\ncodeine,Tylex\n", r'What is column 2 \("Aspro"'),
        ("Drug=", "aspirin,Aspro\nibuprofen,Advil\n", "What is column 2"),
        (
            "",
            "aspirin,Aspro\nibuprofen,Advil\nibuprofen,Motrin\ncodeine,Tylex\nwarfarin,Marevan\n",
            "What is column",
        ),
        (
            "Drug=",
            "Brand,Generic\nAdvil,ibuprofen\nMotrin,ibuprofen\nTylenol,paracetamol\n",
            "neither column",
        ),
        ("", "Drug,Symptom\naspirin,fever\ncodeine,rash\ntramadol,cough\n", "neither column"),
    ],
)
def test_a_layout_that_would_lose_or_invent_names_is_refused(label, text, message):
    with pytest.raises(LexspanError, match=message):
        read_terms(label + saved(text))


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


@pytest.mark.parametrize(
    "text",
    [
        "aspirin,12\nibuprofen,7\ncodeine,12\n",
        "aspirin,120\nibuprofen,75\ncodeine,9\n",
        "12\taspirin\n12\tibuprofen\n7\tcodeine\n",
        "aspirin;0,5\nibuprofen;0,25\ncodeine;0,25\n",
        "drug,count\naspirin,3\nibuprofen,3\ncodeine,4\n",
    ],
)
def test_counts_are_no_ids(text):
    assert read_terms("Drug=" + saved(text)) == [
        Term(name, "Drug") for name in ("aspirin", "ibuprofen", "codeine")
    ]


def test_numbers_are_ids_if_they_are_codes_or_the_user_says_so():
    assert [term.concept for term in read_terms("X=" + saved("a,007\nb,123\nc,012\n"))] == [
        "007",
        "123",
        "012",
    ]
    said = []
    read_terms("X=" + saved("a,7\nb,123\nc,7\n"), say=said.append)
    assert "--term-column id=2" in said[0]
    assert [term.concept for term in read_terms("X=terms.csv", columns={"id": "2"})] == ["7", "123", "7"]


def test_what_a_spreadsheet_spoiled_is_reported():
    problems = []
    text = "term,id\nTP53,1\n2-Sep,2\n2024-03-01,3\nBRCA1,9.00E+17\nEGFR,5\n"
    terms = read_terms("Gene=" + saved(text), report=problems.append)
    assert [(term.text, term.concept) for term in terms] == [("TP53", "1"), ("BRCA1", None), ("EGFR", "5")]
    assert [problem.split(":")[0] for problem in problems] == [f"terms.csv, line {n}" for n in (3, 4, 5)]
    assert len(read_terms("Day=" + saved("2024-03-01\n2024-03-02\n"))) == 2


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


def test_an_id_has_one_name_across_lists():
    saved("id,name\nD1,Aspirin\n", "a.csv"), saved("term,id\nASA,D1\n", "b.csv")
    terms = read_terms(["Drug=a.csv", "Drug=b.csv", ("aspro", "Drug", "D1"), "Other=b.csv"])
    assert [term.name for term in terms] == ["Aspirin", "Aspirin", "Aspirin", "ASA"]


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


@pytest.mark.parametrize(
    "data",
    [
        b"%PDF-1.7\n1 0 obj\n",
        b"{\\rtf1 aspirin}",
        b"<html><body>aspirin</body></html>",
        b'{\n "name": "app",\n "version": "1.0"\n}',
        b'{"text": "We gave aspirin.", "entities": []}\n{"text": "None.", "entities": []}\n',
        b"drugs:\n  - aspirin\n  - codeine\n",
        b"[drugs]\nfirst = aspirin\nsecond = codeine\n",
        b"CREATE TABLE drugs (name text);\nINSERT INTO drugs VALUES ('aspirin');\n",
        b"Prefix(:=<http://example.org/>)\nOntology(\nDeclaration(Class(:Aspirin))\n)\n",
        b"*NEWRECORD\nRECTYPE = D\nMH = Aspirin\nUI = D1\n",
        b"The patient was given aspirin for a week.\nShe had no more pain after the first day.\n",
    ],
)
def test_a_file_that_is_no_list_is_refused(data):
    Path("a.txt").write_bytes(data)
    with pytest.raises(LexspanError, match="not a term list"):
        read_terms("X=a.txt")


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


def test_large_counts_that_rank_the_names_are_no_ids():
    rows = "hose,2400000\nboom,900000\ncab,900000\ntyre,850000\npump,120000\n"
    assert {term.concept for term in read_terms({"Part": saved(rows)})} == {None}


@pytest.mark.parametrize("rule", ["|---|---|", "| :--- | ---: |"])
def test_the_rule_of_a_markdown_table_is_no_term(rule):
    table = f"| term | label |\n{rule}\n| aspirin | Drug |\n"
    assert read_terms(saved(table, "terms.txt")) == [Term("aspirin", "Drug")]


@pytest.mark.parametrize("code", ["0010 ", "A00 ", "250.00 ", "J45 - ", "J45: ", "J45\t"])
def test_a_code_before_each_name_is_its_id(code):
    terms = read_terms({"Disease": saved(f"{code}Marsh fever\n", "codes.txt")})
    assert [(term.text, term.concept) for term in terms] == [("Marsh fever", code.strip(" -:\t"))]


def test_names_that_may_begin_with_codes_stay_whole_and_that_is_told():
    told = []
    terms = read_terms({"Plane": saved("F16 Falcon\nA320 neo\n", "planes.txt")}, say=told.append)
    assert [term.text for term in terms] == ["F16 Falcon", "A320 neo"]
    assert told[0].count("put a tab after that") == 1


def test_a_program_and_wrapped_prose_are_refused():
    prose = (
        "The fitter came in on Monday to look at the boom. He found that the\n"
        "hose had worn through where it passes over the frame, and that the\n"
        "pump had been running dry for most of the week, which is why it had\n"
        "seized.\n"
    )
    for name in (saved(prose, "notes.txt"), saved("import os\nimport sys\n", "job.py")):
        with pytest.raises(LexspanError, match="not a term list"):
            read_terms({"X": name})


@pytest.mark.parametrize("line", [b"word\n", b"word ", b"901\t|\tfinch\t|\t\t|\tcommon name\t|\n"])
def test_a_list_that_unpacks_without_end_is_refused(line, monkeypatch):
    monkeypatch.setattr("lexspan.terms.lists.files.ALWAYS_UNPACKED", 1000)
    Path("a.gz").write_bytes(gzip.compress(line * 200_000))
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", line * 200_000)
    for name in ("a.gz", "a.zip"):
        with pytest.raises(LexspanError, match="past the limit"):
            read_terms({"X": name})


def test_a_folder_of_lists_may_hold_suggestions():
    saved("term,label\ndizzy,X\n", "lists/new.csv")
    offers.record(Path("lists/new.csv"), offers.Offer(["dizzy", "the"], []))
    terms, excluded = read_lists("lists/", None)
    assert [term.text for term in [*terms, *excluded]] == ["dizzy", "the"]
