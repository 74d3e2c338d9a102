"""From tagged documents to a table: which things, in how many documents."""

import os
from collections.abc import Iterable

from lexspan import formats
from lexspan.counting.tally import Tally
from lexspan.documents import Document, Entity, Record
from lexspan.errors import Report, refuse, remark
from lexspan.files import StrPath
from lexspan.text.lexicon import ENGLISH


def count(
    documents: Iterable[Document | list[Entity]] | StrPath,
    *,
    group: str | Iterable[str] = (),
    sum: str | Iterable[str] = (),
    leave_out: str | Iterable[str] = (),
    language: str = ENGLISH,
    decimal_mark: str | None = None,
    report: Report = refuse,
    say: Report = remark,
) -> list[Record]:
    """A row for each concept, or for each name that has none, ready for `pandas.DataFrame`.

    `documents` are tagged documents, the path of some, or the lists of entities that `pipe` gives. `group`
    and `sum` name their fields. Negated mentions are counted apart, and those with a flag in `leave_out` not
    at all. A value that cannot be summed goes to `report`.
    """
    tally = Tally(_listed(group), _listed(sum), _listed(leave_out), language, decimal_mark, report)
    if isinstance(documents, str | os.PathLike):
        documents = formats.read(documents, report=report, say=say)
    tally.add_all(each if isinstance(each, Document) else Document("", entities=each) for each in documents)
    for note in tally.notes():
        say(note)
    return [tally.record(row) for row in tally.rows()]


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
