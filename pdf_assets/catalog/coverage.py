"""Count what a search or an export cannot see, because it has not been read."""

from collections.abc import Sequence
from dataclasses import dataclass

from pdf_assets.catalog.connection import Connection
from pdf_assets.core.entitlement import EVERYTHING, IS_VISIBLE, Entitlement

# A condition on `sources`, given `Scope.parameters`.
IN_SCOPE = f"""
    ($collection IS NULL OR collection = $collection) AND (is_current OR NOT $current) AND {IS_VISIBLE}
    AND ($documents::VARCHAR[] IS NULL OR content_hash IN (SELECT unnest($documents::VARCHAR[])))
"""
PAGE_HAS_FAILED = "coalesce(regexp_matches(error, '(^| )(raw_pdf|text|ocr): '), false)"  # On `pages`.
TEXT_STAGES = ("raw_pdf", "text")

_COVERAGE = f"""
    WITH chosen AS (FROM sources WHERE {IN_SCOPE}),
    outcomes AS (
        SELECT content_hash, count(*) FILTER (status != 'deferred') AS made,
               bool_or(status = 'failed' OR stage = 'raw_pdf' AND error IS NOT NULL) AS has_failed
        FROM stage_results WHERE list_contains($stages, stage) GROUP BY ALL
    ),
    own_documents AS (
        SELECT page_count, files, status = 'lost' OR coalesce(has_failed, false) AS is_failed,
               NOT is_failed AND coalesce(made, 0) < len($stages) AS is_pending
        FROM documents
        JOIN (SELECT content_hash, count(DISTINCT uri) AS files FROM chosen GROUP BY ALL) USING (content_hash)
        LEFT JOIN outcomes USING (content_hash)
    ),
    own_pages AS (
        SELECT is_unread, {PAGE_HAS_FAILED} AS is_failed
        FROM (FROM pages WHERE is_unread OR error IS NOT NULL) SEMI JOIN chosen USING (content_hash)
    )
    SELECT (SELECT count(*) FROM own_pages WHERE is_unread AND NOT is_failed),
           (SELECT count(*) FROM own_pages WHERE is_failed),
           (SELECT coalesce(sum(page_count), 0) FROM own_documents WHERE is_pending),
           (SELECT coalesce(sum(files), 0) FROM own_documents WHERE is_pending),
           (SELECT coalesce(sum(files), 0) FROM own_documents WHERE is_failed)
               + (SELECT count(DISTINCT uri) FROM chosen WHERE content_hash IS NULL),
           (SELECT count(*) FROM findings SEMI JOIN chosen USING (content_hash) WHERE kind = 'unread_part')
"""


@dataclass(frozen=True)
class Scope:
    """Some of the sources, and so their documents."""

    collection: str | None = None
    current: bool = False  # Leave out what is superseded.
    entitlement: Entitlement = EVERYTHING
    documents: tuple[str, ...] | None = None  # Only these content hashes.

    @property
    def parameters(self) -> dict[str, object]:
        documents = None if self.documents is None else list(self.documents)
        return {
            "collection": self.collection,
            "current": self.current,
            "documents": documents,
            **self.entitlement.parameters,
        }


@dataclass(frozen=True)
class Coverage:
    """The gaps in a scope. A file that is pending or failed may have pages that no one has counted."""

    unread_pages: int
    failed_pages: int
    pending_pages: int
    pending_files: int
    failed_files: int
    unread_parts: int

    @property
    def gaps(self) -> str:
        """The counts in words, such as "15 unread pages, 1 failed file". Empty if there are none."""
        counts = ((count, name[:-1].replace("_", " ")) for name, count in vars(self).items() if count)
        return ", ".join(f"{count:,} {noun}{'s' * (count > 1)}" for count, noun in counts)


def coverage(catalog: Connection, scope: Scope, also: Sequence[str] = ()) -> Coverage:
    """Count the gaps in a scope. `also` names the stages beside the text on which the answer depends."""
    parameters = {"stages": [*TEXT_STAGES, *also], **scope.parameters}
    return Coverage(*catalog.execute(_COVERAGE, parameters).fetchall()[0])


def superseded_count(catalog: Connection, scope: Scope) -> int:
    """Count the documents that have no current source in the scope."""
    query = f"""
        SELECT count(content_hash) FROM (
            SELECT content_hash FROM sources WHERE {IN_SCOPE} GROUP BY ALL HAVING NOT bool_or(is_current)
        )
    """
    return int(catalog.execute(query, scope.parameters).fetchall()[0][0])


def with_covered_text(catalog: Connection, scope: Scope) -> list[str]:
    """Name the documents, and their pages, whose text has words that the page hides."""
    query = f"""
        SELECT min(s.place) || ', page ' || array_to_string(list(DISTINCT page ORDER BY page)[:10], ', ')
        FROM findings JOIN (FROM sources WHERE {IN_SCOPE}) s USING (content_hash)
        WHERE kind = 'covered_text' GROUP BY content_hash ORDER BY 1
    """
    return [line for (line,) in catalog.execute(query, scope.parameters).fetchall()]
