"""Process many documents on a pool of workers, and report each as it finishes."""

import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from pdf_assets.pipeline.losses import Losses, Skip
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan
from pdf_assets.pipeline.tasks import Advance, Share, advance, do_share
from pdf_assets.pipeline.worklist import Worklist
from pdf_assets.settings import MEGABYTE
from pdf_assets.stages.raw_pdf import may_have_members, page_count
from pdf_assets.store.document import Document
from pdf_assets.store.members import inside
from pdf_assets.store.records import Results
from pdf_assets.store.store import Store
from pdf_assets.store.verify import fail_corrupt_results
from pdf_assets.workers.pool import PoolClosedError, WorkerPool
from pdf_assets.workers.pulse import Pulse
from pdf_assets.workers.worker import WorkerLostError

P = ParamSpec("P")
T = TypeVar("T")

_GROWTH = 3  # What is derived from a document takes at least this many times its size.
_MAX_IN_VAIN = 10  # After this many documents in a row, a fault is not passing soon enough to wait for.


class Finished(NamedTuple):
    document: Document
    results: Results


class Batch:
    """Work starts on entering the block, and is stopped, finished or not, on leaving it.

    What a container turns out to hold joins the batch. A thread follows each document in hand, and only
    waits: the work is done in the pool.
    """

    def __init__(self, plan: Plan, documents: Sequence[Document], meter: Meter | None = None) -> None:
        settings = plan.settings
        self._plan = plan
        self._meter = meter or Meter()
        self._store = Store(settings)
        self._waiting = Worklist(documents)
        self._error: Exception | None = None
        self._is_stopping = threading.Event()
        self._in_vain = 0
        self._finished: queue.SimpleQueue[Finished] = queue.SimpleQueue()
        self._pool = WorkerPool(
            settings.workers, settings.max_page_seconds, settings.max_worker_mb * MEGABYTE
        )
        self._sharers = ThreadPoolExecutor(settings.workers)
        # One more than there are workers, so that the next document is ready when one falls idle.
        self._followers = [threading.Thread(target=self._follow) for _ in range(settings.workers + 1)]

    def __enter__(self) -> Self:
        for thread in self._followers:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Kill the workers. What they had finished can still be collected."""
        self._waiting.close()
        self._is_stopping.set()
        self._pool.close()
        for thread in self._followers:
            thread.join()
        self._sharers.shutdown()

    def wait(self, seconds: float) -> bool:
        """Wait at most this long, and say whether work is still going on.

        Raises whatever broke the batch, such as a full disk.
        """
        if working := next(filter(threading.Thread.is_alive, self._followers), None):
            working.join(seconds)
        if self._error:
            raise self._error
        return working is not None

    def collect(self) -> list[Finished]:
        """The documents finished since the last call."""
        return [self._finished.get() for _ in range(self._finished.qsize())]

    def _follow(self) -> None:
        try:
            while document := self._waiting.take():
                results = document.results()
                pages = 0
                if self._plan.has_work(results):
                    with document.in_hand(self._pause):
                        # It may have been forgotten since the batch began.
                        results = self._process(document) if document.is_archived else Results()
                    pages = page_count(results)
                members = inside(self._store, document) if may_have_members(results) else []
                self._meter.expect(members)
                self._meter.finish(document.content_hash, pages)
                if results:
                    self._finished.put(Finished(document, results))
                self._waiting.finish(map(self._store.document, members))
        except PoolClosedError:
            pass
        except Exception as error:
            self._error = error
            self._waiting.close()

    def _process(self, document: Document) -> Results:
        settings, results = self._plan.settings, self._advance(document)
        if unable := [stage for stage, result in results.items() if result.trouble == "corrupt"]:
            for stage in unable:
                document.remove_result(stage)
            fail_corrupt_results(document)
            results = self._advance(document)
        for failures in range(1, settings.retries + 1):
            if not (passing := self._plan.passing_failures(results)) or self._in_vain >= _MAX_IN_VAIN:
                break
            self._pause(settings.back_off_seconds(failures))
            for stage in passing:
                document.remove_result(stage)
            results = self._advance(document)
        self._in_vain = self._in_vain + 1 if self._plan.passing_failures(results) else 0
        return results

    def _advance(self, document: Document) -> Results:
        document.require_room(_GROWTH * document.original.size_bytes)
        losses = Losses(self._plan.settings)
        progress = self._call(losses, advance, self._plan, document, ())
        while progress.shares:
            with ExitStack() as stack:
                work = [(share, stack.enter_context(document.temporary())) for share in progress.shares]
                self._share_out(losses, document, progress, work)
                # Gathering the shares writes them once more, and the stream a third time.
                document.require_room(2 * sum(path.stat().st_size for _, path in work))
                progress = self._call(losses, advance, self._plan, document, work)
        return progress.results

    def _pause(self, seconds: float = 0) -> None:
        if self._is_stopping.wait(seconds):
            raise PoolClosedError

    def _share_out(
        self, losses: Losses, document: Document, progress: Advance, work: Iterable[tuple[Share, Path]]
    ) -> None:
        def do(item: tuple[Share, Path]) -> int:
            document.require_room()
            self._call(losses, do_share, self._plan, document, progress.results, *item)
            return len(item[0].pages)

        total, done = sum(len(share.pages) for share in progress.shares), 0
        for pages in self._sharers.map(do, work):
            done += pages
            self._meter.report(document.content_hash, done / (total + 1), done)

    def _call(
        self,
        losses: Losses,
        task: Callable[Concatenate[Pulse, tuple[Skip, ...], P], T],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T:
        while True:
            try:
                return self._pool.call(task, losses.skips, *arguments, **keywords)
            except WorkerLostError as lost:
                self._pause(losses.record(lost))
