"""Telling names from what only stands where names should: syntax, prose, and a spreadsheet's accidents."""

import re

from lexspan.terms.lists.request import Request

SYNTAX = re.compile(
    r"""
      (?:[;{}\[:]|\);?[,;]|\s\.|[\]}],)$                      # the end of a statement
    | ^[)\]}]|^\[[\w.\ -]+\]$|^[-*]\s|^[-=|+\s:]{3,}$           # a bracket, a section, a bullet or a rule
    | \s:?=\s|^\w+=\S | ^"?[a-z_][\w-]*"?:\s                     # a key and its value
    | ^(?:Prefix|Ontology|Declaration|Annotation\w*|SubClassOf|Class)[(:]  # OWL's own syntaxes
    | ^[A-Z][A-Z\d]\ \ -\ | ^(?:import|def|from|return|INSERT\ INTO|CREATE\ TABLE)\s.*[(.]
    | </?\w+[^<>]*> | [\x00-\x08\x0e-\x19]
    """,
    re.X,
)
SENTENCE = re.compile(
    r"""
      (\S+\s+){5}.*[.!?]$ | (\S+\s+){30} | .{20}.*[。！？]$
    | (?=(\S+\s+){10})([a-z]|.*[a-z]{3}[.!?]\ )                 # a line of wrapped prose
    """,
    re.S | re.X,
)
LONGEST_CHECKED = 400
MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
DATE = re.compile(rf"\d{{4}}-\d\d-\d\d|\d\d?-({MONTH})|({MONTH})-\d\d")
"""What Excel makes of names such as SEPT2 and MARCH1."""
ROUNDED = re.compile(r"\d(\.\d+)?E\+\d\d")
"""What Excel makes of a long id."""


def check_names(names: list[str], request: Request) -> None:
    """Refuse a file whose first entries are mostly not names."""
    names = [name[:LONGEST_CHECKED] for name in names if name]
    advice = 'If it is one, put the header "term" above it'
    for what, test in (("code or data of another kind", SYNTAX.search), ("sentences", SENTENCE.match)):
        odd = list(filter(test, names))
        if len(odd) > len(names) / 2:
            raise request.no_list(f"{what}, such as {odd[0]!r:.80}", advice)


def mostly_dates(names: list[str]) -> bool:
    return sum(bool(DATE.fullmatch(name)) for name in names) > len(names) / 2
