"""How a document's lines, paragraphs and table cells are written as plain text."""

from enum import IntEnum


class Gap(IntEnum):
    """What parts two pieces of text. Where several gaps meet, the greatest stands for all."""

    NONE = 0
    SPACE = 1
    TAB = 2
    LINE = 3
    PARAGRAPH = 4
    CELL = 5
    ROW = 6


SPELLINGS = {
    Gap.NONE: "",
    Gap.SPACE: " ",
    Gap.TAB: "\t",
    Gap.LINE: "\n",
    Gap.PARAGRAPH: "\n\n",
    Gap.CELL: " | ",  # a name runs on across white space, and must not run into the next cell
    Gap.ROW: "\n\n",
}
SOFT_HYPHEN = "\xad"


class Layout:
    """Collects pieces of text, and the gaps between them."""

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._gap = Gap.NONE

    def part(self, gap: Gap) -> None:
        """Ask for a gap before the next text. Two line breaks make a paragraph."""
        self._gap = Gap.PARAGRAPH if gap == self._gap == Gap.LINE else max(gap, self._gap)

    def add(self, text: str) -> int:
        """Append text, and give its offset. White space at its edges becomes a gap."""
        if text[:1].isspace():
            self.part(Gap.SPACE)
        if not (inner := text.replace(SOFT_HYPHEN, "").strip()):
            return self.length
        gap = SPELLINGS[self._gap] if self._pieces else ""
        self._pieces += (gap, inner)
        self.length += len(gap) + len(inner)
        self._gap = Gap.SPACE if text[-1].isspace() else Gap.NONE
        return self.length - len(inner)

    def text(self) -> str:
        return "".join(self._pieces)
