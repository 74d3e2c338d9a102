"""Recognising what kind of list a file holds, and refusing one that holds none."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from lexspan.errors import LexspanError, remark
from lexspan.formats import decoding
from lexspan.formats.tables import rows as tables
from lexspan.terms.lists import offers, ontologies, published, records
from lexspan.terms.lists.columns import delimiter_of, table_terms
from lexspan.terms.lists.request import Account, Request
from lexspan.terms.term import Term

HEAD = 1 << 16
"""How much of a file is looked at to recognise it."""
OTHER_FILES = {
    "a PDF file": rb"%PDF-",
    "a rich-text document": rb"\{\\rtf",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a database": rb"SQLite format 3",
    "an archive": rb"(?s)BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar",
    "a Git LFS pointer to a file that was never fetched": rb"version https://git-lfs",
}
MARKUP = re.compile(r"\s*<(\?xml|!doctype|!--|html|\w[\w:]*( [^<>]*)?>\s*<\w)", re.I)
BULLET = re.compile(r"^[ \t]*(?:[-*•·–]|\d+[.)])[ \t]+", re.M)
NAMES_IN_A_ROW = re.compile(r"([^,;\r\n]+[,;] ){3}[^\r\n]+")


def file_terms(path: Path, request: Request) -> list[Term]:
    request = replace(request, place=str(path), account=Account())
    rejected_before = len(request.rejected)
    terms = _terms(path, request)
    if request.labelled and (deleted := offers.deleted(path, terms)):
        request.rejected[rejected_before:] = dict.fromkeys(request.rejected[rejected_before:] + deleted)
    request.account.left_out["rejected, and so excluded"] = len(request.rejected) - rejected_before
    if request.say:
        request.say(request.account.line(request.place, terms))
    return terms


def _terms(path: Path, request: Request) -> list[Term]:
    content = decoding.Content(path)
    # The largest vocabularies have a record a line, and are never held whole.
    if vocabulary := published.by_lines(content.head.decode("utf-8-sig", "replace"), request):
        encoding = content.encoding(request.encoding, request.say or remark)
        blocks = decoding.line_blocks(
            decoding.text_pieces(content.pieces(), encoding, request.place), request.place
        )
        return published.line_terms(vocabulary, decoding.split_lines(blocks), request)
    data = _unzipped(b"".join(content.pieces()), request)
    for kind, signature in OTHER_FILES.items():
        if re.match(signature, data):
            raise request.no_list(kind)
    if tables.is_binary(data):
        return table_terms(tables.binary_rows(data, request.place), request)
    if syntax := ontologies.rdf_syntax(data[:HEAD]):  # RDF states its own encoding
        return ontologies.rdf_terms(data, syntax, request)
    text = decoding.decode(data, request.place, request.encoding, request.say or remark)
    del data
    return _text_terms(text.replace("\0", ""), request)  # fixed-width exports pad with NUL


def _text_terms(text: str, request: Request) -> list[Term]:
    if ontologies.is_obo(text[:HEAD]):
        return list(ontologies.obo_terms(text, request))
    if records.is_json(text[:HEAD]):
        return records.json_terms(text, request)
    if MARKUP.match(text[:HEAD]):
        raise request.no_list("XML or HTML", "Export a table; or, for an ontology, RDF/XML, Turtle or OBO")
    if vocabulary := published.by_lines(text[:HEAD], request):
        return published.line_terms(vocabulary, decoding.split_lines([text]), request)
    if request.labelled and NAMES_IN_A_ROW.fullmatch(text[:HEAD].strip()[:1000]):
        raise LexspanError(f"{request.place}: all the names are on one line. Put one term on each line.")
    text = _without_bullets(text)
    return table_terms(tables.split(text, delimiter_of(text, request), request.place), request)


def _unzipped(data: bytes, request: Request) -> bytes:
    """The one list in a zip file, which is how GeoNames ships. A workbook is a zip file too, and stays."""
    if not data.startswith(b"PK\x03\x04"):
        return data
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if "word/document.xml" in names:
                raise request.no_list("a Word document")
            if {"[Content_Types].xml", "mimetype"} & set(names):
                return data
            lists = [name for name in names if not re.search(r"(?i)readme|licen[cs]e|^__MACOSX|/$", name)]
            if len(lists) != 1:
                raise request.no_list(f"an archive of {len(lists)} files", "Unpack it, and name one")
            return archive.read(lists[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LexspanError(
            f"{request.place}: is damaged or locked ({error}). Fetch or save it again."
        ) from error


def _without_bullets(text: str) -> str:
    """Bullets and numbers are dropped only if every line has one."""
    if not BULLET.match(text[:HEAD].lstrip()):
        return text
    bare, bullets = BULLET.subn("", text)
    lines = sum(bool(line.strip()) for line in text.split("\n"))
    return bare if bullets == lines > 1 else text
