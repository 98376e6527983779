"""The archived_links asset."""

import ipaddress
import json
from collections import Counter
from contextlib import suppress
from urllib.parse import urldefrag, urlsplit

from pdf_assets.errors import DocumentError
from pdf_assets.stages.base import DocumentStage
from pdf_assets.stages.mentions import Mentions
from pdf_assets.store.document import Document
from pdf_assets.store.page_files import PageLines
from pdf_assets.store.records import StageResult

_PRIVATE_ENDINGS = (".local", ".localhost", ".internal", ".lan", ".home.arpa")


class ArchivedLinks(DocumentStage):
    """What became of asking the Wayback Machine to save each link. Those of an owned document stay here."""

    name = "archived_links"
    version = "2"
    needs = (Mentions,)
    switch = "wayback_keys"
    calls_service = True
    output = PageLines("archived_links.jsonl")

    def run(self) -> StageResult:
        from pdf_assets.stages.captures import Captures  # requests is slow to load.

        if all(source.owner for source in self.job.document.sources()):
            return StageResult(status="ok", facts={"withheld": True})
        urls, captures, error = self._links(), Captures(self.job.settings), None
        try:
            with self.waiting():
                captures.request(urls)
        except DocumentError as away:
            error = str(away)
        statuses, root = Counter[str](), self.job.settings.wayback_url.rstrip("/")
        with self.writing(self.output.name) as file, self.output.writer(file) as add:
            for url in urls:
                self.job.tick()
                row: dict[str, str | None] = {"url": url, "status": "pending"}
                if record := captures.of(url):
                    row |= {"status": record.status, "error": record.error}
                    if record.status == "archived":
                        row["archive_url"] = "/".join(filter(None, [root, "web", record.timestamp, url]))
                add(0, json.dumps(row).encode())
                statuses[str(row["status"])] += 1
        if statuses["later"] and not error:
            error = f"{statuses['later']} links could not be saved yet."
        return StageResult(
            status="partial" if error else "ok",
            digest="",
            files=(self.output.name,),
            facts=dict(statuses),
            error=error,
            is_lasting=not error,
        )

    def _links(self) -> list[str]:
        pages = map(json.loads, Mentions.output.lines(self.job.document, self.job.results))
        links = (found["value"] for page in pages for found in page["mentions"] if found["kind"] == "link")
        return list(dict.fromkeys(urldefrag(link).url for link in links if _is_public(link)))


def release_links(document: Document) -> None:
    """For a document that has been found at a public source too."""
    if (result := document.results().get(ArchivedLinks.name)) and result.facts.get("withheld"):
        document.remove_result(ArchivedLinks.name)


def _is_public(url: str) -> bool:
    """An address on someone's own network, or with a password in it, is not for an archive to know."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or not (host := parts.hostname):
        return False
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_global
    return "." in host and not host.endswith(_PRIVATE_ENDINGS)
