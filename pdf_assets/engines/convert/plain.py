"""Plain text, and tables that are written as text."""

import csv
import io
import re
import sys

from pdf_assets.core.decoding import decode
from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.typeset import read_whole, set_lines, set_tables

EXTENSIONS = {"csv": "text/csv", "tsv": "text/tab-separated-values"}


def recognise(sample: Sample) -> str | None:
    return None


def convert(task: Task) -> None:
    text = text_of(task)
    if task.mime_type == "text/plain":
        set_lines(task, re.split(r"\r\n|[\r\n\f]", text.rstrip()))
        return
    csv.field_size_limit(sys.maxsize)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=max("\t,;|", key=text[:4000].count))
    set_tables(task, [("", list(rows))])


def text_of(task: Task) -> str:
    if (text := decode(read_whole(task.sample.path))) is None:
        raise DocumentError("It begins as text, and goes on as something else.", "unsupported")
    return text
