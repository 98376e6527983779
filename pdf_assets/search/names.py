"""A list of names or queries."""

import re
from pathlib import Path
from typing import NamedTuple

from pdf_assets.errors import UsageError
from pdf_assets.search.syntax import Node, QueryError, any_of, parse, phrase
from pdf_assets.sheets import HEADER_WITHIN_ROWS, Row, read_rows

_SYNTAX = re.compile(r"""["“„«(\[{|]|&&|(?<!\w)!|\s(?:and|or|not)\s|^not\s""", re.IGNORECASE)
_HEADERS = {
    **dict.fromkeys(("query", "queries", "search"), True),
    **dict.fromkeys(("name", "names", "fullname", "person", "company", "entity", "term", "keyword"), None),
}
_NAME_IN_TWO = (["firstname", "lastname"], ["givenname", "surname"], ["first", "last"])


class Line(NamedTuple):
    number: int
    text: str
    is_query: bool | None  # As far as the header says.


def read_names(path: Path) -> list[Line]:
    """The column with a usual header; or the first and last names; or, without a header, each whole line."""
    rows = read_rows(path, lambda row: len(_columns(row)) and len(row.cells))
    header = next(filter(_columns, rows[:HEADER_WITHIN_ROWS]), None)
    columns = _columns(header) if header else [0]
    is_query = _HEADERS.get(_plain(header.cells[columns[0]].text), False) if header else None
    lines = []
    for row in rows[rows.index(header) + 1 :] if header else rows:
        if row.error:
            raise UsageError(f"{path}, row {row.number}: {row.error}")
        if text := " ".join(row.cells[index].text for index in columns if index < len(row.cells)).strip():
            lines.append(Line(row.number, text, is_query))
    if not lines:
        raise UsageError(f"{path} has no names or queries in it.")
    return lines


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def _columns(row: Row) -> list[int]:
    plain = [_plain(cell.text) for cell in row.cells]
    for wanted in (*([name] for name in _HEADERS), *_NAME_IN_TWO):
        if all(name in plain for name in wanted):
            return [plain.index(name) for name in wanted]
    return []


def name_or_query(text: str, is_query: bool | None) -> Node:
    """Unless the header says, it is a query if it has quotes, brackets or an operator but the comma."""
    if is_query or (is_query is None and _SYNTAX.search(text)):
        return parse(text)
    last, comma, first = text.partition(",")
    spellings = [text, f"{first} {last}"] if comma and "," not in first else [text]
    if not (found := [node for spelling in spellings if (node := phrase(spelling))]):
        raise QueryError("There is no letter or digit in it", text, 0)
    return any_of(found)
