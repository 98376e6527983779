"""The names asset."""

import json
from collections import Counter
from collections.abc import Sequence

from pdf_assets.analysis.mentions.names import find_names, require_model
from pdf_assets.settings import Settings
from pdf_assets.stages.base import DocumentStage
from pdf_assets.stages.best_text import best_text
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.text import Text
from pdf_assets.store.page_files import PageLines
from pdf_assets.store.records import StageResult


class Names(DocumentStage):
    """The people, organisations and places on each page, by the spaCy model that `names_model` names."""

    name = "names"
    version = "1"
    needs = (Text, Ocr)
    can_do_without = (Ocr,)
    switch = "names_model"
    output = PageLines("names.jsonl")

    @classmethod
    def inputs(cls, settings: Settings) -> Sequence[object]:
        return [require_model(settings.names_model or "")]

    def run(self) -> StageResult:
        kinds: Counter[str] = Counter()
        with self.writing(self.output.name) as file, self.output.writer(file) as add:
            for page in best_text(self.job.document, self.job.results):
                self.job.tick()
                for mention in find_names(page.text, self.job.settings.names_model or ""):
                    add(page.page, json.dumps({"page": page.page, **mention.row(page.text)}).encode())
                    kinds[f"{mention.kind}s"] += 1
        return StageResult(status="ok", digest="", files=(self.output.name,), facts=dict(kinds))
