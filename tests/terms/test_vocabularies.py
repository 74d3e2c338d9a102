"""Vocabularies in their publishers' layouts. The entries are made up."""

import json
import zipfile
from pathlib import Path

import pytest

from lexspan import LexspanError
from lexspan.terms.lists import read_terms

pytestmark = pytest.mark.usefixtures("in_a_scratch_folder")


def tabs(*lines):
    return "".join(line.replace(";", "\t") + "\n" for line in lines)


def concepts(text, name="list.txt", **options):
    """Each id and preferred name, with its terms."""
    if text is not None:
        Path(name).write_bytes(text.encode())
    found = {}
    for term in read_terms(f"X={name}", **options):
        found.setdefault((term.concept, term.name), []).append(term.text)
    return found


def atom(language, status, text, suppress="N"):
    return f"C1|{language}|{status}|L1|PF|S1|Y|A1||M1|D1|XYZ|MH|D1|{text}|0|{suppress}|256|\n"


UMLS = atom("ENG", "S", 'Bog "Ague"') + atom("ENG", "P", "Marsh Fever") + atom("ENG", "S", "Marsh Fever")
UMLS += atom("ENG", "S", "Old", "O") + atom("GER", "P", "Sumpffieber") + atom("SPA", "P", "Fiebre")
RF2 = "id;effectiveTime;active;moduleId;conceptId;languageCode;typeId;term;caseSignificanceId"
FULL_NAME, SYNONYM = "900000000000003001", "900000000000013009"
SNOMED = tabs(
    RF2,
    f"1;20200131;1;9;51;en;{SYNONYM};Bog ague (mild);9",
    f"2;20200131;1;9;51;en;{FULL_NAME};Marsh fever (disorder);9",
    f"3;20200131;0;9;51;en;{SYNONYM};Retired;9",
    f"3;20020131;1;9;51;en;{SYNONYM};Retired;9",
)
PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .\n"""
SKOS = (
    PREFIXES
    + """:all a skos:ConceptScheme ; skos:prefLabel "Tools"@en .
:t1 skos:altLabel "wood plane"@en-GB ; skos:prefLabel "hand plane"@en, "höylä"@fi ."""
)
OWL = """<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:o="http://www.geneontology.org/formats/oboInOwl#">
 <owl:ObjectProperty rdf:about="http://example.org/p"><rdfs:label>part of</rdfs:label></owl:ObjectProperty>
 <owl:Class rdf:about="http://example.org/t1"><o:hasExactSynonym>wood plane</o:hasExactSynonym>
  <rdfs:label>hand plane</rdfs:label><o:hasBroadSynonym>tool</o:hasBroadSynonym></owl:Class>
 <owl:Class rdf:about="http://example.org/t2"><rdfs:label>old</rdfs:label>
  <owl:deprecated>true</owl:deprecated></owl:Class>
