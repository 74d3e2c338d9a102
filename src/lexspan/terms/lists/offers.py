"""The record, beside a file of suggestions, of the names that it had. It tells which rows were deleted."""

from pathlib import Path
from typing import NamedTuple

import orjson

from lexspan.errors import LexspanError
from lexspan.files import staged
from lexspan.terms.term import Term
from lexspan.text.names import name_key

SUFFIX = ".offered"


class Offer(NamedTuple):
    names: list[str]
    rejected: list[str]
    """The names that the user deleted from the file's earlier versions."""


def record_path(path: Path) -> Path:
    """Without the list's extension, so that the list may be saved in another format."""
    return path.with_suffix(SUFFIX)


def record(path: Path, offer: Offer) -> None:
    with staged(record_path(path)) as new:
        Path(new).write_bytes(orjson.dumps(offer._asdict(), option=orjson.OPT_INDENT_2))


def deleted(path: Path, terms: list[Term]) -> list[str]:
    """The names that were offered in a file and are no longer among its terms."""
    if not record_path(path).is_file():
        return []
    try:
        offer = Offer(**orjson.loads(record_path(path).read_bytes()))
        kept = {name_key(term.text) for term in terms}
        gone = [name for name in offer.names if name_key(name) not in kept]
        earlier = [name for name in offer.rejected if name_key(name) not in kept]
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise LexspanError(
            f"{record_path(path)}: is damaged. Delete it, and no row counts as rejected."
        ) from error
    is_another_list = bool(terms and gone) and len(gone) == len(offer.names)
    return [] if is_another_list else earlier + gone
