"""Put together the text of a tree of paragraphs and tables."""

import re

_ENDS_IN_WORD = re.compile(r"[^\W\d_]{3}\Z")


class TextBuilder:
    """Collects text with a line for each paragraph or row, and a tab between cells."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._open_cells = 0
        self._pending = ""  # White space, which is written only once more text follows.
        self._is_row_begun = False
        self.size = 0

    def __str__(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str | None) -> None:
        """Add text, in which any run of white space is one space."""
        if not text:
            return
        if text[0].isspace():
            self.space()
        if words := text.split():
            self.add_verbatim(" ".join(words))
            self._pending = " " if text[-1].isspace() else ""

    def add_verbatim(self, text: str) -> None:
        text = (self._pending if self.size else self._pending.lstrip("\n ")) + text
        self._pieces.append(text)
        self.size, self._pending = self.size + len(text), ""

    def space(self) -> None:
        self._pending = self._pending or " "

    def raise_mark(self) -> None:
        """Start a superscript. After a word it is a footnote's mark, which must not become part of it."""
        if _ENDS_IN_WORD.search("".join(self._pieces[-3:])):
            self.space()

    def end_line(self) -> None:
        if self._open_cells:
            self.space()
        else:
            self._pending, self._is_row_begun = "\n", False

    def open_cell(self) -> None:
        if self._open_cells:
            self.space()
        elif self._is_row_begun:
            self._pending = self._pending.rstrip(" ") + "\t"
        self._open_cells, self._is_row_begun = self._open_cells + 1, True

    def close_cell(self) -> None:
        self._open_cells -= 1
