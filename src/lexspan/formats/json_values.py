"""The values in a JSON file, one at a time, whether each has a line or they span many."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from lexspan.errors import LexspanError
from lexspan.formats import decoding

# The standard parser keeps big integers and lone surrogates, which orjson rounds and refuses.
DECODER = json.JSONDecoder(strict=False)
SPACE = re.compile(r"[\s\ufeff]*")
LONGEST_TOKEN = 12
"""An error this close to the end of what has been read may only mean that a value goes on."""

SPANNING = re.compile(
    r"""
    \[                          # an array
    | \{\s*\n                   # an indented object
    | \{.*[\[{,]\ *\n[ \t"\]]   # an object whose first line goes on in the next
    | \{.*\[\s*\n\{             # an object with an array of records, one a line
    """,
    re.VERBOSE,
)


BIOC_COLLECTION = r"""(?sx)
    \{ (?=
        (?: \s* "(?:source|date|key|version|bioctype|infons)" \s*:\s* (?: "[^"]*" | \{[^{}]*\} ) \s*, )*
        \s* "documents" \s*:\s* \[ \s* \{ .{0,4000}? "passages" \s*:
    )"""
"""An object that describes a collection, and then lists documents with passages."""
ARRAY_OF_RECORDS = r"\[(?=\s*[\[{])"


def spans_lines(head: str) -> bool:
    """Whether a file that begins like this is other than JSON Lines."""
    return bool(SPANNING.match(head.lstrip()))


def by_line(lines: Iterable[str], name: str, first_line: int = 1) -> Iterator[tuple[str, Any]]:
    """Each line's place and its value, which is a `ValueError` if the line has none."""
    for number, line in enumerate(lines, first_line):
        if not (line := line.removeprefix("\ufeff").strip()):  # each of several joined files may have a BOM
            continue
        try:
            value, end = DECODER.raw_decode(line)
            if end < len(line):
                raise ValueError("more than one value")
        except (ValueError, RecursionError) as error:
            value = ValueError(f"not valid JSON ({getattr(error, 'msg', error)}). Correct the line.")
        problem = decoding.bad_byte(line)
        yield f"{name}, line {number}", ValueError(problem) if problem else value


def spanning(pieces: Iterator[str], name: str) -> Iterator[tuple[str, Any]]:
    """Each value's place and the value. There may be several, as jq writes them.

    An array of records, or a BioC collection, gives them one by one, so it is never in memory whole.
    """
    window = _Window(pieces, name)
    while window.next_character():
        if window.take(ARRAY_OF_RECORDS):
            yield from _rest_of_array(window)
        elif window.take(BIOC_COLLECTION):
            yield from _rest_of_collection(window)
        else:
            yield name, window.value()


def _rest_of_array(window: "_Window") -> Iterator[tuple[str, Any]]:
    for number in count(1):
        yield f"{window.name}, record {number}", window.value()
        if not window.take(","):
            break
    window.expect(r"\]", "',' or ']'")


def _rest_of_collection(window: "_Window") -> Iterator[tuple[str, Any]]:
    """Its documents. The other keys describe the collection itself."""
    while True:
        key = window.value()
        window.expect(":", "':'")
        if key == "documents" and window.take(r"\["):
            yield from _rest_of_array(window)
        else:
            window.value()
        if not window.take(","):
            break
    window.expect(r"\}", "',' or '}'")


class _Window:
    """The part of a text that is being parsed."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self.pieces, self.name = pieces, name
        self.text, self.at, self.lines_before = "", 0, 0

    def next_character(self) -> str:
        """The next that is no white space, or "" at the end."""
        while True:
            self.at = SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._grow():
                return self.text[self.at : self.at + 1]

    def take(self, pattern: str) -> bool:
        """Step over the next character, if the pattern matches there."""
        found = bool(self.next_character() and re.compile(pattern).match(self.text, self.at))
        self.at += found
        return found

    def expect(self, pattern: str, described: str) -> None:
        if not self.take(pattern):
            raise self.invalid(f"Expecting {described}", self.at)

    def value(self) -> Any:
        """The next value, or a `ValueError` in its place if it holds a bad byte."""
        self.next_character()
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self.text) - LONGEST_TOKEN or "Unterminated" in error.msg
                if not (cut_short and self._grow()):
                    raise self.invalid(error.msg, error.pos) from error
            except (ValueError, RecursionError) as error:
                raise self.invalid(str(error), self.at) from error
            else:
                problem = decoding.bad_byte(self.text[self.at : end])
                self.at = end
                return ValueError(problem) if problem else value

    def _grow(self) -> bool:
        """Forget what is parsed, and at least double the rest. False at the end of the text."""
        waiting, more, size = len(self.text) - self.at, [], 0
        for piece in self.pieces:
            more.append(piece)
            size += len(piece)
            if size > waiting or waiting + size > decoding.LARGEST_RECORD:
                break
        if size:
            self.lines_before += self.text.count("\n", 0, self.at)
            self.text, self.at = "".join([self.text[self.at :], *more]), 0
            decoding.check_record(self.text, f"{self.name}, a JSON value")
        return bool(size)

    def invalid(self, cause: str, at: int) -> LexspanError:
        line = self.lines_before + self.text.count("\n", 0, at) + 1
        return LexspanError(
            f"{self.name}, line {line}: not valid JSON ({cause}). Correct it, or export it again."
        )
