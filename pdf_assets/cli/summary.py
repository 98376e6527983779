"""What became of every input of one ingest."""

import time
from collections.abc import Iterable
from pathlib import Path

from pdf_assets.cli.output import say
from pdf_assets.intake.archive import Arrival, printable
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan
from pdf_assets.store.store import Store

_LISTED = 30


class Summary:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._started = time.monotonic()
        self._paths: dict[str, Path | None] = {}
        self._new = self._duplicates = self._waiting_for_ocr = self._unfinished = self._pages = 0
        self.failures: list[str] = []
        self.is_interrupted = False

    @property
    def content_hashes(self) -> list[str]:
        return list(self._paths)

    def add(self, arrival: Arrival) -> None:
        if not arrival.content_hash:
            self.failures.append(f"{_short(arrival.path)} [refused] {arrival.source.error}")
            return
        self._paths.setdefault(arrival.content_hash, arrival.path)
        self._new += arrival.is_new
        self._duplicates += not arrival.is_new

    def add_stored(self, content_hashes: Iterable[str]) -> None:
        self._paths.update(dict.fromkeys(sorted(content_hashes)))

    def finish(self, meter: Meter, *, is_processed: bool) -> None:
        self.is_interrupted, self._pages = meter.stop.is_set(), meter.read()[1]
        store = Store(self._plan.settings.store_path)
        for content_hash, path in self._paths.items() if is_processed else ():
            document = store.document(content_hash)
            stored = document.results()
            results = {stage.name: stored[stage.name] for stage in self._plan.stages if stage.name in stored}
            self._unfinished += len(results) < len(self._plan.stages)
            self._waiting_for_ocr += any(result.status == "deferred" for result in results.values())
            # The first error is the cause; later stages only repeat it.
            for stage, result in results.items():
                if result.error:
                    label = result.trouble if stage == "raw_pdf" else f"{stage} {result.status}"
                    self.failures.append(
                        f"{_short(path) if path else document.original.name} [{label}] {result.error}"
                    )
                    break

    def print(self, *, err: bool = False) -> None:
        settings, seconds = self._plan.settings, time.monotonic() - self._started
        lines = [f"{self._new:,} new, {self._duplicates:,} duplicate, {len(self.failures):,} failed."]
        if self._pages:
            lines[0] += f" {self._pages:,} pages in {seconds:,.1f} s ({self._pages / seconds:,.1f} pages/s)."
        lines += [f"  {failure}" for failure in self.failures[:_LISTED]]
        if len(self.failures) > _LISTED:
            lines.append(f"  and {len(self.failures) - _LISTED:,} more: see `pdf-assets status --failures`.")
        if self._waiting_for_ocr:
            lines.append(f"{self._waiting_for_ocr:,} waiting for OCR. Run `pdf-assets ingest` to read them.")
        if self.is_interrupted:
            lines.append(f"Interrupted with {self._unfinished:,} unfinished. Run the same command to go on.")
        lines += [
            f"Catalogue: {_short(settings.catalog_path)} (see `pdf-assets status`, `show` and `sql`)",
            f"Pages, thumbnails and streams: {_short(settings.store_path)}",
        ]
        for line in lines:
            say(line, err=err)


def _short(path: Path) -> str:
    return printable(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
