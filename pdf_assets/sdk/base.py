"""What a stage is: the graph's facts as class attributes, and a method that does the work."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, ClassVar

from pdf_assets.core.settings import Settings
from pdf_assets.engines.pdf.pdfium import PdfPage
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.page_files import PageArchive, PageLines, PageSets, rows_file
from pdf_assets.store.records import Facts, Finding, Results, StageResult, Table, checksum
from pdf_assets.store.scratch import BUFFER_BYTES

if TYPE_CHECKING:
    from pdf_assets.engines.text_layer import TextLayerReading


@dataclass(frozen=True)
class Job:
    """What a stage is given for one document. Long work calls `tick` often, to show that it is not stuck."""

    document: DocumentFolder
    settings: Settings
    results: Results
    tick: Callable[[], None]
    checksums: dict[str, str] = field(default_factory=dict)  # Of the files written so far.
    layers: "dict[int, TextLayerReading]" = field(default_factory=dict)  # By page, to spare a later stage.
    # Names a part of a page's work. If that has cost a worker, entering it raises `DocumentError`.
    step: Callable[[str], AbstractContextManager[object]] = nullcontext

    def __post_init__(self) -> None:
        self.document.report_transfers_to(self.tick)


class Stage:
    """The base of all stages, whose instance serves one job.

    The class's docstring is the asset's description.
    """

    name: ClassVar[str]
    version: ClassVar[str]  # Raise it when the same input would now give another result.
    needs: ClassVar[tuple[str, ...]] = ()  # The names of other stages.
    can_do_without: ClassVar[tuple[str, ...]] = ()  # Needs that may have failed or been deferred.
    reads: ClassVar[tuple[str, ...]] = ()  # The settings that its result depends on.
    switch: ClassVar[str | None] = None  # The setting without which it is not in the graph.
    calls_service: ClassVar[bool] = False  # It runs after all others are published, and nothing waits for it.
    table: ClassVar[Table | None] = None  # Filled from its file `<name>.jsonl`.

    def __init__(self, job: Job) -> None:
        self.job = job

    @classmethod
    def inputs(cls, settings: Settings) -> Sequence[object]:
        """List what its result depends on besides other stages. Raises `UsageError` if that is unusable."""
        return [getattr(settings, name) for name in cls.reads]

    @classmethod
    def data_version(cls, settings: Settings, facts: Facts) -> str | None:
        """Identify the installed data that a result with these facts depends on, if there is any."""
        return None

    @classmethod
    def is_data_current(cls, settings: Settings, data_version: str) -> bool:
        """Say whether that data is as it was."""
        return True

    @classmethod
    def table_lines(cls, document: DocumentFolder, results: Results) -> Iterator[bytes]:
        """Give the document's rows of `table`, each as a JSON object."""
        return rows_file(cls.name).lines(document, results)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Keep the heartbeat going during a wait that has a deadline of its own."""
        is_over = threading.Event()

        def tick() -> None:
            while not is_over.wait(0.2):
                self.job.tick()

        (thread := threading.Thread(target=tick)).start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()

    def keep(self, name: str, draft: Path) -> None:
        """Make a scratch file one of this stage's files."""
        with draft.open("rb") as file:
            self.job.checksums[name] = checksum(file)
        # A crash from here on must not leave the old record describing the new file.
        self.job.document.remove_result(self.name)
        self.job.document.put(name, draft)

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        with self.job.document.temporary() as draft:
            yield draft
            self.keep(name, draft)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with self.staging(name) as draft, draft.open("wb", buffering=BUFFER_BYTES) as file:
            yield file


class DocumentStage(Stage, ABC):
    @abstractmethod
    def run(self) -> StageResult:
        """Write the stage's files, from which its digest is derived.

        Raises `DocumentError` if the document does not allow it.
        """


@dataclass(frozen=True)
class PageOutput:
    """What a stage made of one page. Over a document, numeric facts add up; of others, the first stays."""

    data: bytes
    facts: Facts = field(default_factory=dict)
    findings: Sequence[Finding] = ()


class PageStage(Stage, ABC):
    """A stage whose pages are independent, so that one can fail alone and a long document can be sharded."""

    output: ClassVar[PageArchive | PageLines | PageSets]
    is_slow: ClassVar[bool] = False  # A single page is worth a task of its own.

    def pages(self, page_count: int) -> Sequence[int]:
        return range(1, page_count + 1)

    @abstractmethod
    def process(self, page: PdfPage) -> PageOutput: ...

    def close(self) -> None:
        """Release what was held from page to page."""


StageType = type[DocumentStage] | type[PageStage]
