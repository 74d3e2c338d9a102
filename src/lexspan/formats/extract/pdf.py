"""PDF, through PDFium. It is built without JavaScript, so nothing in a file is run."""

import math
import re
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from lexspan.documents import LONGEST_TEXT, Document, too_long
from lexspan.errors import LexspanError, require
from lexspan.formats.extract import files, pdf_lines
from lexspan.formats.extract.pdf_lines import Box, Piece, Rules, Word
from lexspan.formats.source import Source

ONE_AT_A_TIME = threading.Lock()
"""PDFium must not be entered by two threads, even for different files."""
LINE_END_HYPHEN = "\x02"
"""What PDFium gives for a hyphen that ends a line. No line break follows it."""
WORD = re.compile(rf"[^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
LIGATURE = re.compile("[\ufb00-\ufb06]")
NO_LETTER = re.compile("[\0-\x1f\ue000-\uf8ff\ufffd]")
STREAM = re.compile(rb"(?<!end)stream\r?\n")
NEVER_UNPACKED = re.compile(rb"/(Image|EmbeddedFile)\b")
THICKEST_RULE = 3
"""In points. A thicker shape is a background, unless only its outline is drawn."""
SCAN_AREA, SCAN_WORDS = 0.5, 10
"""A page is a scan if pictures cover this share of it, and it has fewer words than this, as in a stamp."""


def read(source: Source) -> Iterator[Document]:
    return files.read(source, document_of)


def document_of(data: bytes, place: str, source: Source) -> Document:
    pdfium = require("pypdfium2", "documents")
    _check_streams(data, place)
    pages: list[list[Piece]] = []
    scanned, garbled, length = [], [], 0
    try:
        with ONE_AT_A_TIME, closing(pdfium.PdfDocument(data)) as file:
            for number in range(1, len(file) + 1):
                with closing(_with_filled_forms(file, number - 1)) as page:
                    words = _words(page)
                    if len(words) < SCAN_WORDS and _is_picture(page):
                        scanned.append(number)
                    pages.append(pdf_lines.lines_of(words, _rules(page)))
                characters = "".join(word.text for word in words)
                if len(NO_LETTER.findall(characters)) > len(characters) / 2:
                    garbled.append(number)
                length += len(characters)
                if length > LONGEST_TEXT:
                    raise too_long(place)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise LexspanError(f"{place}: the PDF is encrypted. Save a copy without a password.") from error
        raise LexspanError(f"{place}: the PDF is damaged, or is no PDF. Get a new copy of it.") from error
    for numbers, cause in (
        (scanned, "scanned, or otherwise a picture without text"),
        (garbled, "in a font that does not say which letters it draws"),
    ):
        if numbers:
            which = ", ".join(map(str, numbers[:10])) + ", …" * (len(numbers) > 10)
            problem = f"{place}: {len(numbers)} of {len(pages)} pages ({which}) cannot be read: {cause}."
            if not length or len(numbers) == len(pages):
                raise LexspanError(f"{problem} Run OCR on the file.")
            source.report(f"{problem} The rest is read. Run OCR on the file.")
    if not length:
        raise LexspanError(
            f"{place}: the PDF holds no text. If its letters are drawn as shapes, run OCR on it."
        )
    text, starts = pdf_lines.joined(pages)
    return Document(text, pages=tuple(starts))


def _check_streams(data: bytes, place: str) -> None:
    """PDFium unpacks a page's content whole, with no limit of its own."""
    starts = [found.end() for found in STREAM.finditer(data)]
    for before, start, end in zip([0, *starts], starts, [*starts[1:], len(data)], strict=False):
        if not NEVER_UNPACKED.search(data[before:start].rpartition(b"obj")[2]):
            with suppress(zlib.error):
                unpacked = zlib.decompressobj().decompress(data[start:end], files.MOST_MARKUP + 1)
                files.check_markup(len(unpacked), place)


def _with_filled_forms(file: Any, index: int) -> Any:
    """A page whose content includes what was typed into its form fields."""
    from pypdfium2 import raw

    page = file[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return file[index]


def _words(page: Any) -> list[Word]:
    from pypdfium2 import raw

    with closing(page.get_textpage()) as letters:
        handle = letters.raw
        codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(letters.count_chars()))
        text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        words = []
        for found in WORD.finditer(text):
            first, last = (
                Box(*letters.get_charbox(at, loose=True)) for at in (found.start(), found.end() - 1)
            )
            box = _upright(first.union(last), raw.FPDFText_GetCharAngle(handle, found.start()))
            words.append(Word(_spelled(found[0]), box._replace(top=max(box.top, box.bottom + 1))))
    return words


def _upright(box: Box, angle: float) -> Box:
    """A word's box on a page that is turned so that the word reads from left to right."""
    for _ in range(round(angle / (math.pi / 2)) % 4):  # the angle is clockwise
        box = Box(-box.top, box.left, -box.bottom, box.right)
    return box


def _spelled(word: str) -> str:
    if not word.isascii():
        word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji comes in halves
        word = LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)
    return word.replace(LINE_END_HYPHEN, "-").replace("\0", "\ufffd")


def _rules(page: Any) -> Rules:
    from ctypes import c_int

    from pypdfium2 import raw

    rules = []
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        box, filled, outlined = Box(*shape.get_bounds()), c_int(), c_int()
        raw.FPDFPath_GetDrawMode(shape, filled, outlined)
        if min(box.width, box.height) <= THICKEST_RULE:
            rules.append(box)
        elif outlined.value:
            rules += [box._replace(right=box.left), box._replace(left=box.right)]
            rules += [box._replace(top=box.bottom), box._replace(bottom=box.top)]
    return Rules(rules)


def _is_picture(page: Any) -> bool:
    from pypdfium2 import raw

    boxes = [Box(*picture.get_bounds()) for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    return sum(box.width * box.height for box in boxes) >= SCAN_AREA * math.prod(page.get_size())
