"""A document's table, and the spreadsheets that are made of it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from pdf_assets.core.cell_values import Numbers, as_text
from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.layout.model import Cell

_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Table:
    """A table, whole even if it goes on over pages. A header that later pages repeat is in it once.

    `cells` count rows and columns from 0.
    """

    def __init__(self, number: int, parts: Sequence[tuple[int, Sequence[Cell]]]) -> None:
        self.number, self.first_page, self.last_page = number, parts[0][0], parts[-1][0]
        self.cells = list(parts[0][1])
        header, dropped = [cell.text for cell in self.cells if cell.is_header], 0
        for _, cells in parts[1:]:
            if header and [cell.text for cell in cells if cell.is_header] == header:
                dropped += len({cell.row for cell in cells if cell.is_header})
                cells = [cell for cell in cells if not cell.is_header]
            self.cells += [cell._replace(row=cell.row - dropped) for cell in cells] if dropped else cells

    def __repr__(self) -> str:
        return f"Table({self.number}, pages {self.first_page} to {self.last_page}, {len(self.cells)} cells)"

    def rows(self) -> list[list[str]]:
        """Give the text, in rows of one length. A cell that spans several has its text in the first."""
        width = max(cell.column + cell.column_span for cell in self.cells)
        rows = [[""] * width for _ in range(1 + max(cell.row for cell in self.cells))]
        for cell in self.cells:
            rows[cell.row][cell.column] = cell.text
        return rows

    def values(self) -> Iterator[list[str | Decimal]]:
        """Yield the same rows, with a number for each cell below the header that can only be one."""
        numbers = Numbers(cell.text for cell in self.cells if not cell.is_header)
        headers = {cell.row for cell in self.cells if cell.is_header}
        for index, row in enumerate(self.rows()):
            read = [None if index in headers else numbers.read(text) for text in row]
            yield [text if number is None else number for text, number in zip(row, read, strict=True)]

    def csv(self) -> str:
        """Give `values` as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
        output = io.StringIO()
        csv.writer(output).writerows(map(_csv_cell, row) for row in self.values())
        return output.getvalue()

    def xlsx(self) -> bytes:
        """Give `values` as a workbook. Raises `DocumentError` if the format cannot hold them."""
        return workbook([self])


def _csv_cell(value: str | Decimal) -> str:
    return f"{value:f}" if isinstance(value, Decimal) else as_text(value) if value.strip("-") else value


def workbook(tables: Iterable[Table]) -> bytes:
    """Make a sheet of each table."""
    import openpyxl  # Slow to load.
    from openpyxl.worksheet.cell_range import CellRange

    book, output = openpyxl.Workbook(write_only=True), io.BytesIO()
    for table in (tables := list(tables)):
        if any(
            c.row >= _XLSX_ROWS or c.column >= _XLSX_COLUMNS or len(c.text) > _XLSX_CHARACTERS
            for c in table.cells
        ):
            raise DocumentError(f"Its table {table.number} is more than XLSX can hold. Export it as CSV.")
    for table in tables:
        sheet = book.create_sheet(f"Table {table.number}, page {table.first_page}"[:31])
        for row in table.values():
            sheet.append([_xlsx_cell(sheet, value) for value in row])
        for top, left, _, rows, columns, _ in table.cells:
            if rows * columns > 1:
                sheet.merged_cells.ranges.add(CellRange(None, left + 1, top + 1, left + columns, top + rows))
    book.save(output)
    return output.getvalue()


def _xlsx_cell(sheet: Any, value: str | Decimal) -> object:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, Decimal):
        cell = WriteOnlyCell(sheet, float(value))
        if decimals := f"{value:f}".partition(".")[2]:
            cell.number_format = "0." + "0" * len(decimals)
        return cell
    cell = WriteOnlyCell(sheet, _NOT_XML.sub(" ", value))
    cell.data_type = "s"  # Whatever it starts with.
    return cell if value else None
