"""The record, beside a file of suggestions, of the names that it had. It tells which rows were deleted."""

from pathlib import Path
from typing import NamedTuple

import orjson

from lexspan.errors import LexspanError
from lexspan.files import staged
from lexspan.terms.lists.marks import unmarked
from lexspan.terms.term import Term
from lexspan.text.names import name_key

SUFFIX = ".offered"
MOST_READ_AT_THE_END = 50
"""When more rows than this are gone from the end, the user has cut the file off, and not judged them."""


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
        kept = {name_key(unmarked(term.text)) for term in terms}
        is_kept = [name_key(name) in kept for name in offer.names]
        earlier = [name for name in offer.rejected if name_key(name) not in kept]
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise LexspanError(
            f"{record_path(path)}: is damaged. Delete it, and no row counts as rejected."
        ) from error
    if terms and offer.names and not any(is_kept):  # another list has taken the file's place
        return []
    last_kept = max((at for at, stays in enumerate(is_kept) if stays), default=-1)
    is_cut_off = len(is_kept) - last_kept - 1 > MOST_READ_AT_THE_END
    read = offer.names[: last_kept + 1] if is_cut_off else offer.names
    return earlier + [name for name, stays in zip(read, is_kept, strict=False) if not stays]
