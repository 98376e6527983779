"""The dates asset."""

import json
from collections.abc import Iterator

import xxhash

from pdf_assets.analysis.dates import find_dates_in_pages
from pdf_assets.stages.base import DocumentStage
from pdf_assets.stages.best_text import best_text
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.text import Text
from pdf_assets.store.page_files import PageLines
from pdf_assets.store.records import Facts, StageResult


class Dates(DocumentStage):
    """The dates in the text, each with its page, position, wording and precision."""

    name = "dates"
    version = "1"
    needs = (Text, Ocr)
    can_do_without = (Ocr,)
    reads = ("date_order", "date_century_start")
    output = PageLines("dates.jsonl")

    def run(self) -> StageResult:
        settings = self.job.settings
        found = find_dates_in_pages(
            self._texts(), order=settings.date_order, century_start=settings.date_century_start
        )
        values, digest = [], xxhash.xxh3_128()
        with self.writing(self.output.name) as file, self.output.writer(file) as add:
            for page, date in found:
                row = {
                    "page": page,
                    "value": date.value,
                    "precision": date.precision,
                    "wording": date.wording,
                    "start_offset": date.start,
                    "end_offset": date.end,
                    "is_guess": date.is_guess,
                }
                line = json.dumps(row).encode()
                add(page, line)
                digest.update(line)
                values.append(date.value)
        span: Facts = {"earliest": min(values), "latest": max(values)} if values else {}
        facts: Facts = {"dates": len(values), **span}
        return StageResult(status="ok", digest=digest.hexdigest(), files=(self.output.name,), facts=facts)

    def _texts(self) -> Iterator[str]:
        for page in best_text(self.job.document, self.job.results):
            self.job.tick()
            yield page.text
