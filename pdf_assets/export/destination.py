"""The folder of an export. A name from a document never leads out of it, or onto a file of the user's."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pdf_assets.core.errors import UsageError

_LIST = ".pdf-assets-export"  # The files that exports wrote here, which a later one may replace.
_STEM_BYTES = 200


class Destination:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _LIST).touch()
        self._ours = set((self.folder / _LIST).read_text("utf-8").split("\n"))

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        """Yield a path whose file becomes `name` if the block ends well.

        `name` may have folders. Everything below a folder that we made is ours.
        """
        path, top = self.folder / name, name.partition("/")[0]
        if top not in self._ours:
            if os.path.lexists(self.folder / top):
                raise UsageError(
                    f"{self.folder / top} is in the way, and no export wrote it. Choose another folder."
                )
            self._ours.add(top)
            with (self.folder / _LIST).open("a", encoding="utf-8") as file:
                file.write(f"{top}\n")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{_LIST}.{uuid.uuid4().hex}"
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def write(self, name: str, data: bytes) -> None:
        with self.staging(name) as draft:
            draft.write_bytes(data)

    def copy(self, name: str, source: IO[bytes]) -> None:
        with source, self.staging(name) as draft, draft.open("wb") as file:
            shutil.copyfileobj(source, file, 1 << 20)


def safe_stem(name: str) -> str:
    """Give a file's name without `.pdf`, and without what some file system would refuse or hide."""
    stem = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", re.sub(r"(?i)\.pdf$", "", name)).lstrip(". ")
    return stem.encode()[:_STEM_BYTES].decode(errors="ignore") or "document"
