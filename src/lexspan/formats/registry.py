"""The table of formats."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from lexspan.errors import LexspanError


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...] = ()
    """The extensions that mean this format."""
    options: tuple[str, ...] = ()
    """The last arguments of the module's writer."""
    folder: bool = False
    """Whether it is written as a folder."""
    reads: bool = True
    writes: bool = True

    def load(self) -> ModuleType:
        return importlib.import_module(f"lexspan.formats.{self.module}")


FORMATS = {
    "jsonl": Format("jsonl", (".jsonl", ".ndjson", ".jsonlines")),
    "json": Format("jsonl", (".json",), ("array",)),
    "text": Format("text", folder=True),
    "pubtator": Format("annotations.pubtator", (".pubtator",)),
    "livingner": Format("annotations.livingner"),
    "conll": Format(
        "annotations.conll", (".conll", ".iob", ".iob2", ".bio", ".conllu", ".conllup", ".conll03"), ("iob2",)
    ),
    "conll-iob1": Format("annotations.conll", (".iob1",), ("iob1",)),
    "conll-bioes": Format("annotations.conll", (".bioes", ".iobes"), ("bioes",)),
    "brat": Format("annotations.brat", (".ann",), folder=True),
    "bioc-xml": Format("annotations.bioc", (".xml", ".bioc"), ("xml",)),
    "bioc-json": Format("annotations.bioc", (), ("json",)),
    "label-studio": Format("annotations.label_studio"),
    "doccano": Format("annotations.doccano"),
    "prodigy": Format("annotations.prodigy"),
    "docbin": Format("annotations.docbin", (".spacy",)),
    "csv": Format("tables.document_reader", (".csv",)),
    "tsv": Format("tables.document_reader", (".tsv", ".tab")),
    "xlsx": Format("tables.document_reader", (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")),
    "parquet": Format("tables.document_reader", (".parquet",)),
    "pdf": Format("extract.pdf", (".pdf",), writes=False),
    "docx": Format("extract.word", (".docx", ".docm", ".dotx", ".doc"), writes=False),
    "html": Format("extract.html", (".html", ".htm", ".xhtml"), writes=False),
    "email": Format("extract.mail", (".eml", ".mht", ".mhtml"), writes=False),
    "mbox": Format("extract.mbox", (".mbox",), writes=False),
    "pubmed": Format("pubmed", writes=False),
    "huggingface": Format("annotations.huggingface", (".arrow",), writes=False),
    "highlight": Format("highlight", reads=False),
}
READABLE = [name for name, format in FORMATS.items() if format.reads]
WRITABLE = [name for name, format in FORMATS.items() if format.writes]
TABLES = ["csv", "tsv", "xlsx", "parquet"]
EXTRACTED = [name for name, format in FORMATS.items() if format.module.startswith("extract.")]
BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
NEVER_WRITTEN = (".ann", ".xls", ".xlsm", ".xlsb", ".ods", ".conllu", ".conllup")
"""Extensions that are read as a format which is written, but would not be what their name says."""


def find(name: str, among: Sequence[str]) -> Format:
    if name not in among:
        raise LexspanError(f'"{name}" is not a format that fits here. Choose one of: {", ".join(among)}.')
    return FORMATS[name]


def suffix(path: Path) -> str:
    """The extension that tells the format: ".csv" for "Notes.CSV.gz"."""
    stem, dot, extension = path.name.lower().removesuffix(".gz").rpartition(".")
    return dot + extension if stem and extension else ""


def by_suffix(path: Path) -> str | None:
    return BY_SUFFIX.get(suffix(path))


def can_write(path: Path) -> bool:
    """False for an extension that means a kind of file which lexspan only reads."""
    name = by_suffix(path)
    return name is None or (FORMATS[name].writes and suffix(path) not in NEVER_WRITTEN)
