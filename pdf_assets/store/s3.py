"""The store under a prefix of an S3 bucket."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from pdf_assets.store.files import Files
from pdf_assets.store.s3_client import Client, S3Address, list_objects, s3_client, s3_errors
from pdf_assets.store.scratch import Scratch

_RANGE_BYTES = 1 << 20
_ONE_REQUEST_BYTES = 16 << 20


class S3Files(Files):
    """A folder that is checked out has a mirror in scratch, so that no file is fetched twice."""

    def __init__(self, root: str, scratch: Scratch, endpoint_url: str | None) -> None:
        super().__init__(root, scratch)
        self._endpoint_url = endpoint_url
        self._mirrors = scratch.new_path()

    def listing(self, folder: str) -> dict[str, str]:
        address = self._address(f"{folder}/")
        objects = list_objects(self._client, address, Delimiter="/")
        return {item["Key"].removeprefix(address.key): item["ETag"] for item in objects}

    def versions(self, folder: str, suffix: str) -> dict[str, str]:
        return {name: version for name, version in self.listing(folder).items() if name.endswith(suffix)}

    def folders_holding(self, name: str, start: str = "") -> Iterator[str]:
        root = self._address("")
        for prefix in [start] if start else "0123456789abcdef":  # Which passes over the cache, a file a page.
            for item in list_objects(self._client, self._address(prefix)):
                parts = item["Key"].removeprefix(root.key).split("/")
                if parts[4:] == [name]:
                    yield parts[3]

    def read(self, key: str, version: str = "") -> bytes:
        if version:
            return _remembered(self._client, self._address(key), version)
        return _get(self._client, self._address(key))

    def open(self, key: str) -> IO[bytes]:
        with suppress(FileNotFoundError):
            return self._mirror(key).open("rb")
        return io.BufferedReader(_Ranges(self._client, self._address(key)), _RANGE_BYTES)

    def write(self, key: str, data: bytes) -> None:
        with s3_errors(address := self._address(key)):
            self._client.put_object(**address.arguments, Body=data)

    def put(self, key: str, draft: Path) -> None:
        if draft.stat().st_size <= _ONE_REQUEST_BYTES:
            self.write(key, draft.read_bytes())
        else:
            with s3_errors(address := self._address(key)), draft.open("rb") as file:
                self._client.upload_fileobj(file, **address.arguments, Callback=self._moved)
        with suppress(FileNotFoundError):
            draft.replace(self._mirror(key))

    def remove(self, key: str) -> None:
        self._mirror(key).unlink(missing_ok=True)
        with s3_errors(address := self._address(key)):
            self._client.delete_object(**address.arguments)

    def remove_folder(self, folder: str) -> None:
        for name in self.listing(folder):
            self.remove(f"{folder}/{name}")

    def flush(self, folder: str) -> None:
        """Do nothing, since what S3 has accepted is durable already."""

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
            with s3_errors(address := self._address(key)), self.scratch.writing(path) as file:
                body = self._client.get_object(**address.arguments)["Body"]
                for chunk in body.iter_chunks(_RANGE_BYTES):
                    file.write(chunk)
                    self._moved(len(chunk))
        return path

    def _moved(self, _: int) -> None:
        if self.on_progress:
            self.on_progress()

    @property
    def _client(self) -> Client:
        return s3_client(self._endpoint_url)

    def _address(self, key: str) -> S3Address:
        return S3Address.parse(self.location(key))

    def _mirror(self, key: str) -> Path:
        folder, _, name = key.rpartition("/")
        return Path(f"{self._mirrors}-{folder.replace('/', '-')}", name)


def _get(client: Client, address: S3Address) -> bytes:
    with s3_errors(address):
        return bytes(client.get_object(**address.arguments)["Body"].read())


@lru_cache(maxsize=20_000)
def _remembered(client: Client, address: S3Address, version: str) -> bytes:
    """Fetch a record once, since a run reads each several times."""
    return _get(client, address)


class _Ranges(io.RawIOBase):
    """An object read by ranges, so that one page of a ZIP does not cost the whole file."""

    def __init__(self, client: Client, address: S3Address) -> None:
        self._client, self._address, self._position = client, address, 0
        with s3_errors(address):
            head = client.head_object(**address.arguments)
        self._size: int = head["ContentLength"]
        self._etag = head["ETag"]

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
        with s3_errors(self._address):
            wanted = {"Range": f"bytes={self._position}-{end - 1}", "IfMatch": self._etag}
            data = bytes(self._client.get_object(**self._address.arguments, **wanted)["Body"].read())
        self._position += len(data)
        return data
