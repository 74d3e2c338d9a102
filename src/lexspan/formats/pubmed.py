"""PubMed's XML. An article's text is its title and its abstract's sections, with a space between them."""

from collections.abc import Iterator

from lexspan.documents import Document
from lexspan.formats import xml_stream
from lexspan.formats.source import Source


def read(source: Source) -> Iterator[Document]:
    for article in xml_stream.children(source):
        if article.tag not in ("PubmedArticle", "PubmedBookArticle"):
            continue
        titles = article.findall(".//ArticleTitle") or article.findall(".//BookTitle")
        parts = (
            "".join(part.itertext()).split() for part in titles + article.findall(".//Abstract/AbstractText")
        )
        pmid = (article.findtext("*/PMID") or "").strip()
        yield source.document(
            " ".join(word for part in parts for word in part), pmid, f"{source}, PMID {pmid}"
        )
