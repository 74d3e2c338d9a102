"""The model folder. docs/model-folder.md describes its format."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from lexspan import __version__
from lexspan.collector import in_bulk
from lexspan.errors import LexspanError
from lexspan.files import StrPath, recover, staged
from lexspan.terms.term import Term

FORMAT = 2
MANIFEST = "lexspan.json"
CARD = "README.md"
SPARE_CARD = "README.lexspan.md"  # where the card goes if README.md is the user's
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass
class Model:
    """A model folder's contents."""

    manifest: dict[str, Any]
    files: dict[str, bytes]


def pack_terms(terms: list[Term], excluded: list[Term]) -> bytes:
    """The lists as columns, which load several times as fast as rows."""
    try:
        return orjson.dumps(_columns(terms) | {"excluded": _columns(excluded)})
    except TypeError:
        broken = next(term for term in terms + excluded if _HALF_CHARACTER.search("".join(map(str, term))))
        raise LexspanError(
            f"The term {broken.text!r} or its label holds half a character. Retype it."
        ) from None


@in_bulk()
def unpack_terms(data: bytes) -> tuple[list[Term], list[Term]]:
    columns = orjson.loads(data)
    excluded = columns["excluded"]
    if isinstance(excluded, list):  # format 1 has only their names
        excluded = {"text": excluded, "label": [""] * len(excluded)}
    return _terms(columns), _terms(excluded)


def _columns(terms: list[Term]) -> dict[str, list[Any]]:
    return {name: [term[at] for term in terms] for at, name in enumerate(Term._fields)}


def _terms(columns: dict[str, list[Any]]) -> list[Term]:
    """Format 1 lacks the last columns, which then take their defaults."""
    return list(map(Term, *(columns[name] for name in Term._fields if name in columns)))


def check_target(folder: StrPath) -> None:
    """Refuse a place that holds anything but a model, since saving replaces it."""
    recover(folder)
    path = Path(folder)
    blocking = next((place for place in (path, *path.parents) if place.exists()), path)
    if not blocking.is_dir():
        raise LexspanError(f"{blocking}: is a file, and a model is a folder. Choose another place.")
    if blocking != path or not any(path.iterdir()):
        return
    try:
        orjson.loads((path / MANIFEST).read_bytes())["files"].keys()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise LexspanError(
            f"{folder}: exists and is not a lexspan model. Choose a new or empty folder."
        ) from None


def save(model: Model, card: str, folder: StrPath) -> None:
    """Write a model whole. In an earlier model's folder, the user's files and an edited card stay."""
    check_target(folder)
    path = Path(folder)
    hashes = {name: _hash(data) for name, data in model.files.items()}
    manifest = model.manifest | {"format": FORMAT, "lexspan": __version__, "files": hashes}
    manifest["card"] = _hash(card.encode())
    manifest["checksum"] = _checksum(manifest)
    files = model.files | {MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2)}
    with staged(folder) as stage:
        if (path / MANIFEST).exists():
            replaced = _own_files(path)
            shutil.copytree(
                path, stage, symlinks=True, ignore=lambda at, _: replaced if Path(at) == path else ()
            )
        stage.mkdir(exist_ok=True)
        files[SPARE_CARD if (stage / CARD).exists() else CARD] = card.encode()
        for name, data in files.items():
            (stage / name).unlink(missing_ok=True)
            (stage / name).write_bytes(data)


def _own_files(path: Path) -> set[str]:
    """The files of a saved model that are not the user's. Format 1 cannot tell, so its card is the user's."""
    manifest = orjson.loads((path / MANIFEST).read_bytes())
    cards = [name for name in (CARD, SPARE_CARD) if (path / name).is_file()]
    unedited = [name for name in cards if _hash((path / name).read_bytes()) == manifest.get("card")]
    return {*manifest["files"], *unedited}


def read(folder: StrPath) -> Model:
    recover(folder)
    path = Path(folder)
    if not (path / MANIFEST).is_file():
        state = "is not a lexspan model" if path.exists() else "does not exist"
        raise LexspanError(
            f"{folder}: {state}. Pass a folder that `lexspan train` wrote; it holds {MANIFEST}."
        )
    name = MANIFEST
    try:
        manifest, files = orjson.loads((path / MANIFEST).read_bytes()), {}
        if manifest["format"] > FORMAT:
            raise LexspanError(
                f"{folder}: the model has format {manifest['format']}, which is newer than the format "
                f"{FORMAT} that lexspan {__version__} reads. Upgrade lexspan."
            )
        if manifest["checksum"] != _checksum(manifest):
            raise ValueError
        for name, expected in manifest["files"].items():
            files[name] = (path / Path(name).name).read_bytes()
            if _hash(files[name]) != expected:
                raise ValueError
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        state = "is missing" if isinstance(error, OSError) else "is not as it was saved"
        raise LexspanError(
            f"{folder}: the model is damaged: {name} {state}. Copy it again, or retrain."
        ) from None
    if manifest["format"] == 1:
        _migrate_format_1(manifest)
    return Model(manifest, files)


def _migrate_format_1(manifest: dict[str, Any]) -> None:
    manifest["language"] = "en"  # it inflected every list as English
    if manifest["network"]["body"] == "student":
        manifest["network"] |= {"body": "n-gram student", "dilations": [1, 2, 1]}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum(manifest: dict[str, Any]) -> str:
    return _hash(orjson.dumps({**manifest, "checksum": None}, option=orjson.OPT_SORT_KEYS))
