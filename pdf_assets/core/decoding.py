"""Bytes as text."""

from collections.abc import Sequence

import chardet

WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Among all that chardet knows, a short text would often be taken for one that nobody uses.
_IN_USE = (
    *WESTERN,
    *("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "koi8-r"),
    *("cp932", "euc-jp", "iso-2022-jp", "gb18030", "big5", "cp949"),
)


def decode(data: bytes, encodings: Sequence[str] = _IN_USE) -> str | None:
    """Detect the encoding and decode, or return None if it is not text."""
    encoding = chardet.detect(data, max_bytes=max(1, len(data)), include_encodings=encodings)["encoding"]
    return encoding and data.decode(encoding, errors="replace")
