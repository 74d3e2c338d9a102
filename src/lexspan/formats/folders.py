"""The files to read in a folder."""

import os
import re
import sys
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from lexspan.formats import output
from lexspan.formats.annotations import livingner
from lexspan.formats.source import Source

LITTER = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|.*\.conf|dataset_dict\.json", re.I)
"""Hidden files, backups, Office's lock files, and what operating systems and tools leave about."""


def walk(folder: Source) -> Iterator[os.DirEntry[str]]:
    """The files in a folder and its subfolders, in name order, none opened. A dataset counts as one."""
    return _walk(folder.path, folder, output.redirection(sys.stdout))


def _walk(path: Path, source: Source, redirected: os.stat_result | None) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(path) as listing:
            entries = [entry for entry in listing if not LITTER.fullmatch(entry.name)]
    except OSError as error:
        source.report(f"{path}: cannot be read ({error.strerror}). Check its permissions.")
        return
    entries.sort(key=attrgetter("name"))
    annotated = {entry.name.removesuffix(".ann") for entry in entries if entry.name.endswith(".ann")}
    for entry in entries:
        if entry.is_dir() and not is_dataset(Path(entry)):
            if not (entry.is_symlink() and _leads_back(Path(entry))):
                yield from _walk(Path(entry), source, redirected)
        elif annotated and _is_other_half(entry.name, annotated, source.format):
            continue
        elif not (redirected and _is_same(entry, redirected)):  # as after `lexspan tag notes > notes/out`
            yield entry


def _is_other_half(name: str, annotated: set[str], format: str | None) -> bool:
    """brat keeps a document in two files, and only one of them is named to its reader."""
    if format == "text":
        return name.endswith(".ann")
    return name.lower().endswith(".txt") and name[: -len(".txt")] in annotated


def _is_same(entry: os.DirEntry[str], file: os.stat_result) -> bool:
    return entry.inode() == file.st_ino and os.path.samestat(Path(entry).lstat(), file)


def _leads_back(link: Path) -> bool:
    return link.resolve() in [parent.resolve() for parent in link.absolute().parents]


def is_dataset(folder: Path) -> bool:
    """Whether a folder's files belong together, and are not read one by one."""
    return bool(dataset_files(folder))


def dataset_files(folder: Path) -> list[tuple[Path, str]]:
    """The files to read in a Hugging Face or LivingNER folder, each with its format."""
    try:
        if (folder / "state.json").is_file() and (shards := sorted(folder.glob("data-*.arrow"))):
            return [(shard, "huggingface") for shard in shards]
        return [(table, "livingner")] if (table := livingner.table_in(folder)) else []
    except OSError:  # the walk reports it
        return []
