"""Reconcile inputs with results: every source is done, duplicate, pending or failed."""

from collections.abc import Sequence

from pdf_assets.catalog.connection import Connection
from pdf_assets.catalog.queries import Record, records
from pdf_assets.entitlement import EVERYTHING, IS_VISIBLE, Entitlement

# A stage that failed only for want of another repeats that one's error, so equal errors are given once.
_INPUTS = f"""
    WITH chosen AS (FROM sources WHERE ($collection IS NULL OR collection = $collection) AND {IS_VISIBLE}),
    outcomes AS (
        SELECT content_hash, string_agg(DISTINCT error, ' ' ORDER BY error) AS error,
               bit_or(1::BIGINT << list_position($stages, stage)) FILTER (status != 'deferred') AS made
        FROM stage_results WHERE list_contains($stages, stage) GROUP BY ALL
    ),
    inputs AS (
        SELECT s.*, d.status AS document_status, coalesce(s.error, o.error) AS cause,
            coalesce(o.made, 0) AS made,
            CASE WHEN cause IS NOT NULL THEN 'failed'
                 WHEN bit_count(coalesce(o.made, 0)) < len($stages) THEN 'pending'
                 WHEN row_number() OVER (
                     PARTITION BY content_hash ORDER BY s.name != d.name, s.uri, s.manifest_row
                 ) > 1 THEN 'duplicate'
                 ELSE 'done' END AS state
        FROM chosen s LEFT JOIN documents d USING (content_hash) LEFT JOIN outcomes o USING (content_hash)
    )
"""


class Accounts:
    """Of one collection, or of everything. A document is done when it has been through `stages`."""

    def __init__(
        self,
        catalog: Connection,
        stages: Sequence[str],
        collection: str | None = None,
        entitlement: Entitlement = EVERYTHING,
    ) -> None:
        self._catalog = catalog
        self._parameters = {"stages": list(stages), "collection": collection, **entitlement.parameters}

    def inputs(self) -> list[Record]:
        return self._ask("""
            SELECT state, name,
                if(state = 'pending', 'Waiting for ' || array_to_string(
                    [stage FOR stage IN $stages IF made & (1::BIGINT << list_position($stages, stage)) = 0],
                    ', '
                ) || '.', cause) AS cause,
                uri, collection, record_number, title, manifest, manifest_row, content_hash
            FROM inputs ORDER BY manifest, manifest_row, uri, collection, content_hash
        """)

    def failures(self) -> list[Record]:
        """A line for each refused input, and for each document with trouble."""
        return self._ask("""
            SELECT name || coalesce(' (row ' || manifest_row || ')', '') AS name, 'refused' AS status,
                   error, content_hash FROM inputs WHERE content_hash IS NULL
            UNION ALL
            SELECT DISTINCT d.name, if(d.status = 'ok', 'partial', d.status), cause, content_hash
            FROM inputs JOIN documents d USING (content_hash) WHERE state = 'failed'
            ORDER BY ALL
        """)

    def counts(self, min_confidence: float) -> list[Record]:
        """How many inputs, documents, stage results and pages there are of each status."""
        query = """
            , own_pages AS NOT MATERIALIZED (FROM pages SEMI JOIN chosen USING (content_hash)),
            doubtful AS (
                SELECT content_hash, if(is_unread, 'unread', 'low confidence') AS doubt FROM own_pages
                WHERE is_unread OR ocr_confidence < $min_confidence
            )
            SELECT kind, status, count FROM (
                SELECT 1 AS place, 'inputs' AS kind, state AS status, count(*) AS count
                    FROM inputs GROUP BY ALL
                UNION ALL SELECT 2, 'documents', status, count(*)
                    FROM documents SEMI JOIN chosen USING (content_hash) GROUP BY ALL
                UNION ALL SELECT 3, 'pages', if(text_source = 'none', 'without text', 'from ' || text_source),
                    count(*) FROM own_pages GROUP BY ALL
                UNION ALL SELECT 4, 'pages to check', doubt, count(*) FROM doubtful GROUP BY ALL
                UNION ALL SELECT 5, 'documents to check', doubt, count(DISTINCT content_hash)
                    FROM doubtful GROUP BY ALL
                UNION ALL SELECT 6, stage, status, count(*)
                    FROM stage_results SEMI JOIN chosen USING (content_hash) GROUP BY ALL
            ) ORDER BY place, kind, count DESC, status
        """
        return self._ask(query, min_confidence=min_confidence)

    def _ask(self, query: str, **parameters: object) -> list[Record]:
        return records(self._catalog, _INPUTS + query, **self._parameters, **parameters)
