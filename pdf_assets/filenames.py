"""Which names are no one's files, and how to show any name."""

import os
import re
from pathlib import Path

# What file managers, archivers, editors, version control and our own uploads leave beside people's files.
_LITTER = re.compile(
    r"\.DS_Store|\._.*|__MACOSX|\.Spotlight-V100|\.Trashes|\.fseventsd|\.localized|Icon\r"
    r"|Thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information"
    r"|~\$.*|\.~lock\..*#|\.git|\.gitkeep|\.pdf-assets-uploads|.*\.pdf-assets-note",
    re.IGNORECASE,
)


def is_litter(name: str) -> bool:
    return _LITTER.fullmatch(name) is not None


def printable(path: str | Path) -> str:
    """A name's bytes need not be UTF-8; those that are not become escapes such as `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")
