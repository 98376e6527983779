"""Workbooks. Printing one cuts cells at their column's edge, so its cells are read and set afresh."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.libreoffice import export
from pdf_assets.engines.convert.office import OOXML, OPEN_DOCUMENT, prepared
from pdf_assets.engines.convert.typeset import set_tables

EXTENSIONS = {"dbf": "application/dbf", "fods": "text/vnd.oasis.opendocument.spreadsheet-flat-xml"}
_PARTS = {
    "xl/workbook.xml": OOXML + "spreadsheetml.sheet",
    "xl/workbook.bin": "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
    "Workbook": "application/vnd.ms-excel",
    "Book": "application/vnd.ms-excel",
}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg"}
_MIN_PICTURE_BYTES = 20_000  # Smaller ones are logos and icons.
_MAX_REPEATS = 1000  # Of one row or cell: a formula that was filled down to the sheet's end.


def recognise(sample: Sample) -> str | None:
    if sample.part("mimetype").startswith(f"{OPEN_DOCUMENT}spreadsheet".encode()):
        return f"{OPEN_DOCUMENT}spreadsheet"
    if (
        "urn:schemas-microsoft-com:office:spreadsheet" in sample.text[:1000]
        and "<Workbook" in sample.text[:1000]
    ):
        return "application/vnd.ms-excel"
    return next((mime_type for part, mime_type in _PARTS.items() if part in sample.parts), None)


def convert(task: Task) -> None:
    # Flat OpenDocument has each cell as it is shown, with its comments, for hidden sheets too.
    set_tables(task, _sheets(task, export(task, prepared(task).path, "fods")))


def _sheets(task: Task, path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    rows: list[list[str]] = []
    tags = (f"{_TABLE}table-row", f"{_TABLE}shapes", f"{_TABLE}table", "{*}binary-data")
    for _, element in etree.iterparse(path, tag=tags, huge_tree=True, resolve_entities=False):
        task.tick()
        if element.tag.endswith("binary-data"):
            _keep_picture(task, base64.b64decode(element.text or ""))
        elif element.xpath("ancestor::*[local-name() = 'object']"):  # A chart's own table.
            continue
        elif element.tag == f"{_TABLE}table":
            yield from [(element.get(f"{_TABLE}name", ""), rows)] if rows else []
            rows = []
        elif cells := _cells(element):
            rows += [cells] * _repeats(element, "rows")
        element.clear()


def _cells(row: Any) -> list[str]:
    cells = []
    for cell in row:
        for space in cell.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
            space.text = " "
        text = " ".join("".join(paragraph.itertext()) for paragraph in cell.iter(f"{_TEXT}p"))
        cells += [text] * _repeats(cell, "columns")
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _repeats(element: Any, of: str) -> int:
    return min(int(element.get(f"{_TABLE}number-{of}-repeated", 1)), _MAX_REPEATS)


def _keep_picture(task: Task, data: bytes) -> None:
    for start, extension in _PICTURES.items():
        if data.startswith(start) and len(data) >= _MIN_PICTURE_BYTES:
            task.members.add_bytes(f"picture-{len(task.members) + 1}.{extension}", data)
