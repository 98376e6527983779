"""The openaleph asset."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.ftm import Entities, converted_pdf_hash
from pdf_assets.sdk.outputs import OCR, RAW_PDF, TEXT
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.records import Results, StageResult
from pdf_assets.store.store import Store


class _Placed(NamedTuple):
    document: DocumentFolder
    sources: list[dict[str, Any]]
    message_id: str | None = None


class OpenAleph(DocumentStage):
    """The document's fragments in OpenAleph's FollowTheMoney store, and its `analyze` task in the queue.

    An owned document stays here.
    """

    name = "openaleph"
    version = "1"
    needs = (RAW_PDF, TEXT, OCR)
    can_do_without = needs
    switch = "openaleph_database_url"
    calls_service = True

    @classmethod
    def inputs(cls, settings: Settings) -> Sequence[object]:
        if not settings.openaleph_dataset:
            raise UsageError("openaleph_database_url is set, so openaleph_dataset must name a dataset.")
        place = str(settings.openaleph_database_url).rpartition("@")[2]  # A new password sends nothing again.
        return [place, settings.openaleph_dataset, settings.openaleph_namespace]

    def run(self) -> StageResult:
        from pdf_assets.engines.services.openaleph import feed  # SQLAlchemy is slow to load.

        if any(self.job.results[need].status == "deferred" for need in self.needs):
            return StageResult(status="deferred")
        if not (family := self._with_containers())[0].sources:
            return StageResult(status="ok", facts={"withheld": True}, ends_when_public=True)
        with self.waiting():
            fragments, is_queued = feed(self.job.settings, self._fragments(family))
        return StageResult(status="ok", facts={"fragments": fragments, "queued": is_queued})

    def _fragments(self, family: Sequence[_Placed]) -> Iterator[dict[str, Any]]:
        document, settings = self.job.document, self.job.settings
        results = Results((need, self.job.results[need]) for need in self.needs)
        dataset, namespace = str(settings.openaleph_dataset), settings.openaleph_namespace
        entities = Entities(family, dataset, namespace=namespace, fragments=True)
        own = entities.of_document(family[0], results, converted_pdf_hash(document, results))
        yield from (fragment for fragment in own if fragment["origin"] == "ingest")
        # In one order, so that two workers cannot each wait for a row that the other has.
        for fragment in sorted(entities.shared(), key=lambda shared: shared["id"]):
            # Each message adds its own spelling of a person's name.
            yield fragment | ({"fragment": document.content_hash} if fragment["schema"] == "Person" else {})

    def _with_containers(self) -> list[_Placed]:
        """List the document, and then all that it is inside, each with its public sources."""
        store, hashes, family = Store(self.job.settings), [self.job.document.content_hash], []
        for document in map(store.document, hashes):
            public = [source for source in document.sources() if not source.owner]
            rows = [source.model_dump() | {"content_hash": document.content_hash} for source in public]
            family.append(_Placed(document, rows))
            hashes += {s.parent_hash for s in public if s.parent_hash}.difference(hashes)
        return family
