"""Telling a file's format from its name and its first bytes."""

import re

from lexspan.errors import LexspanError
from lexspan.formats import registry
from lexspan.formats.annotations import conll_columns
from lexspan.formats.source import Source

XML_PROLOG = r"(?s)(<[?!][^<>]*>?[\s\]>]*)*+"
SIGNATURES = {
    "jsonl": r'(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "pubtator": r"[^|\s]+\|t\||([^|\n]+)\|t\|.*\n\1\|a\|",
    "conll": r"-DOCSTART-\s",
    "livingner": r"(?i)(?=.*\t)(?=.*\bfilename\b)(?=.*\boff0\b)(?=.*\boff1\b)",
    "pubmed": XML_PROLOG + r"<PubmedArticleSet\b",
    "bioc-xml": XML_PROLOG + r"<collection\b",
    "parquet": r"PAR1[\0-\x1f]",
    "pdf": r"%PDF-",
}
"""How a file of each format begins."""
PATTERNS = {name: re.compile(signature) for name, signature in SIGNATURES.items()}
UNNAMED_SIGNATURES = {
    "html": r"(?i)<!doctype html|<html",
    "mbox": r"From \S+ .*\d\d:\d\d.*\n[\w-]+:",
    "email": r"(?=(?:.+\n)*?(?i:from):)(?=(?:.+\n)*?(?i:mime-version|message-id):)[\w-]+:",
}
"""These count only where the name says nothing: a .txt file may well quote a page or a message."""
MAIL_HEADERS = 8000
"""How far into a file its sender and its id are looked for."""
TABLE_WITH_TEXT = re.compile(r'(?i)(?=.*[\t,;])("?\w*"?[\t,;])*"?text"?([\t,;]"?\w*"?)*\n')
TEXT_FILE = (".txt", ".text", ".md")
NO_EXTENSION = re.compile(r"|\.\d+")
BINARY = re.compile(r"\{\\rtf|PK\x03\x04|.{0,1000}\0\0\0", re.DOTALL)


def recognise(source: Source) -> str:
    """The name of a file's format. Content outranks the extension: most formats are also saved as .txt."""
    if source.format:
        return source.format
    named, extension = registry.by_suffix(source.path), registry.suffix(source.path)
    if named == "brat" or (not named and source.path.with_name(f"{source.path.stem}.ann").is_file()):
        return "brat"
    if named in registry.EXTRACTED:
        return named
    head, is_text_file = source.head.lstrip(), extension in TEXT_FILE
    if found := _by_content(head, named, is_text_file, source):
        if is_text_file or (found == "conll" and not extension and source.path.is_file()):
            source.say(
                f"{source}: read as {found}, by its content. For plain text, pass --input-format text."
            )
        return found
    if named and named != "bioc-xml":  # which is only one kind of XML
        return named
    is_stray = source.root and not is_text_file and not NO_EXTENSION.fullmatch(extension)
    if named or is_stray or BINARY.match(head):
        raise LexspanError(f"{source}: not a format that lexspan reads. Save it as .txt, or move it away.")
    return "text" if head or str(source.path) != "-" else "jsonl"  # an empty pipe holds no document


def _by_content(head: str, named: str | None, is_text_file: bool, source: Source) -> str | None:
    for name, pattern in PATTERNS.items():
        if pattern.match(head):
            return name
    if not named and not is_text_file:
        for name, signature in UNNAMED_SIGNATURES.items():
            if re.match(signature, head[:MAIL_HEADERS]):
                return name
    if named in (None, "tsv") and conll_columns.recognises(head):
        return "conll"
    if not named and TABLE_WITH_TEXT.match(head):
        return "csv"
    if source.text_field and not named:  # a table in a pipe, or saved as .txt
        titles = [cell.strip('" ').casefold() for cell in re.split("[\t,;|]", head.partition("\n")[0])]
        if source.text_field.casefold() in titles:
            return "csv"
    return None
