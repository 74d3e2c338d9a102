"""E-mail. A message is a document of its subject and its body, and each attachment with text is another."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.errors import MessageError
from pathlib import PurePosixPath
from typing import Any

from lexspan.documents import Document, Record
from lexspan.errors import LexspanError
from lexspan.formats import text
from lexspan.formats.extract import files, html, pdf, word
from lexspan.formats.source import Source

HEADERS = ("from", "to", "cc", "date", "subject")
"""These pass through as fields."""
BODY_TYPES = ("text/plain", "text/html")
ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
EXTRACTORS: dict[str, files.Extractor] = {
    ".pdf": pdf.document_of,
    "application/pdf": pdf.document_of,
    ".docx": word.document_of,
    ".doc": word.document_of,
}
"""By an attachment's extension, or else its type: programs often call any file application/octet-stream."""
FLOWED_BREAK = re.compile(r"(?<=\S)(?<!\n--) \n(?:>+ ?)?(?=\S)")
"""With format=flowed, a line that ends in a space goes on in the next."""


def read(source: Source) -> Iterator[Document]:
    return documents(source.whole(), name_of(source), str(source), source)


def name_of(source: Source) -> str:
    """The id of a file's message, which those of its attachments start with."""
    return text.id_of(source) or "message"


def documents(data: bytes, id: str, place: str, source: Source) -> Iterator[Document]:
    try:
        message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
        if not message.keys():
            raise LexspanError(f"{place}: has no headers, so it is damaged or is no e-mail. Save it again.")
        yield from _documents(message, id, place, source)
    except (MessageError, RecursionError, LookupError, ValueError, AttributeError) as error:
        raise LexspanError(f"{place}: the message is damaged ({error!r:.80}). Save it again.") from error


def _documents(message: Any, id: str, place: str, source: Source) -> Iterator[Document]:
    parts = list(_parts(message))
    body = [_text(part, place, source) for part in parts if _is_body(part)]
    if message.get_content_type() in ENCRYPTED_TYPES or "".join(body).startswith("-----BEGIN PGP MESSAGE"):
        raise LexspanError(f"{place}: the message is encrypted. Save it decrypted, from your mail program.")
    if message.get_content_maintype() == "multipart" and message.defects:
        source.report(
            f"{place}: the message is damaged or cut short, so parts may be missing. Save it again."
        )
    fields = _fields(message)
    whole = "\n\n".join(filter(None, [fields.get("subject"), *body]))
    document = files.named(Document(whole, fields=fields), id, place, source)
    yield document
    for number, part in enumerate((part for part in parts if not _is_body(part)), 1):
        name = part.get_filename() or f"attachment {number}"
        try:
            yield from _attached(part, name, document, source)
        except LexspanError as error:
            source.report(str(error))


def _parts(part: Any) -> Iterator[Any]:
    """The parts that a mail program shows or offers. Of a text's alternative forms, one is enough."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = part.get_payload()
    if part.get_content_subtype() == "alternative":
        # The last is the richest. A plain form has its tables run together, or only says to see the other.
        forms = [form for form in inner if _is_body(form) or form.is_multipart()]
        inner = forms[-1:] + [form for form in inner if form not in forms]
    elif part.get_content_subtype() == "related":  # the rest are the first one's pictures and styles
        inner = inner[:1] + [each for each in inner[1:] if each.get_filename()]
    elif part.get_content_subtype() == "signed":
        inner = inner[:1]
    for each in inner:
        yield from _parts(each)


def _is_body(part: Any) -> bool:
    return part.get_content_type() in BODY_TYPES and not part.is_attachment()


def _text(part: Any, place: str, source: Source) -> str:
    data, charset = part.get_payload(decode=True), part.get_content_charset()
    if part.get_content_type() == "text/html":
        return html.shown(files.decoded(data, charset or html.charset(data), place, source), place)
    plain = files.decoded(data, charset, place, source).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        plain = FLOWED_BREAK.sub("" if str(part.get_param("delsp")).lower() == "yes" else " ", plain)
    return plain.strip()


def _fields(message: Any) -> Record:
    fields = {name: str(message[name]).strip() for name in HEADERS if name in message}
    if sent := getattr(message["date"], "datetime", None):
        fields["date"] = sent.isoformat()
    return fields


def _attached(part: Any, name: str, message: Document, source: Source) -> Iterator[Document]:
    id, place, kind = f"{message.id}/{name}", f"{message.place}, {name}", part.get_content_type()
    if kind == "message/rfc822":
        yield from _documents(part.get_payload(0), id, place, source)
        return
    if document_of := EXTRACTORS.get(PurePosixPath(name).suffix.lower()) or EXTRACTORS.get(kind):
        extracted = document_of(part.get_payload(decode=True), place, source)
    elif kind in BODY_TYPES:
        extracted = Document(_text(part, place, source))
    else:
        if part.is_attachment() or part.get_content_maintype() != "image":  # a logo is not worth a word
            source.say(f"{place}: passed over, as attachments of the type {kind} are not read.")
        return
    extracted.fields = dict(message.fields)
    yield files.named(extracted, id, place, source)
