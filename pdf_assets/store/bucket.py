"""The store under a prefix of a bucket."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from pdf_assets.store.buckets import buckets_at
from pdf_assets.store.buckets.base import Address, Buckets
from pdf_assets.store.files import Files
from pdf_assets.store.scratch import Scratch

_RANGE_BYTES = 1 << 20
_ONE_REQUEST_BYTES = 16 << 20


class BucketFiles(Files):
    """A folder that is checked out has a mirror in scratch, so that no file is fetched twice."""

    def __init__(self, root: str, scratch: Scratch, endpoint_url: str | None) -> None:
        super().__init__(root, scratch)
        self._endpoint_url = endpoint_url
        self._mirrors = scratch.new_path()

    def listing(self, folder: str) -> dict[str, str]:
        address = self._address(f"{folder}/")
        entries = self._buckets.entries(address, is_shallow=True)
        return {entry.key.removeprefix(address.key): entry.version for entry in entries}

    def versions(self, folder: str, suffix: str) -> dict[str, str]:
        return {name: version for name, version in self.listing(folder).items() if name.endswith(suffix)}

    def folders_holding(self, name: str, start: str = "") -> Iterator[str]:
        root = self._address("")
        for prefix in [start] if start else "0123456789abcdef":  # Which passes over the cache, a file a page.
            for entry in self._buckets.entries(self._address(prefix)):
                parts = entry.key.removeprefix(root.key).split("/")
                if parts[4:] == [name]:
                    yield parts[3]

    def read(self, key: str, version: str = "") -> bytes:
        if version:
            return _remembered(self._buckets, self._address(key), version)
        return self._buckets.read(self._address(key))

    def open(self, key: str) -> IO[bytes]:
        with suppress(FileNotFoundError):
            return self._mirror(key).open("rb")
        return io.BufferedReader(_Ranges(self._buckets, self._address(key)), _RANGE_BYTES)

    def write(self, key: str, data: bytes) -> None:
        self._buckets.write(self._address(key), data)

    def put(self, key: str, draft: Path) -> None:
        if draft.stat().st_size <= _ONE_REQUEST_BYTES:
            self.write(key, draft.read_bytes())
        else:
            self._buckets.upload(self._address(key), draft, self._moved)
        with suppress(FileNotFoundError):
            draft.replace(self._mirror(key))

    def remove(self, key: str) -> None:
        self._mirror(key).unlink(missing_ok=True)
        self._buckets.remove(self._address(key))

    def remove_folder(self, folder: str) -> None:
        for name in self.listing(folder):
            self.remove(f"{folder}/{name}")

    def flush(self, folder: str) -> None:
        """Do nothing, since what a bucket has accepted is durable already."""

    @contextmanager
    def checkout(self, folder: str) -> Iterator[None]:
        mirror = self._mirror(f"{folder}/file").parent
        mirror.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(mirror)

    def local(self, key: str) -> Path:
        if not (path := self._mirror(key)).exists():
            with (
                self._buckets.download(self._address(key)) as (_, chunks),
                self.scratch.writing(path) as file,
            ):
                for chunk in chunks:
                    file.write(chunk)
                    self._moved()
        return path

    def _moved(self) -> None:
        if self.on_progress:
            self.on_progress()

    @property
    def _buckets(self) -> Buckets:
        return buckets_at(self.root, self._endpoint_url)

    def _address(self, key: str) -> Address:
        return Address.parse(self.location(key))

    def _mirror(self, key: str) -> Path:
        folder, _, name = key.rpartition("/")
        return Path(f"{self._mirrors}-{folder.replace('/', '-')}", name)


@lru_cache(maxsize=20_000)
def _remembered(buckets: Buckets, address: Address, version: str) -> bytes:
    """Fetch a record once, since a run reads each several times."""
    return buckets.read(address)


class _Ranges(io.RawIOBase):
    """An object read by ranges, so that one page does not cost the whole file."""

    def __init__(self, buckets: Buckets, address: Address) -> None:
        self._buckets, self._address, self._position = buckets, address, 0
        _, self._size, self._version = buckets.entry(address)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError("negative seek position")
        self._position = position
        return position

    def readall(self) -> bytes:
        return self._take(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, size: int) -> bytes:
        if (end := min(self._position + size, self._size)) <= self._position:
            return b""
        data = self._buckets.read_range(self._address, self._version, self._position, end)
        self._position += len(data)
        return data
