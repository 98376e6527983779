"""In a bucket, a document's results and small files are one ZIP, which takes one request and one key."""

import io
import marshal
import zipfile
import zlib
from collections.abc import Mapping

from pdf_assets.store.layout import RESULT_SUFFIX, is_stage_file

BUNDLE = "results.zip"
_MAX_MEMBER_BYTES = 256 << 10

Members = Mapping[str, bytes]


def is_bundled(name: str, size_bytes: int = 0) -> bool:
    """Whether such a file belongs in the bundle. Those that people open by their address never do."""
    is_small = size_bytes <= _MAX_MEMBER_BYTES or name.endswith(RESULT_SUFFIX)
    return is_small and is_stage_file(name) and name != BUNDLE and not name.endswith((".pdf", ".frames"))


def pack(members: Members) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED, 1)
    return output.getvalue()


def unpack(data: bytes) -> Members:
    """Give the members. A corrupt bundle holds only an empty file of its own name, for `verify` to find."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {name: archive.read(name) for name in archive.namelist() if "/" not in name}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        return {BUNDLE: b""}


def abstract(members: Members) -> bytes:
    """Spell out the members' names, and the content of those that are records."""
    return marshal.dumps({name: data if name.endswith(".json") else b"" for name, data in members.items()}, 2)


def read_abstract(data: bytes) -> Members:
    return dict(marshal.loads(data))
