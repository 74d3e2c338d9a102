"""Concept ids, preferred names and synonyms in term lists."""

import pytest
from list_files import saved

from lexspan.terms.lists import read_terms
from lexspan.terms.term import Term

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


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


def test_an_id_has_one_name_across_lists():
    saved("id,name\nD1,Aspirin\n", "a.csv"), saved("term,id\nASA,D1\n", "b.csv")
    terms = read_terms(["Drug=a.csv", "Drug=b.csv", ("aspro", "Drug", "D1"), "Other=b.csv"])
    assert [term.name for term in terms] == ["Aspirin", "Aspirin", "Aspirin", "ASA"]


def test_large_counts_that_rank_the_names_are_no_ids():
    rows = "hose,2400000\nboom,900000\ncab,900000\ntyre,850000\npump,120000\n"
    assert {term.concept for term in read_terms({"Part": saved(rows)})} == {None}


@pytest.mark.parametrize("code", ["0010 ", "A00 ", "250.00 ", "J45 - ", "J45: ", "J45\t"])
def test_a_code_before_each_name_is_its_id(code):
    terms = read_terms({"Disease": saved(f"{code}Marsh fever\n", "codes.txt")})
    assert [(term.text, term.concept) for term in terms] == [("Marsh fever", code.strip(" -:\t"))]


def test_names_that_may_begin_with_codes_stay_whole_and_that_is_told():
    told = []
    terms = read_terms({"Plane": saved("F16 Falcon\nA320 neo\n", "planes.txt")}, say=told.append)
    assert [term.text for term in terms] == ["F16 Falcon", "A320 neo"]
    assert told[0].count("put a tab after that") == 1
