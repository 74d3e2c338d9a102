"""The table of formats."""

import importlib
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
    "csv": Format("tables.documents", (".csv",), ("csv",)),
    "tsv": Format("tables.documents", (".tsv", ".tab"), ("tsv",)),
    "xlsx": Format("tables.documents", (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods"), ("xlsx",)),
    "parquet": Format("tables.documents", (".parquet",), ("parquet",)),
    "pubmed": Format("pubmed", writes=False),
    "huggingface": Format("annotations.huggingface", (".arrow",), writes=False),
    "highlight": Format("highlight", reads=False),
}
READABLE = [name for name, format in FORMATS.items() if format.reads]
WRITABLE = [name for name, format in FORMATS.items() if format.writes]


def find(name: str, among: list[str]) -> Format:
    if name not in among:
        raise LexspanError(f'"{name}" is not a format that fits here. Choose one of: {", ".join(among)}.')
    return FORMATS[name]


def suffix(path: Path) -> str:
    """The extension that tells the format: ".csv" for "Notes.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def by_suffix(path: Path) -> str | None:
    extension = suffix(path)
    return next((name for name, format in FORMATS.items() if extension in format.suffixes), None)
