"""The archived_links asset."""

import ipaddress
from collections import Counter
from contextlib import suppress
from urllib.parse import urldefrag, urlsplit

from pydantic import BaseModel

from pdf_assets.core.errors import DocumentError
from pdf_assets.sdk.base import DocumentStage
from pdf_assets.sdk.columns import table_of
from pdf_assets.sdk.document import Document
from pdf_assets.stages.mentions import mentions
from pdf_assets.store.page_files import rows_file
from pdf_assets.store.records import StageResult

_PRIVATE_ENDINGS = (".local", ".localhost", ".internal", ".lan", ".home.arpa")


class LinkRow(BaseModel):
    url: str
    status: str = "pending"
    archive_url: str | None = None
    error: str | None = None


class ArchivedLinks(DocumentStage):
    """What became of asking the Wayback Machine to save each link. Those of an owned document stay here."""

    name = "archived_links"
    version = "2"
    needs = (mentions.name,)
    switch = "wayback_keys"
    calls_service = True
    output = rows_file(name)
    table = table_of(name, LinkRow)

    def run(self) -> StageResult:
        from pdf_assets.engines.services.wayback_queue import Captures  # requests is slow to load.

        if all(source.owner for source in self.job.document.sources()):
            return StageResult(status="ok", facts={"withheld": True}, ends_when_public=True)
        urls, captures, error = self._links(), Captures(self.job.settings), None
        try:
            with self.waiting():
                captures.request(urls)
        except DocumentError as outage:
            error = str(outage)
        statuses, root = Counter[str](), self.job.settings.wayback_url.rstrip("/")
        with self.writing(self.output.name) as file, self.output.writer(file) as add:
            for url in urls:
                self.job.tick()
                row = LinkRow(url=url)
                if record := captures.of(url):
                    row.status, row.error = record.status, record.error
                    if record.status == "archived":
                        row.archive_url = "/".join(filter(None, [root, "web", record.timestamp, url]))
                add(0, row.model_dump_json().encode())
                statuses[row.status] += 1
        if statuses["later"] and not error:
            error = f"{statuses['later']} links could not be saved yet."
        return StageResult(
            status="partial" if error else "ok",
            files=(self.output.name,),
            facts=dict(statuses),
            error=error,
            is_lasting=not error,
        )

    def _links(self) -> list[str]:
        pages = Document(self.job.document, self.job.results).rows(mentions)
        links = (found.value for page in pages for found in page.mentions if found.kind == "link")
        return list(dict.fromkeys(urldefrag(link).url for link in links if _is_public(link)))


def _is_public(url: str) -> bool:
    """Say whether a link may be sent.

    An address on someone's own network, or with a password in it, is not for an archive to know.
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or not (host := parts.hostname):
        return False
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_global
    return "." in host and not host.endswith(_PRIVATE_ENDINGS)