</rdf:RDF>"""
PLANE = {("http://example.org/t1", "hand plane"): ["hand plane", "wood plane"]}
GENE = {"hgnc_id": "HGNC:1", "symbol": "ZZQ1", "name": "quill 1", "alias_symbol": ["QQA", "QQB"]}
QUILL = {("HGNC:1", "ZZQ1"): ["ZZQ1", "quill 1", "QQA", "QQB"]}
ENTRY = {"concept_id": "C1", "canonical_name": "Marsh fever", "aliases": ["Fever, Marsh"], "types": ["T047"]}
CITY = tabs("9;Nórth;North;Nord,Norte;1.5;-2;P;PPL;ZZ;;01;;;;500;;12;Europe/Oslo;2020-01-01")

LAYOUTS = {
    "umls": (UMLS, {("C1", "Marsh Fever"): ['Bog "Ague"', "Marsh Fever"]}),
    "snomed": (SNOMED, {("51", "Marsh fever"): ["Bog ague (mild)", "Marsh fever"]}),
    "skos": (SKOS, PLANE),
    "skos-xl": (
        PREFIXES
        + ':t1 xl:prefLabel :a ; xl:altLabel [xl:literalForm "wood plane"] .'
        + ' :a xl:literalForm "hand plane" .',
        PLANE,
    ),
    "owl": (OWL, PLANE),
    "esco": (
        "conceptType,conceptUri,iscoGroup,preferredLabel,altLabels,hiddenLabels,status,code\n"
        'Occupation,u:1,9,Alder (software),"mender, kite\nfixer",,released,9.1\n'
        "Occupation,u:2,9,old,,,obsolete,9.2\n",
        {("u:1", "Alder (software)"): ["Alder (software)", "mender, kite", "fixer", "Alder"]},
    ),
    "onet technology": (
        tabs(
            "O*NET-SOC Code;Example;Commodity Code;Commodity Title",
            "1;Alder;4;A",
            "1;Birch;4;A",
            "2;Alder;4;A",
        ),
        {(None, None): ["Alder", "Birch"]},
    ),
    "onet titles": (
        tabs(
            "O*NET-SOC Code;Alternate Title;Short Title;Source(s)",
            "9-1;Kite Mender;n/a;08",
            "9-1;Fixer;FX;08",
        ),
        {("9-1", "Kite Mender"): ["Kite Mender", "Fixer", "FX"]},
    ),
    "icd codes": (
        "9010  Marsh fever\nV9012 Eye, unspecified\n",
        {("9010", "Marsh fever"): ["Marsh fever"], ("V9012", "Eye, unspecified"): ["Eye, unspecified"]},
    ),
    "icd order": (
        f"00001 A00     0 {'Marsh fev':60} Marsh fever\n",
        {("A00", "Marsh fever"): ["Marsh fever"]},
    ),
    "icd-11": (
        tabs(
            "Foundation URI;Code;Title;ClassKind", "u:0;;Fevers;chapter", "u:1;1A00;- - Marsh fever;category"
        ),
        {("1A00", "Marsh fever"): ["Marsh fever"]},
    ),
    "hgnc": (
        tabs(
            "hgnc_id;symbol;name;locus_type;status;alias_symbol;entrez_id",
            'HGNC:1;ZZQ1;quill 1;gene;Approved;"QQA|QQB";1',
            "HGNC:2;ZZQ2;gone;gene;Entry Withdrawn;;2",
        ),
        QUILL,
    ),
    "hgnc json": (json.dumps({"responseHeader": {}, "response": {"docs": [GENE]}}, indent=1), QUILL),
    "hgnc json on a line": (json.dumps({"response": {"docs": [GENE]}}), QUILL),
    "hgnc custom": (
        tabs("HGNC ID;Approved symbol;Approved name;Alias symbols", "HGNC:1;ZZQ1;quill 1;QQA, QQB"),
        QUILL,
    ),
    "gene_info": (
        tabs(
            "#tax_id;GeneID;Symbol;Synonyms;description", "9606;7;ZZQ1;-;quill 1", "9606;8;NEWENTRY;-;Record"
        ),
        {("7", "ZZQ1"): ["ZZQ1", "quill 1"]},
    ),
    "names.dmp": (
        tabs(
            "9;|;finch;|;;|;common name;|",
            "9;|;Avis;|;;|;scientific name;|",
            "9;|;Avis L. 1758;|;;|;authority;|",
        ),
        {("9", "Avis"): ["finch", "Avis"]},
    ),
    "geonames": (CITY, {("9", "Nórth"): ["Nórth", "North", "Nord", "Norte"]}),
    "geonames divisions": (tabs("ZZ.01;Nórth;North;9"), {("9", "Nórth"): ["Nórth", "North"]}),
    "geonames alternates": (
        tabs(
            "1;9;en;Nor;;;;;;", "2;9;en;North;1;;;;;", "3;9;link;https://a.example;;;;;;", "4;9;en;Old;;;;1;;"
        ),
        {("9", "North"): ["Nor", "North"]},
    ),
    "scispacy": (json.dumps([ENTRY]), {("C1", "Marsh fever"): ["Marsh fever", "Fever, Marsh"]}),
    "scispacy lines": (json.dumps(ENTRY) + "\n", {("C1", "Marsh fever"): ["Marsh fever", "Fever, Marsh"]}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_vocabulary_is_read_as_it_is_published(layout):
    text, expected = LAYOUTS[layout]
    assert concepts(text) == expected
    assert concepts("\ufeff" + text.replace("\n", "\r\n")) == expected


def test_the_language_chooses():
    assert concepts(UMLS, language="de") == {("C1", "Sumpffieber"): ["Sumpffieber"]}
    assert concepts(SKOS, language="fi") == {("http://example.org/t1", "höylä"): ["höylä"]}
    assert concepts(atom("SPA", "P", "Fiebre")) == {("C1", "Fiebre"): ["Fiebre"]}
    with pytest.raises(LexspanError, match="one of de, en, es"):
        concepts(UMLS, language="fi")


def test_what_is_left_out_is_counted():
    said = []
    concepts(UMLS, say=said.append)
    assert len(said) == 1
    assert all(
        part in said[0] for part in ("2 terms", "UMLS", "1 inactive", '2 in languages other than "en"')
    )


def test_retired_concepts_are_left_out():
    Path("sct2_Concept_Snapshot.txt").write_text(
        tabs("id;effectiveTime;active", "51;2020;1", "52;2020;0"), "utf-8"
    )
    assert concepts(SNOMED + tabs(f"4;20200131;1;9;52;en;{SYNONYM};Gone;9")) == LAYOUTS["snomed"][1]


def test_a_zip_file_with_one_list():
    with zipfile.ZipFile("ZZ.zip", "w") as archive:
        archive.writestr("readme.txt", "About")
        archive.writestr("ZZ.txt", CITY)
    assert concepts(None, "ZZ.zip") == LAYOUTS["geonames"][1]


def test_a_line_that_does_not_fit_is_reported():
    with pytest.raises(LexspanError, match="line 7: does not fit the layout of UMLS"):
        concepts(UMLS + "C2|ENG|P\n")


def test_columns_that_the_user_names_come_first():
    assert concepts(LAYOUTS["hgnc"][0], columns={"term": "name", "id": "entrez_id"}).keys() == {
        ("1", "quill 1"),
        ("2", "gone"),
    }
    Path("genes.txt").write_text(LAYOUTS["hgnc"][0], "utf-8")
    assert {term.label for term in read_terms("genes.txt", columns={"label": "locus_type"})} == {"gene"}


def test_names_that_begin_with_a_number_are_no_codes():
    names = ["A320 neo", "737 MAX", "B12 deficiency", "401K plan"]
    assert concepts("\n".join(names)) == {(None, None): names}
