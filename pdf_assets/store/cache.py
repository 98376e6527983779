"""Results that belong to no one document, kept under a digest of what they were made from."""

from pathlib import Path

from pdf_assets.store.scratch import Scratch


class Cache:
    """Any of it can be deleted at any time."""

    def __init__(self, folder: Path, scratch: Scratch) -> None:
        self.folder = folder
        self._scratch = scratch

    def get(self, key: str) -> bytes | None:
        try:
            return self._path(key).read_bytes() or None
        except FileNotFoundError:
            return None

    def put(self, key: str, value: bytes) -> None:
        self._path(key).parent.mkdir(parents=True, exist_ok=True)
        with self._scratch.writing(self._path(key)) as file:
            file.write(value)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key[2:4] / f"{key}.json"
