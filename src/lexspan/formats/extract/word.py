"""Word's .docx: the body as it reads with all changes accepted, then notes, comments, headers and footers."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, require
from lexspan.formats import decoding
from lexspan.formats.extract import files
from lexspan.formats.extract.layout import Gap, Layout
from lexspan.formats.source import Source

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How Word 97's files begin, and also the container in which Office wraps an encrypted file."""
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
MOST_UNPACKED = 3 * decoding.LARGEST_RECORD
"""In bytes, with the pictures, which the library loads too."""
OTHER_PARTS = ("footnotes", "endnotes", "comments", "header", "footer")
GAPS = {"p": Gap.PARAGRAPH, "tbl": Gap.ROW, "tr": Gap.ROW, "tc": Gap.CELL}
"""What stands before and after each element."""
MARKS = {"br": Gap.LINE, "cr": Gap.LINE, "tab": Gap.TAB, "ptab": Gap.TAB}
UNSEEN = frozenset({"del", "moveFrom", "pPr", "rt", "Fallback"})
"""Deletions, a paragraph's settings, ruby readings, and the second copy of a text box for old programs."""


def read(source: Source) -> Iterator[Document]:
    return files.read(source, document_of)


def document_of(data: bytes, place: str, source: Source) -> Document:
    if data.startswith(COMPOUND_FILE):
        if ENCRYPTED in data:
            raise LexspanError(f"{place}: the Word file is encrypted. Save a copy without a password.")
        raise LexspanError(f"{place}: is in Word's old .doc format, which is not read. Save it as .docx.")
    package = require("docx.opc.package", "documents")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED:
                raise decoding.too_large(place, MOST_UNPACKED)
            markup = (entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".rels")))
            files.check_markup(sum(entry.file_size for entry in markup), place)
        (main,) = _related(package.OpcPackage.open(io.BytesIO(data)), "officeDocument")
        body = _text(main)
        others = [_text(part) for kind in OTHER_PARTS for part in _related(main, kind)]
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        RuntimeError,
        SyntaxError,
        ValueError,
    ) as error:
        raise LexspanError(f"{place}: the file is damaged, or is no .docx. Save it again in Word.") from error
    if not body and _related(main, "image"):
        raise LexspanError(f"{place}: holds pictures and no text, as if scanned. Run OCR on it.")
    if _related(main, "aFChunk"):
        source.report(
            f"{place}: wraps another file, whose text is not read. Open it in Word and save it again."
        )
    return Document("\n\n".join(filter(None, dict.fromkeys([body, *others]))))


def _related(owner: Any, kind: str) -> list[Any]:
    """The parts of one kind, within the file. Links to anything outside it are not followed."""
    links = (link for link in owner.rels.values() if not link.is_external)
    return [link.target_part for link in links if link.reltype.endswith(f"/{kind}")]


def _text(part: Any) -> str:
    from docx.oxml import parse_xml

    layout = Layout()
    _add(part.element if hasattr(part, "element") else parse_xml(part.blob), layout)
    return layout.text()


def _add(element: Any, layout: Layout) -> None:
    name = str(element.tag).rpartition("}")[2]  # without its namespace, of which Word has two
    if name == "t":
        layout.add(element.text or "")
    elif name == "noBreakHyphen":
        layout.add("-")
    elif name in MARKS:
        layout.part(MARKS[name])
    elif name not in UNSEEN:
        layout.part(GAPS.get(name, Gap.NONE))
        for child in element:
            _add(child, layout)
        layout.part(GAPS.get(name, Gap.NONE))
