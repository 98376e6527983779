"""The files that a PDF carries: attachments, a portfolio's documents, and those pinned to its pages."""

import io
from functools import partial
from pathlib import Path

import pikepdf

from pdf_assets.engines.convert.unpacking import Unpacker
from pdf_assets.engines.pdf.structure import attached_files


def unpack_attachments(path: Path, members: Unpacker) -> None:
    with pikepdf.open(path) as pdf:
        files = {file.objgen if file.is_indirect else id(file): file for file in attached_files(pdf)}
        members.expect(len(files), 0)
        for file in files.values():
            members.add(str(file.get("/UF") or file.get("/F") or ""), partial(_content, file.EF))


def _content(streams: pikepdf.Object) -> io.BytesIO:
    return io.BytesIO(streams["/UF" if "/UF" in streams else "/F"].read_bytes())
