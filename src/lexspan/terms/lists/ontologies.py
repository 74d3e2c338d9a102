"""Ontologies and thesauri: OBO, and SKOS or OWL in any of the syntaxes of RDF."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from lexspan.errors import LexspanError, require
from lexspan.terms.lists.languages import in_one_language
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

OBO_VALUE = re.compile(
    r"^(id|name|is_obsolete):[ \t]*(.*?)(?:[ \t]+\{[^{}]*=.*\})?(?:[ \t]+! .*)?[ \t]*$", re.M
)
OBO_SYNONYM = re.compile(r'^(exact_)?synonym:[ \t]*"((?:[^"\\\n]|\\.)*)"[ \t]*(\w*)', re.M)

RDF_SYNTAXES = {  # by the parser's name for each; TriG includes Turtle and N-Triples
    "RDF_XML": rb"\A\W*<(?=[?!\w])(?s:.*?)(?<=<)(\w+:)?RDF\s",
    "JSON_LD": rb'\A[\s\xef\xbb\xbf\[]*\{(?s:.*?)"@(context|id|graph)"\s*:',
    "N_QUADS": rb"(?m)^(<\w+:[^\s>]*>\s+){3}<\w+:[^\s>]*>\s*\.",
    "TRIG": rb"(?im)^(\xef\xbb\xbf)?[ \t]*(@?(prefix\s+[\w.-]*:|base)\s*<|<\w+:[^\s>]*>\s+(<\w+:|a\s))",
}
RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
SKOS, SKOS_XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
OWL, OBO = "http://www.w3.org/2002/07/owl#", "http://www.geneontology.org/formats/oboInOwl#"
NAMING = [  # the properties that name a concept, the most preferred first
    *(SKOS + "prefLabel", SKOS_XL + "prefLabel", RDFS + "label"),
    *(space + kind for kind in ("altLabel", "hiddenLabel") for space in (SKOS, SKOS_XL)),
    OBO + "hasExactSynonym",
]
NO_CONCEPT = re.compile(
    r"http://www\.w3\.org/.*(Property|#Ontology|#ConceptScheme|Collection|#Datatype|#Label)"
)
"""The types of the things that have labels but only describe the vocabulary."""


def is_obo(head: str) -> bool:
    return bool(re.match(r"\s*format-version:", head) or re.search(r"\[Term\]\s+(id|name):", head))


def obo_terms(text: str, request: Request) -> Iterator[Term]:
    """The names and exact synonyms of current terms. A broader or related name would get a wrong id."""
    request.account.origin = "from the names and exact synonyms of an OBO ontology"
    line = 1
    for stanza in re.split(r"\n(?=\[)", re.sub(r"\r\n?", "\n", text)):
        tags = {tag: _unescape(value) for tag, value in OBO_VALUE.findall(stanza)}
        if tags.get("is_obsolete") == "true":
            request.account.left_out["obsolete"] += 1
        elif stanza.startswith("[Term]") and tags.get("name"):
            synonyms = [name for old, name, scope in OBO_SYNONYM.findall(stanza) if old or scope == "EXACT"]
            label = request.label_of(tags["name"], line=line)
            for name in filter(None, dict.fromkeys([tags["name"], *map(_unescape, synonyms)])):
                yield Term(name, label, tags.get("id"), tags["name"])
        line += stanza.count("\n") + 1


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "ntW" else match[1], value).strip()


def rdf_syntax(head: bytes) -> str | None:
    return next((syntax for syntax, sign in RDF_SYNTAXES.items() if re.search(sign, head)), None)


class _Naming(NamedTuple):
    concept: str
    rank: int
    """The property's place in `NAMING`."""
    name: str


def rdf_terms(data: bytes, syntax: str, request: Request) -> list[Term]:
    """The labels of each concept or class that is not deprecated, with its address as the id."""
    request.account.origin = "from the labels of a SKOS or OWL vocabulary"
    by_concept = defaultdict(list)
    for naming in in_one_language(_namings(_triples(data, syntax, request), request), request):
        by_concept[naming.concept].append(naming)
    if not by_concept:
        raise request.no_list("RDF that names no concept", "Give a file with skos:prefLabel or rdfs:label")
    terms = []
    for concept, namings in by_concept.items():
        names = list(dict.fromkeys(naming.name for naming in sorted(namings, key=lambda one: one.rank)))
        terms += [Term(name, request.label_of(name), concept, names[0]) for name in names]
    return terms


def _triples(data: bytes, syntax: str, request: Request) -> Iterator[Any]:
    """The parser fetches nothing, so neither imports nor remote contexts are followed."""
    parser = require("pyoxigraph", "rdf")
    try:
        yield from parser.parse(
            data.removeprefix(b"\xef\xbb\xbf"), getattr(parser.RdfFormat, syntax), lenient=True
        )
    except SyntaxError as error:
        raise LexspanError(
            f"{request.place}: not valid RDF ({error.msg}). Correct it, or export it again."
        ) from error


def _namings(triples: Iterator[Any], request: Request) -> Iterator[tuple[str, _Naming]]:
    """Each name of a current concept, with its language."""
    ranks = {address: rank for rank, address in enumerate(NAMING)}
    stated, literal_forms, deprecated, no_concepts = [], {}, set(), set()
    for triple in triples:
        predicate = triple.predicate.value
        if predicate in ranks and str(triple.subject).startswith("<"):  # a blank node has no address
            stated.append((triple.subject.value, ranks[predicate], triple.object))
        elif predicate == SKOS_XL + "literalForm":
            literal_forms[triple.subject] = triple.object
        elif predicate == OWL + "deprecated" and triple.object.value in ("true", "1"):
            deprecated.add(triple.subject.value)
        elif predicate == RDF + "type" and NO_CONCEPT.fullmatch(triple.object.value):
            no_concepts.add(triple.subject.value)
    request.account.left_out["deprecated"] += len(deprecated)
    left_out = deprecated | no_concepts
    for concept, rank, value in stated:
        literal = literal_forms.get(value, value)  # in SKOS-XL a label is a thing that has a literal form
        if concept not in left_out and hasattr(literal, "language") and literal.value.strip():
            yield literal.language or "", _Naming(concept, rank, literal.value.strip())
