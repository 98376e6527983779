"""Read a folder of the store back, and say what is missing or not as it was written."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from pdf_assets.store.document import ORIGINAL_RECORD, RESULT_SUFFIX, Document
from pdf_assets.store.folder import SOURCE_SUFFIX, Folder
from pdf_assets.store.records import Original, Source, StageResult, checksum, content_hashes

Record = TypeVar("Record", bound=BaseModel)


class Fault(NamedTuple):
    file: str
    problem: Literal["missing", "corrupt"]


def source_faults(folder: Folder) -> Iterator[Fault]:
    for name in sorted(folder.names()):
        if name.endswith(SOURCE_SUFFIX) and not _record(folder, name, Source):
            yield Fault(name, "corrupt")


def document_faults(document: Document) -> Iterator[Fault]:
    """The document should be in hand, or a run could replace a file between two looks."""
    names = document.names()
    yield from _original_faults(document, names)
    yield from source_faults(document)
    for name in sorted(name for name in names if name.endswith(RESULT_SUFFIX)):
        if not (result := _record(document, name, StageResult)):
            yield Fault(name, "corrupt")
            continue
        for file, expected in result.checksums.items():
            if file not in names:
                yield Fault(file, "missing")
                continue
            with document.open(file) as content:
                if checksum(content) != expected:
                    yield Fault(file, "corrupt")


def _original_faults(document: Document, names: dict[str, str]) -> Iterator[Fault]:
    if ORIGINAL_RECORD not in names:
        yield Fault(ORIGINAL_RECORD, "missing")
    elif not (original := _record(document, ORIGINAL_RECORD, Original)):
        yield Fault(ORIGINAL_RECORD, "corrupt")
    elif original.file not in names:
        yield Fault(original.file, "missing")
    else:
        with document.open(original.file) as content:
            if content_hashes(content) != (document.content_hash, original.sha256):
                yield Fault(original.file, "corrupt")


def _record(folder: Folder, name: str, model: type[Record]) -> Record | None:
    try:
        return model.model_validate_json(folder.read(name))
    except ValidationError:
        return None
