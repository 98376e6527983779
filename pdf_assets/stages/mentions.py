"""The mentions asset."""

import json
from collections import Counter
from collections.abc import Sequence

from pdf_assets.analysis.mentions.addresses import find_addresses
from pdf_assets.analysis.mentions.glossary import Glossary, load_glossary
from pdf_assets.analysis.mentions.language import language_of
from pdf_assets.analysis.mentions.model import Mention
from pdf_assets.analysis.mentions.numbers import find_ibans, find_phones
from pdf_assets.settings import Settings
from pdf_assets.stages.base import DocumentStage
from pdf_assets.stages.best_text import PageText, best_text
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.text import Text
from pdf_assets.store.page_files import PageLines
from pdf_assets.store.records import Facts, StageResult


class Mentions(DocumentStage):
    """Each page's language, and its links, e-mail addresses, phone numbers, IBANs and glossary terms."""

    name = "mentions"
    version = "1"
    needs = (Text, Ocr)
    can_do_without = (Ocr,)
    output = PageLines("mentions.jsonl")

    @classmethod
    def inputs(cls, settings: Settings) -> Sequence[object]:
        return [settings.phone_region, settings.glossary and load_glossary(settings.glossary).digest]

    def run(self) -> StageResult:
        glossary = load_glossary(path) if (path := self.job.settings.glossary) else None
        kinds: Counter[str] = Counter()
        languages: Counter[str] = Counter()
        with self.writing(self.output.name) as file, self.output.writer(file) as add:
            for page in best_text(self.job.document, self.job.results):
                self.job.tick()
                language, mentions = language_of(page.text), self._find(page, glossary)
                rows = [mention.row(page.text) for mention in mentions]
                add(
                    page.page,
                    json.dumps({"page": page.page, "language": language, "mentions": rows}).encode(),
                )
                kinds.update(f"{mention.kind}s" for mention in mentions)
                languages.update(filter(None, [language]))
        facts: Facts = {**kinds, "languages": ", ".join(code for code, _ in languages.most_common(5))}
        return StageResult(status="ok", digest="", files=(self.output.name,), facts=facts)

    def _find(self, page: PageText, glossary: Glossary | None) -> list[Mention]:
        found = [*find_addresses(page.text, page.links), *find_ibans(page.text)]
        # The digits of a link or an IBAN are no phone number.
        taken = [range(mention.start or 0, mention.end or 0) for mention in found]
        phones = find_phones(page.text, self.job.settings.phone_region)
        found += [phone for phone in phones if not any(phone.start in span for span in taken)]
        found += glossary.find(page.text) if glossary else ()
        return sorted(found, key=lambda mention: (mention.start is None, mention.start or 0))
