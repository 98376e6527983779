"""What a stage is: the graph's facts as class attributes, and a method that does the work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, ClassVar, TypeVar

from pdf_assets.pdf.pdfium import PdfPage
from pdf_assets.settings import Settings
from pdf_assets.store.document import Document
from pdf_assets.store.page_files import PageArchive, PageLines
from pdf_assets.store.records import Facts, Results, StageResult

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """One document in a worker's hands. Long work calls `tick` often, to show that it is not stuck."""

    document: Document
    settings: Settings
    results: Results
    tick: Callable[[], None]


class Stage:
    """An instance serves one job. The class's docstring is the asset's description."""

    name: ClassVar[str]
    version: ClassVar[str]  # Raise it when the same input would now give another result.
    needs: ClassVar[tuple["StageType", ...]] = ()
    can_do_without: ClassVar[tuple["StageType", ...]] = ()  # Needs that may have failed or been deferred.
    reads: ClassVar[tuple[str, ...]] = ()  # The settings that its result depends on.

    def __init__(self, job: Job) -> None:
        self.job = job

    @contextmanager
    def _replacing(self, draft: AbstractContextManager[T]) -> Iterator[T]:
        with draft as target:
            yield target
            # A crash from here on must not leave the old record describing the new file.
            self.job.document.remove_result(self.name)

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return self._replacing(self.job.document.writing(name))

    def staging(self, name: str) -> AbstractContextManager[Path]:
        return self._replacing(self.job.document.staging(name))


class DocumentStage(Stage, ABC):
    @abstractmethod
    def run(self) -> StageResult:
        """Write the stage's files. Raises `DocumentError` if the document does not allow it."""


@dataclass(frozen=True)
class Product:
    """What a stage made of one page. Over a document, numeric facts add up; of others, the first stays."""

    data: bytes
    facts: Facts = field(default_factory=dict)


class PageStage(Stage, ABC):
    """Pages are independent, so one can fail alone, and a long document can be shared out."""

    output: ClassVar[PageArchive | PageLines]
    is_slow: ClassVar[bool] = False  # A single page is worth a task of its own.

    def pages(self, page_count: int) -> Sequence[int]:
        return range(1, page_count + 1)

    @abstractmethod
    def process(self, page: PdfPage) -> Product: ...

    def close(self) -> None:
        """Release what was held from page to page."""


StageType = type[DocumentStage] | type[PageStage]
