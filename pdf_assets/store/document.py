"""One document's folder in the store."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import xxhash
from pydantic import BaseModel, ValidationError

from pdf_assets.store.records import Original, Results, Source, StageResult
from pdf_assets.store.scratch import Scratch

ORIGINAL_RECORD = "original.json"
_RESULT_SUFFIX = ".result.json"
_SOURCE_SUFFIX = ".source.json"


class Folder:
    """A folder of the store, whose files appear whole or not at all."""

    def __init__(self, path: Path, scratch: Scratch) -> None:
        self.path = path
        self._scratch = scratch

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return self._scratch.writing(self.path / name)

    def staging(self, name: str) -> AbstractContextManager[Path]:
        return self._scratch.staging(self.path / name)

    def temporary(self) -> AbstractContextManager[Path]:
        return self._scratch.temporary()

    def save(self, name: str, record: BaseModel) -> None:
        with self.writing(name) as file:
            file.write(record.model_dump_json(exclude_defaults=True).encode())

    def sources(self) -> list[Source]:
        names = (name for name in self._names() if name.endswith(_SOURCE_SUFFIX))
        sources = (Source.model_validate_json(self._read(name)) for name in names)
        return sorted(sources, key=lambda source: source.uri)

    def add_source(self, source: Source) -> None:
        # A file a source, so that runs which add sources at once cannot overwrite each other's.
        name = _source_file(source.uri)
        with suppress(FileNotFoundError, ValidationError):
            if Source.model_validate_json(self._read(name)) == source:
                return
        self.save(name, source)

    def remove_source(self, uri: str) -> None:
        (self.path / _source_file(uri)).unlink(missing_ok=True)

    def revision(self) -> str:
        """A short value that changes whenever a record here does, found without reading any."""
        digest = xxhash.xxh3_64()
        for name in sorted(self._names()):
            if name.endswith(".json"):
                with suppress(FileNotFoundError):
                    stat = os.stat(os.path.join(self.path, name))
                    digest.update(f"{name} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns}".encode())
        return digest.hexdigest()

    def _names(self) -> list[str]:
        try:
            return os.listdir(self.path)
        except FileNotFoundError:
            return []

    def _read(self, name: str) -> bytes:
        with open(os.path.join(self.path, name), "rb", buffering=0) as file:
            return file.read()


class Document(Folder):
    """The original, its sources, and for each stage a result record and the files it lists."""

    @property
    def content_hash(self) -> str:
        return self.path.name

    @property
    def is_archived(self) -> bool:
        return (self.path / ORIGINAL_RECORD).exists()

    @cached_property
    def original(self) -> Original:
        return Original.model_validate_json(self._read(ORIGINAL_RECORD))

    def results(self) -> Results:
        """By stage. A result whose record is unreadable, or whose files are gone, counts as missing."""
        return dict(self._whole_results(set(self._names())))

    def save_result(self, stage: str, result: StageResult) -> None:
        self.save(stage + _RESULT_SUFFIX, result)

    def remove_result(self, stage: str) -> None:
        (self.path / (stage + _RESULT_SUFFIX)).unlink(missing_ok=True)

    def _whole_results(self, names: set[str]) -> Iterator[tuple[str, StageResult]]:
        for name in names:
            if name.endswith(_RESULT_SUFFIX):
                with suppress(FileNotFoundError, ValidationError):
                    result = StageResult.model_validate_json(self._read(name))
                    if names.issuperset(result.files):
                        yield name.removesuffix(_RESULT_SUFFIX), result


def _source_file(uri: str) -> str:
    return xxhash.xxh3_128_hexdigest(uri.encode()) + _SOURCE_SUFFIX
