"""EPUB books, chapter by chapter. LibreOffice cannot read them itself."""

import posixpath
from urllib.parse import unquote

from pdf_assets.core.decoding import decode
from pdf_assets.core.errors import DocumentError
from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.markup import parse, safe_body
from pdf_assets.engines.convert.properties import describe_from_xml, xml
from pdf_assets.engines.convert.typeset import set_html

EXTENSIONS: dict[str, str] = {}


def recognise(sample: Sample) -> str | None:
    return "application/epub+zip" if sample.part("mimetype").strip() == b"application/epub+zip" else None


def convert(task: Task) -> None:
    sample = task.sample
    package_path = xml(sample.part("META-INF/container.xml")).find(".//{*}rootfile").get("full-path")
    package = xml(sample.part(package_path))
    describe_from_xml(task, package, Title="title", Author="creator", CreationDate="date")
    files = {item.get("id"): unquote(item.get("href")) for item in package.iter("{*}item")}
    chapters = [
        posixpath.normpath(posixpath.join(posixpath.dirname(package_path), files[item.get("idref")]))
        for item in package.iter("{*}itemref")
    ]
    if any(chapter.encode() in sample.part("META-INF/encryption.xml") for chapter in chapters):
        raise DocumentError("Its chapters are encrypted by DRM.", "locked")
    set_html(task, (safe_body(parse(decode(sample.part(chapter)) or "")) for chapter in chapters))
