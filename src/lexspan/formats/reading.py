"""From paths to documents: walking folders and recognising formats."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, refuse, remark
from lexspan.files import StrPath
from lexspan.formats import registry
from lexspan.formats.annotations import livingner
from lexspan.formats.source import Source

PROLOG = r"(?s)(<[?!][^<>]*>?[\s\]>]*)*+"
SIGNATURES = {
    "jsonl": r'(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "pubtator": r"[^|\s]+\|t\||([^|\n]+)\|t\|.*\n\1\|a\|",
    "conll": r"-DOCSTART-\s",
    "livingner": r"(?i)(?=.*\bfilename\b)(?=.*\boff0\b)(?=.*\boff1\b).*\t",
    "pubmed": PROLOG + r"<PubmedArticleSet\b",
    "bioc-xml": PROLOG + r"<collection\b",
    "parquet": r"PAR1[\0-\x1f]",
    "csv": r'(?i)(?=.*[\t,;])("?\w*"?[\t,;])*"?text"?([\t,;]"?\w*"?)*\n',
}
"""How a file of each format begins."""
TEXT_SUFFIX = re.compile(r"|\.(txt|text|md|\d+)")
LITTER = re.compile(
    r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|.*\.conf|dataset_dict\.json", re.IGNORECASE
)
TAGGED_LINE = re.compile(r"(\S+ +(\S+ +){0,3}|[^\t]*\t([^\t]*\t){0,3})(O|[BIESLUM](-\S+)?)\s*")
BINARY = re.compile(r"%PDF-|\{\\rtf|PK\x03\x04|.{0,1000}\0\0\0", re.DOTALL)


def read(
    paths: StrPath | Iterable[StrPath],
    *,
    annotations: bool = True,
    rename: Mapping[str, str] | None = None,
    format: str | None = None,
    report: Report = refuse,
    text_field: str | None = None,
    id_field: str | None = None,
    encoding: str | None = None,
    say: Report = remark,
) -> Iterator[Document]:
    """Read files, folders or standard input ("-"), lazily and in order.

    A bad record, annotation or file within a folder goes to `report`, and reading goes on. `rename` maps
    old labels to new ones. `text_field` and `id_field` name a table's columns or a JSON record's keys.
    """
    inputs = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in inputs:  # before any work is spent on the others
        if path != Path("-") and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long name)
            raise LexspanError(f"{path}: no such file or folder. Check the path.")
    if format:
        registry.find(format, registry.READABLE)
    wishes = Source(Path(), report, annotations, rename or {}, text_field, id_field, encoding, say)
    return (document for path in inputs for document in _read(replace(wishes, path=path), format))


def _read(source: Source, format: str | None) -> Iterator[Document]:
    if not source.path.is_dir():
        yield from registry.FORMATS[format or _recognise(source)].load().read(source)
    elif (source.path / "state.json").is_file() and (shards := sorted(source.path.glob("data-*.arrow"))):
        for shard in shards:  # a Hugging Face dataset, whose other files describe it
            yield from _read(replace(source, path=shard), "huggingface")
    elif table := livingner.table_in(source.path):
        yield from livingner.read(replace(source, path=table))
    else:
        yield from _read_folder(source, format)


def _read_folder(folder: Source, format: str | None) -> Iterator[Document]:
    paths = sorted((p for p in folder.path.iterdir() if not LITTER.fullmatch(p.name)), key=lambda p: p.name)
    if not paths and not folder.root:
        raise LexspanError(f"{folder}: the folder holds no documents. Check the path.")
    annotated = {path.stem for path in paths if path.suffix == ".ann"}
    for path in paths:
        if path.suffix.lower() == ".txt" and path.stem in annotated and format != "text":
            continue  # it is read with its annotations
        if (path.suffix == ".ann" and format == "text") or _loops(path):
            continue
        try:
            yield from _read(replace(folder, path=path, root=folder.root or folder.path), format)
        except LexspanError as error:
            folder.report(str(error))


def _loops(path: Path) -> bool:
    return path.is_symlink() and path.resolve() in [parent.resolve() for parent in path.absolute().parents]


def _recognise(source: Source) -> str:
    """Name a file's format. Content comes first, because most formats are also saved as .txt or .tsv."""
    named, head = registry.by_suffix(source.path), source.head.lstrip()
    if named == "brat" or (not named and source.path.with_name(f"{source.path.stem}.ann").is_file()):
        return "brat"
    if signed := next((name for name, signature in SIGNATURES.items() if re.match(signature, head)), None):
        return signed
    lines = [line for line in head.split("\n")[:-1][:200] if line.strip()]
    tagged = sum(bool(TAGGED_LINE.fullmatch(line)) for line in lines) > max(1, 0.8 * len(lines))
    if tagged and named in (None, "tsv") and re.search(r"\s[BISU]-\S|-DOCSTART-|(\sO\n.+){9}", head):
        return "conll"
    if named and named != "bioc-xml":
        return named
    titles = [cell.strip('" ').casefold() for cell in re.split("[\t,;|]", head.partition("\n")[0])]
    if source.text_field and source.text_field.casefold() in titles:  # a table in a pipe, or saved as .txt
        return "csv"
    extension = registry.suffix(source.path)
    if named or BINARY.match(head) or (source.root and not TEXT_SUFFIX.fullmatch(extension)):
        raise LexspanError(f"{source}: not a format that lexspan reads. Save it as .txt, or move it away.")
    return "text" if head or source.path != Path("-") else "jsonl"  # an empty pipe holds no document
