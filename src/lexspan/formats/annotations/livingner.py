"""LivingNER's layout: a table of mentions, and a folder of the texts that it names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError, Report
from lexspan.formats import text
from lexspan.formats.annotations import fitting, offsets
from lexspan.formats.source import Source, offset

COLUMNS = ("filename", "mark", "label", "off0", "off1", "span")
TEXT_FOLDERS = ("text", "text-files")
Rows = dict[str, list[dict[str, str]]]


def table_in(folder: Path) -> Path | None:
    """The table of mentions, if the folder has this layout."""
    if any((folder / name).is_dir() for name in TEXT_FOLDERS):
        return next(filter(Path.is_file, [folder / "entities.tsv", *folder.glob("subtask1*/*.tsv")]), None)
    return None


def read(source: Source) -> Iterator[Document]:
    rows = _rows(source)
    codes = _codes(source)
    files = _texts(source.path, rows)
    if not files and not source.annotations:
        raise LexspanError(f'{source}: holds mentions but no texts. Put them in a folder "text" beside it.')
    for name, path in files.items():
        document = text.document(replace(source, path=path, root=None))
        claims = []
        for row in rows.pop(name, []):
            mention = (row["off0"], row["off1"], row["label"])
            concept = row.get("code") or codes.get((name, *mention))
            claims.append(offsets.Claim(*mention, row.get("span"), row["place"], {"concept": concept}))
        offsets.annotate(document, offsets.recounted(document.text, claims, offsets.RESAVED), source)
        yield document
    for name, mentions in rows.items():
        if not files:
            yield _without_text(source, name, mentions)
        elif source.annotations:
            source.report(f"{mentions[0]['place']}: there is no text {name}.txt. Add it, or remove its rows.")


def _rows(source: Source) -> Rows:
    """Each file's rows. The task's scorer knows no quoting, so a quotation mark is an ordinary character."""
    lines = ((place, line.split("\t")) for place, line in source.lines() if line.strip())
    header = [cell.strip().lower() for cell in next(lines, ("", []))[1]]
    if missing := {"filename", "label", "off0", "off1"}.difference(header):
        raise LexspanError(
            f"{source}: the header lacks {', '.join(sorted(missing))}. Separate columns by tabs."
        )
    rows: Rows = {}
    for place, cells in lines:
        row = dict(
            zip(header, [cell.strip() for cell in cells] + [""] * len(header), strict=False), place=place
        )
        rows.setdefault(row["filename"].removesuffix(".txt"), []).append(row)
    return rows


def _codes(source: Source) -> dict[tuple[str, ...], str | None]:
    path = source.path.with_name(f"{source.path.stem}_norm.tsv")
    rows = _rows(replace(source, path=path)) if source.annotations and path.is_file() else {}
    return {
        (name, r["off0"], r["off1"], r["label"]): r.get("code") or None for name in rows for r in rows[name]
    }


def _texts(table: Path, rows: Rows) -> dict[str, Path]:
    """The files of the nearest text folder, unless the table is about other texts."""
    for folder in (parent / name for parent in table.absolute().parents[:2] for name in TEXT_FOLDERS):
        files = {path.stem: path for path in sorted(folder.glob("[!.]*.[tT][xX][tT]"), key=lambda p: p.name)}
        if files and (not rows or not files.keys().isdisjoint(rows)):
            return files
    return {}


def _without_text(source: Source, name: str, rows: list[dict[str, str]]) -> Document:
    """A submission's document, good only for scoring: its text is empty, and its mentions go unchecked."""
    document = source.document("", name, rows[0]["place"])
    for row in rows:
        start, end = offset(row["off0"]), offset(row["off1"])
        if start is None or end is None or start >= end or not row["label"]:
            source.report(f"{row['place']}: a mention needs a label, a start and a greater end. Correct it.")
        else:
            label, concept = source.label(row["label"]), row.get("code") or None
            document.entities.append(Entity(start, end, label, row.get("span", ""), concept=concept))
    return document


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    name = fitting.namer(report, "LivingNER", r"^\s|\s$")
    yield ("\t".join(COLUMNS) + "\n").encode()
    for document in documents:
        id = name(document)
        for mark, e in enumerate(document.entities, 1):
            cells = [id, f"T{mark}", e.label, e.start, e.end, document.text[e.start : e.end] or e.text]
            yield ("\t".join(map(fitting.cell, cells)) + "\n").encode()
