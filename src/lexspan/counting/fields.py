"""The fields of a document that a count is grouped by or sums, which in a CSV file are all text."""

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats.tables.cells import as_text

NO_VALUE = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})
AMOUNT = re.compile(
    r"(?P<before>[^\d.,]{0,8}?)(?P<digits>[.,]?\d[\d.,'’ ]{0,40}?)"
    r"(?P<power>[eE][-+]?\d\d?)?(?P<after>[^\d.,]{0,8})"
)
UNSIGNED = re.compile(r"[-−+() ]")
CURRENCY_CODE = re.compile(r"[A-Z]{3}")
SPELLINGS = {
    mark: re.compile(rf"(\d*|[1-9]\d?\d?([{other}'’ ]\d\d\d?)*[{other}'’ ]\d\d\d)([{mark}]\d+)?")
    for mark, other in (".,", ",.")
}
"""A number, by its decimal mark. Groups of two digits are Indian: 12,34,567."""
MOST_REPORTS = 10


class Field:
    """A field, as the user names it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_found = False

    def value(self, document: Document) -> Any:
        """Its value in a document, or None. It may be the id, or lie within another, as in "meta.site"."""
        record: Any = (
            document.fields if self.name in document.fields else {"id": document.id, **document.fields}
        )
        for step in [self.name] if _key(record, self.name) else self.name.split("."):
            if not isinstance(record, dict) or not (key := _key(record, step)):
                return None
            record = record[key]
        self.is_found = True
        return record


def _key(record: dict[str, Any], name: str) -> str | None:
    """A writer puts "input_" before a field whose name it needs itself."""
    if name in record:
        return name
    wanted = name.strip().casefold()
    return next((key for key in record if str(key).casefold() in (wanted, f"input_{wanted}")), None)


class Amount(NamedTuple):
    """A number that may be read in two ways, as 1,234 can. Which holds is known when its column has ended."""

    with_point: Decimal = Decimal()
    with_comma: Decimal = Decimal()

    def plus(self, other: "Amount") -> "Amount":
        return Amount(self.with_point + other.with_point, self.with_comma + other.with_comma)


class SummedField(Field):
    """Reads numbers as people type them, and learns their decimal mark from those that leave no doubt."""

    def __init__(self, name: str, decimal_mark: str | None, report: Report) -> None:
        super().__init__(name)
        self._stated_mark, self._report = decimal_mark, report
        self._marks_seen: set[str] = set()
        self._ambiguous = self._currency = ""
        self._blank = self._unread = 0

    def amount(self, document: Document) -> Amount:
        value = self.value(document)
        text = " ".join(as_text(value).split())
        if text.casefold() in NO_VALUE:
            self._blank += 1
            return Amount()
        try:
            return _exact(value) or self._parsed(text)
        except ValueError as problem:
            self._unread += 1
            if self._unread <= MOST_REPORTS:
                place = document.place or f"document {document.id}"
                self._report(
                    f"{place}: {self.name} is {text!r:.60}, {problem}, so it adds nothing. Correct it."
                )
            return Amount()

    def _parsed(self, text: str) -> Amount:
        if not (found := AMOUNT.fullmatch(text)):
            raise ValueError("which is no number")
        around, digits = found["before"] + found["after"], found["digits"].rstrip()
        readings = {
            mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + (found["power"] or ""))
            for mark, spelling in SPELLINGS.items()
            if spelling.fullmatch(digits)
        }
        if not readings:
            raise ValueError("which is no number")
        self._check_currency(UNSIGNED.sub("", around))
        if len(readings) == 1:
            self._marks_seen.update(readings)
        elif readings["."] != readings[","]:
            self._ambiguous = self._ambiguous or text
        sign = -1 if any(mark in around for mark in "-−(") else 1  # accounts write (12.50)
        either = readings.get(".") or readings.get(",", Decimal())
        return Amount(sign * readings.get(".", either), sign * readings.get(",", either))

    def _check_currency(self, unit: str) -> None:
        if not unit:
            return
        if not (CURRENCY_CODE.fullmatch(unit) or unicodedata.category(unit[-1]) == "Sc"):
            raise ValueError("which is no number")
        self._currency = self._currency or unit
        if unit != self._currency:
            raise ValueError(f"while earlier ones are in {self._currency}")

    def total(self, amount: Amount) -> int | float:
        mark = self._stated_mark or ("," if self._marks_seen == {","} else ".")
        exact = amount.with_comma if mark == "," else amount.with_point
        return int(exact) if exact == exact.to_integral_value() else float(exact)

    def notes(self) -> list[str]:
        notes = []
        if self._ambiguous and not self._stated_mark and len(self._marks_seen) != 1:
            notes.append(
                f'{self.name}: "{self._ambiguous}" can be read in two ways. Its decimal mark is taken to be '
                'the point. If it is the comma, pass --decimal-mark ",".'
            )
        if self._blank:
            notes.append(f"Documents with no {self.name}, which add nothing to its sums: {self._blank:,}.")
        if self._unread:
            notes.append(f"Documents whose {self.name} cannot be summed: {self._unread:,}.")
        return notes


def _exact(value: Any) -> Amount | None:
    """A stored number, as the decimal that it stands for, so that 0.1 and 0.2 make 0.3."""
    if isinstance(value, Integral):
        number = Decimal(int(value))
    elif isinstance(value, Real | Decimal) and math.isfinite(value):
        number = Decimal(str(value))
    else:
        return None
    return Amount(number, number)
