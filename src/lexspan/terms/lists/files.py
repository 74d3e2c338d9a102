"""Recognising what kind of list a file holds, and refusing one that holds none."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lexspan.errors import LexspanError, remark
from lexspan.formats import decoding
from lexspan.formats.tables import delimited, parquet, workbook
from lexspan.formats.tables.cells import TypedRow, as_text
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
PROGRAMS = (".py", ".ipynb", ".r", ".js", ".java", ".cpp", ".sh", ".sql")
MOST_GROWTH, ALWAYS_UNPACKED = 200, 10_000_000
"""How many times its size a packed list may unpack to, once that is more than so many bytes."""
NOTES = re.compile(r"notes?|read ?me|about|info(rmation)?|instructions|legend|cover|change ?log", re.I)
"""The names of sheets that hold no list."""
MARKUP = re.compile(r"\s*<(\?xml|!doctype|!--|html|\w[\w:]*( [^<>]*)?>\s*<\w)", re.I)
BULLET = re.compile(r"^[ \t]*(?:[-*•·–]|\d+[.)])[ \t]+", re.M)
NAMES_IN_A_ROW = re.compile(r"([^,;\r\n]+[,;] ){3}[^\r\n]+")


def file_terms(path: Path, request: Request) -> list[Term]:
    request = replace(request, place=str(path), account=Account())
    rejected_before = len(request.rejected)
    terms = _terms(path, request)
    if deleted := offers.deleted(path, terms):
        request.rejected[rejected_before:] = dict.fromkeys(request.rejected[rejected_before:] + deleted)
    request.account.left_out["rejected"] = len(request.rejected) - rejected_before
    if request.say:
        request.say(request.account.line(request.place, terms))
    return terms


def _terms(path: Path, request: Request) -> list[Term]:
    if path.suffix.lower() in PROGRAMS:
        raise request.no_list("a program")
    content = decoding.Content(path)
    # The largest vocabularies have a record a line, and are never held whole.
    if vocabulary := published.by_lines(content.head.decode("utf-8-sig", "replace"), request):
        encoding = content.encoding(request.encoding, request.say or remark)
        blocks = decoding.text_blocks(_unpacked(content, request), encoding, request.place)
        return published.line_terms(vocabulary, decoding.split_lines(blocks), request)
    data = _unzipped(b"".join(_unpacked(content, request)), request)
    for kind, signature in OTHER_FILES.items():
        if re.match(signature, data):
            raise request.no_list(kind)
    if workbook.is_workbook(data):
        return table_terms(_typed_in(_sheet_rows(data, request)), request)
    if parquet.is_parquet(data):
        return table_terms(_typed_in(parquet.rows(data, request.place)), request)
    if syntax := ontologies.rdf_syntax(data[:HEAD]):  # RDF states its own encoding
        return ontologies.rdf_terms(data, syntax, request)
    text = decoding.decode(data, request.place, request.encoding, request.say or remark)
    del data
    return _text_terms(text.replace("\0", ""), request)  # fixed-width exports pad with NUL


def _unpacked(content: decoding.Content, request: Request) -> Iterator[bytes]:
    path, size = Path(content.path), 0
    stored = path.stat().st_size if path.is_file() else None
    for piece in content.pieces():
        size += len(piece)
        if stored is not None:
            _check_growth(stored, size, request)
        yield piece


def _check_growth(packed: int, unpacked: int, request: Request) -> None:
    """Vocabularies have no largest size, but none packs as well as a file that is made to exhaust memory."""
    if unpacked > max(ALWAYS_UNPACKED, MOST_GROWTH * packed):
        raise LexspanError(
            f"{request.place}: unpacks to over {MOST_GROWTH} times its size, which is past the limit. "
            "If it is a list, unpack it first."
        )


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
    return table_terms(delimited.split(text, delimiter_of(text, request), request.place), request)


def _sheet_rows(data: bytes, request: Request) -> Iterable[TypedRow]:
    """The rows of the one sheet that is more than notes."""
    every = workbook.sheets(data, request.place, shown=True)
    sheets = [sheet for sheet in every if not NOTES.fullmatch(sheet.name)] or every
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise LexspanError(
            f"{request.place}: several sheets hold data ({names}). Save the one to read by itself."
        )
    if len(every) > 1:
        request.account.notes.append(f'Only the sheet "{sheets[0].name}" is read')
    if not data.startswith(workbook.ZIP) or b"opendocument" in data[:100]:
        request.account.notes.append("Numbers are read without their formats; as .xlsx, 007 keeps its zeros")
    return sheets[0].rows() if sheets else []


def _typed_in(rows: Iterable[TypedRow]) -> Iterator[delimited.Row]:
    """Stored values as text. A float too large to be exact stays in the form that shows it."""

    def text(value: object) -> str:
        is_inexact = isinstance(value, float) and abs(value) >= workbook.EXACT_BELOW
        return f"{value:.5E}" if is_inexact else as_text(value)

    return ((line, list(map(text, values))) for line, values in rows)


def _unzipped(data: bytes, request: Request) -> bytes:
    """The one list in a zip file, which is how GeoNames ships. A workbook is a zip file too, and stays."""
    if not data.startswith(workbook.ZIP):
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
            _check_growth(len(data), archive.getinfo(lists[0]).file_size, request)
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
