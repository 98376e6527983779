"""The questions that the commands ask of the catalogue."""

from pathlib import Path
from typing import Any

from pdf_assets.catalog.connection import Connection, connect
from pdf_assets.errors import UsageError

Record = dict[str, Any]

# One line an input that did not fully succeed. A stage that failed only for want of another repeats
# that one's error, so equal errors are listed once.
_FAILURES = """
    SELECT name, 'refused' AS status, error, NULL AS content_hash FROM sources WHERE content_hash IS NULL
    UNION
    SELECT name, CASE WHEN d.status = 'ok' THEN 'partial' ELSE d.status END,
           string_agg(DISTINCT r.error, ' ' ORDER BY r.error), content_hash
    FROM documents d JOIN stage_results r USING (content_hash) WHERE r.error IS NOT NULL
    GROUP BY ALL ORDER BY ALL
"""


def records(catalog: Connection, query: str, *parameters: object) -> list[Record]:
    cursor = catalog.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def row_counts(path: Path) -> dict[str, int]:
    with connect(path) as catalog:
        counts = (f"(SELECT count(*) FROM {table}) AS {table}" for table in ("documents", "pages", "dates"))
        return records(catalog, f"SELECT {', '.join(counts)}")[0]


def counts(catalog: Connection, min_confidence: float) -> list[Record]:
    """How many inputs, documents, stage results and pages there are of each status."""
    return records(
        catalog,
        """
        WITH doubtful AS (
            SELECT content_hash, if(is_unread, 'unread', 'low confidence') AS doubt FROM pages
            WHERE is_unread OR ocr_confidence < ?
        )
        SELECT kind, status, count FROM (
            SELECT 1 AS place, 'inputs' AS kind, if(error IS NULL, 'archived', 'refused') AS status,
                   count(*) AS count FROM sources GROUP BY ALL
            UNION ALL SELECT 2, 'documents', status, count(*) FROM documents GROUP BY ALL
            UNION ALL SELECT 3, 'pages', if(text_source = 'none', 'without text', 'from ' || text_source),
                count(*) FROM pages GROUP BY ALL
            UNION ALL SELECT 4, 'pages to check', doubt, count(*) FROM doubtful GROUP BY ALL
            UNION ALL SELECT 5, 'documents to check', doubt, count(DISTINCT content_hash)
                FROM doubtful GROUP BY ALL
            UNION ALL SELECT 6, stage, status, count(*) FROM stage_results GROUP BY ALL
        ) ORDER BY place, kind, count DESC, status
        """,
        min_confidence,
    )


def failures(catalog: Connection) -> list[Record]:
    return records(catalog, _FAILURES)


def find_document(catalog: Connection, wanted: str, uri: str) -> Record:
    """The one document with this source, file name or start of a content hash."""
    searches = [
        ("SELECT content_hash FROM sources WHERE uri = ?", uri),
        ("SELECT content_hash FROM sources WHERE nfc_normalize(name) = nfc_normalize(?)", wanted),
        ("SELECT content_hash FROM documents WHERE starts_with(content_hash, lower(?))", wanted),
    ]
    for search, value in searches:
        found = records(
            catalog, f"FROM documents WHERE content_hash IN ({search}) ORDER BY 1 LIMIT 10", value
        )
        if len(found) > 1:
            hashes = ", ".join(document["content_hash"][:12] for document in found)
            raise UsageError(f"{wanted} matches several documents. Give one of their hashes: {hashes}.")
        if found:
            return found[0]
    for refused in records(
        catalog, "FROM sources WHERE error IS NOT NULL AND (uri = ? OR name = ?)", uri, wanted
    ):
        raise UsageError(f"{wanted} was not archived. {refused['error']}")
    raise UsageError(f"No document has the path, file name or hash {wanted}.")
