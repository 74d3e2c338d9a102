"""HTML: the text that a browser shows. The page is parsed and no more, so nothing is fetched or run."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, require
from lexspan.formats.extract import files
from lexspan.formats.extract.layout import Gap, Layout
from lexspan.formats.source import Source

UNSEEN = frozenset({"head", "title", "script", "style", "template", "noscript", "iframe", "rt", "rp", "xml"})
HIDING_STYLE = re.compile(r"(?i)(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden)")
BLOCKS = (
    "address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option p pre section summary svg ul"
)
GAPS = dict.fromkeys(BLOCKS.split(), Gap.PARAGRAPH) | {
    "table": Gap.ROW,
    "tr": Gap.ROW,
    "td": Gap.CELL,
    "th": Gap.CELL,
    **dict.fromkeys(("button", "img", "input", "label", "text", "textarea"), Gap.SPACE),
}
"""What stands before and after each element. Any other is part of its line."""
SPACES = re.compile(r"[ \t\r\n\f]+")
CONTAINER = re.compile(r"(?i)<(/?)(?:div|span|font|section|blockquote|ul|ol)[\s>]")
DEEPEST = 20_000
"""Of elements within one another. The parser's time grows with the square of their depth."""
CHARSET = re.compile(rb"""(?i)<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w:.-]+)""")


def read(source: Source) -> Iterator[Document]:
    return files.read(source, document_of)


def document_of(data: bytes, place: str, source: Source) -> Document:
    text = shown(files.decoded(data, charset(data), place, source), place)
    if not text:
        raise LexspanError(f"{place}: the page has no text. If a script fills it, save it from a browser.")
    return Document(text)


def charset(data: bytes) -> str | None:
    """The encoding that a page declares."""
    return found[1].decode() if (found := CHARSET.search(data)) else None


def shown(markup: str, place: str) -> str:
    """The page's text, below its title unless the page repeats that."""
    files.check_markup(len(markup), place)
    depths = accumulate(-1 if tag[1] else 1 for tag in CONTAINER.finditer(markup))
    if max(depths, default=0) > DEEPEST:
        raise LexspanError(f"{place}: its elements nest over {DEEPEST:,} deep, past the limit. Close them.")
    page = require("selectolax.lexbor", "documents").LexborHTMLParser(markup)
    body = _text(page.body) if page.body else ""
    title = SPACES.sub(" ", found.text()).strip() if (found := page.css_first("head > title")) else ""
    return body if title in body.split("\n") else f"{title}\n\n{body}".strip()


def _text(body: Any) -> str:
    layout = Layout()
    # Elements nest deeply, so the walk keeps its own stack: of nodes, and of the gaps that close them.
    waiting: list[tuple[Any, bool]] = [(body, False)]
    while waiting:
        node, keeps_lines = waiting.pop()
        if isinstance(node, Gap):
            layout.part(node)
        elif node.is_text_node:
            for index, line in enumerate(
                node.text_content.split("\n") if keeps_lines else [node.text_content]
            ):
                layout.part(Gap.LINE if index else Gap.NONE)
                layout.add(SPACES.sub(" ", line))
        elif node.tag == "br":
            layout.part(Gap.LINE)
        elif node is body or (node.is_element_node and not _is_hidden(node)):
            gap = GAPS.get(node.tag, Gap.NONE)
            layout.part(gap)
            inside = [*node.iter(include_text=True), gap]
            waiting += [(each, keeps_lines or node.tag == "pre") for each in reversed(inside)]
    return layout.text()


def _is_hidden(element: Any) -> bool:
    attributes = element.attributes
    style = attributes.get("style") or ""
    return element.tag in UNSEEN or "hidden" in attributes or bool(HIDING_STYLE.search(style))
