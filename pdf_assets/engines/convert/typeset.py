"""Set HTML, lines of text and rows of cells as pages, so that nothing is cut off."""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice, zip_longest
from pathlib import Path

import pikepdf

from pdf_assets.core.errors import DocumentError
from pdf_assets.core.settings import MEGABYTE
from pdf_assets.engines.convert.base import Task
from pdf_assets.engines.convert.libreoffice import export

_MIN_COLUMNS, _MAX_COLUMNS = 96, 200
_PADDED_UP_TO = 40
_COLUMN_PT, _MARGIN_PT = 5.45, 36  # Of the type below.
_LINES_AT_ONCE = 10_000  # LibreOffice's time grows faster than a document's length.
_LINES_A_PAGE = 70
_MAX_TEXT_BYTES = 256 * MEGABYTE
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_PAGE = """<html><head><meta charset="utf-8"><style>
@page {{ size: {width:.0f}pt 842pt; margin: {margin}pt }}
body, p, td {{ font-family: sans-serif; font-size: 10pt }}
pre {{ font-family: "Liberation Mono", monospace; font-size: 9pt }}
</style></head><body>{body}</body></html>"""


def read_whole(path: Path) -> bytes:
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise DocumentError(f"It is over {_MAX_TEXT_BYTES // MEGABYTE} MB of text. Split it.", "too_large")
    return path.read_bytes()


def set_html(task: Task, bodies: Iterable[str], columns: int = _MIN_COLUMNS) -> None:
    """Typeset HTML as the task's PDF. Each body starts a page. It must be safe already."""
    with pikepdf.new() as whole, ExitStack() as parts:
        for number, body in enumerate(bodies):
            page = _PAGE.format(width=columns * _COLUMN_PT + 2 * _MARGIN_PT, margin=_MARGIN_PT, body=body)
            (file := task.folder / f"{number}.html").write_text(_UNPRINTABLE.sub(" ", page), "utf-8")
            part = export(task, file, read_as="HTML (StarWriter)")
            whole.add_pages_from(parts.enter_context(pikepdf.open(io.BytesIO(part.read_bytes()))))
        whole.save(task.pdf, deterministic_id=True)


def set_lines(task: Task, lines: Sequence[str], columns: int = _MIN_COLUMNS) -> None:
    if (pages := len(lines) // _LINES_A_PAGE) > task.settings.max_pages:
        raise DocumentError(
            f"It would fill {pages:,} pages, and max_pages is {task.settings.max_pages:,}.", "too_large"
        )
    remaining = iter(lines or [""])
    chunks = iter(lambda: list(islice(remaining, _LINES_AT_ONCE)), [])
    set_html(task, (preformatted("\n".join(chunk)) for chunk in chunks), columns)


def preformatted(text: str) -> str:
    return f"<pre>{html.escape(text.expandtabs(4))}</pre>"


def set_tables(task: Task, tables: Iterable[tuple[str, Sequence[Sequence[str]]]]) -> None:
    """Typeset tables as the task's PDF.

    Each has a title and rows. The page is as wide as they need, up to a point.
    """
    lines = [line for title, rows in tables for line in (*[title, ""] * bool(title), *_table_lines(rows), "")]
    set_lines(task, lines, min(max(_MIN_COLUMNS, *map(len, lines), 0), _MAX_COLUMNS) + 1)


def _table_lines(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Lay the rows out as lines, in columns if they fit.

    A row that does not is continued, between two cells where possible.
    """
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _PADDED_UP_TO) for column in zip_longest(*rows, fillvalue="")]
    is_aligned = sum(width + 2 for width in widths if width) <= _MAX_COLUMNS
    for row in rows:
        if is_aligned:
            cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=False) if width]
        else:
            cells = list(filter(None, row))
        line, gap = "", "  " if is_aligned else " | "
        for cell in cells:
            if line.strip() and len(line + gap + cell.rstrip()) > _MAX_COLUMNS:
                yield line.rstrip()
                line = "  "
            line += gap * bool(line) + cell
        yield line.rstrip()
