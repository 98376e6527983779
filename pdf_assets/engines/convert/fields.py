"""Freeze the fields of an office file at their saved values, since LibreOffice would fill them in afresh.

A Word field whose instruction is unknown shows its saved result, so the instruction is misspelt.
"""

import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

import olefile

from pdf_assets.engines.convert.base import Sample

_FIELDS = ("DATE", "TIME", "SAVEDATE", "PRINTDATE", "CREATEDATE", "FILENAME", "USERNAME")
_NAME = rb"(?i:%s)\b" % "|".join(_FIELDS).encode()
_WIDE_NAME = rb"(?i:%s)(?![A-Za-z])" % b"|".join(name.encode("utf-16-le") for name in _FIELDS)
_CLOCK = rb"[^<>\"]*\b(?:TODAY|NOW|RAND|RANDBETWEEN)\([^<>\"]*"
_IN_DOC = re.compile(rb"(\x13 *)(?=%s).|(\x13\0(?: \0)*)(?=%s)." % (_NAME, _WIDE_NAME), re.DOTALL)
_IN_RTF = re.compile(rb"(\\fldinst(?:[\s{}]|\\[a-z]+-?\d*)*?[\s{}])(?=%s)." % _NAME)
_IN_DOCX = re.compile(rb"((?:instrText[^<>]*>|instr=\")\s*)(?=%s)." % _NAME)
_IN_PPTX = re.compile(rb'<a:fld [^>]*type="datetime[^>]*(?<!/)>(.*?)</a:fld>', re.DOTALL)
_IN_XLSX = re.compile(rb"<f(?: [^<>]*)?>[^<>]*\b(?:TODAY|NOW|RAND|RANDBETWEEN)\([^<>]*</f>")
_IN_ODF = re.compile(rb'</?text:(?:date|time|file-name)(?: [^<>]*)?>| table:formula="%s"' % _CLOCK)


def _misspell(field: re.Match[bytes]) -> bytes:
    return field[0][:-1] + b"Z"


_EDITS: dict[str, Callable[[bytes], bytes]] = {
    r"word/[^/]+\.xml": lambda part: _IN_DOCX.sub(_misspell, part),
    r"ppt/(?:slide|notesSlide)\w*/[^/]+\.xml": lambda part: _IN_PPTX.sub(_as_run, part),
    r"xl/worksheets/[^/]+\.xml": lambda part: _IN_XLSX.sub(b"", part) if _has_clock(part) else part,
    r"content\.xml|styles\.xml": lambda part: _IN_ODF.sub(b"", part),
}


def freeze_fields(sample: Sample) -> None:
    """Change the file in place. It must be a copy."""
    if sample.head.startswith(b"PK"):
        _freeze_package(sample.path)
    elif "WordDocument" in sample.parts:
        with olefile.OleFileIO(sample.path, write_mode=True) as ole:
            if _IN_DOC.search(stream := ole.openstream("WordDocument").read()):
                ole.write_stream("WordDocument", _IN_DOC.sub(_misspell, stream))
    elif b"{\\rtf" in sample.head[:20]:
        sample.path.write_bytes(_IN_RTF.sub(_misspell, sample.path.read_bytes()))
    elif "<office:document" in sample.text[:1000]:
        sample.path.write_bytes(_IN_ODF.sub(b"", sample.path.read_bytes()))


def _as_run(field: re.Match[bytes]) -> bytes:
    return b"<a:r>%s</a:r>" % re.sub(rb"(?s)<a:pPr[^>]*/>|<a:pPr.*?</a:pPr>", b"", field[1])


def _has_clock(part: bytes) -> bool:
    return any(name in part for name in (b"TODAY(", b"NOW(", b"RAND"))


def _freeze_package(path: Path) -> None:
    draft = path.with_name("frozen")
    with zipfile.ZipFile(path) as source:
        changed = {}
        for name in source.namelist():
            for pattern, edit in _EDITS.items():
                if re.fullmatch(pattern, name) and (frozen := edit(part := source.read(name))) != part:
                    changed[name] = frozen
        if not changed:
            return
        with zipfile.ZipFile(draft, "w") as copy:
            for name in dict.fromkeys(source.namelist()):
                if name in changed:
                    copy.writestr(name, changed[name])
                else:
                    with source.open(name) as old, copy.open(name, "w") as new:
                        shutil.copyfileobj(old, new)
    draft.replace(path)
