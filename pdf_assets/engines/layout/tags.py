"""Read the blocks that a page's structure tree states."""

import ctypes
import re
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2_raw as raw

from pdf_assets.engines.layout.model import Cell, Kind, Tag
from pdf_assets.engines.pdf.pdfium import Handle, PdfPage

_KINDS: dict[str, Kind] = {
    "P": "paragraph",
    "TOCI": "paragraph",
    "BibEntry": "paragraph",
    "LI": "list_item",
    "Caption": "caption",
    "Note": "footnote",
    "FENote": "footnote",
    "Figure": "figure",
}
_HEADING = re.compile(r"H([1-9]?)|Title")
_STANDS_ALONE = ("L", "LI", "Table", "Note", "FENote", "Figure", "Caption")  # Even inside another block.
_MAX_DEPTH, _MAX_SPAN = 60, 1000


class _Element(NamedTuple):
    name: str
    children: list["_Element | int"]
    spans: tuple[int, int]

    def content_ids(self) -> Iterator[int]:
        for child in self.children:
            yield from [child] if isinstance(child, int) else child.content_ids()

    def find(self, *names: str) -> Iterator["_Element"]:
        for child in self.children:
            if isinstance(child, _Element):
                yield from [child] if child.name in names else child.find(*names)


def read_tags(page: PdfPage) -> list[Tag]:
    """List the page's blocks in the tree's order. Empty if it has no tags."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page.handle)):
        return []
    try:
        count = raw.FPDF_StructTree_CountChildren(tree)
        roots = [raw.FPDF_StructTree_GetChildAtIndex(tree, index) for index in range(count)]
        buffer, tags = (ctypes.c_ushort * 64)(), list[Tag]()
        for root in filter(None, roots):
            _collect(_read(root, buffer, 0), None, 0, tags)
        return tags
    finally:
        raw.FPDF_StructTree_Close(tree)


def _read(handle: Handle, buffer: Handle, depth: int) -> _Element:
    size = raw.FPDF_StructElement_GetType(handle, buffer, ctypes.sizeof(buffer))
    name = bytes(buffer)[: size - 2].decode("utf-16-le", "replace") if 2 < size <= 128 else ""
    children: list[_Element | int] = []
    for index in range(raw.FPDF_StructElement_CountChildren(handle) if depth < _MAX_DEPTH else 0):
        if child := raw.FPDF_StructElement_GetChildAtIndex(handle, index):
            children.append(_read(child, buffer, depth + 1))
        elif (content_id := raw.FPDF_StructElement_GetChildMarkedContentID(handle, index)) >= 0:
            children.append(content_id)
    is_cell = name in ("TD", "TH")
    return _Element(
        name, children, (_span(handle, b"RowSpan"), _span(handle, b"ColSpan")) if is_cell else (1, 1)
    )


def _span(handle: Handle, name: bytes) -> int:
    number = ctypes.c_float()
    for index in range(raw.FPDF_StructElement_GetAttributeCount(handle)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(handle, index)
        value = attributes and raw.FPDF_StructElement_Attr_GetValue(attributes, name)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number):
            return int(min(max(1, number.value), _MAX_SPAN))
    return 1


def _collect(element: _Element, around: Tag | None, list_depth: int, tags: list[Tag]) -> None:
    if element.name == "Table":
        tags += (Tag("caption", None, list(part.content_ids())) for part in element.find("Caption"))
        cells = list(_cells(element))
        tags.append(Tag("table", None, [number for _, ids in cells for number in ids], cells))
        return
    list_depth += element.name == "L"
    heading = _HEADING.fullmatch(element.name)
    if heading and not (around and around.kind == "heading"):
        tags.append(around := Tag("heading", int(heading[1] or 1)))
    elif element.name in _KINDS and (not around or element.name in _STANDS_ALONE):
        tags.append(around := Tag(_KINDS[element.name], list_depth or 1 if element.name == "LI" else None))
    for child in element.children:
        if isinstance(child, _Element):
            _collect(child, around, list_depth, tags)
        elif around:
            around.content_ids.append(child)


def _cells(table: _Element) -> Iterator[tuple[Cell, list[int]]]:
    taken: dict[int, int] = {}  # For each column, the first row that no span from above reaches.
    for row, line in enumerate(table.find("TR")):
        column, cells = 0, list(line.find("TD", "TH"))
        is_header = all(cell.name == "TH" or not any(True for _ in cell.content_ids()) for cell in cells)
        for cell in cells:
            while taken.get(column, 0) > row:
                column += 1
            rows, columns = cell.spans
            yield Cell(row, column, "", rows, columns, is_header), list(cell.content_ids())
            taken |= dict.fromkeys(range(column, column := column + columns), row + rows)
