"""Which places have been read already, so that what has not changed there is not fetched or hashed again.

It is only a shortcut: without it, everything is read and found to be a duplicate.
"""

from collections.abc import Collection
from typing import Any

import duckdb

from pdf_assets.catalog.connection import connect
from pdf_assets.catalog.sharing import pull
from pdf_assets.errors import UsageError
from pdf_assets.settings import Settings


def held(settings: Settings) -> dict[str, str]:
    """The content hash for each sighting."""
    query = "SELECT sighting, content_hash FROM internal.sightings WHERE content_hash IS NOT NULL"
    return dict(_ask(settings, query))


def settled(settings: Settings, stages: Collection[str]) -> set[str]:
    """The sightings that were refused for good, or whose documents have all been through these stages."""
    query = """
        WITH RECURSIVE unsettled (content_hash) AS (
            SELECT content_hash FROM documents WHERE content_hash NOT IN (
                SELECT content_hash FROM stage_results
                WHERE list_contains($1, stage) AND status != 'deferred' AND is_lasting IS NOT false
                GROUP BY ALL HAVING count(*) = len($1)
            )
            UNION SELECT parent_hash FROM sources JOIN unsettled USING (content_hash)
        )
        SELECT sighting FROM internal.sightings ANTI JOIN unsettled USING (content_hash)
    """
    return {sighting for (sighting,) in _ask(settings, query, list(stages))}


def unserved(settings: Settings, stages: Collection[str]) -> list[str]:
    """The processed documents that lack one of these stages, and then those where one may yet succeed."""
    query = """
        SELECT content_hash FROM stage_results GROUP BY content_hash
        HAVING NOT bool_or(status = 'deferred' AND NOT list_contains($1, stage))
           AND count(*) FILTER (list_contains($1, stage) AND status != 'deferred' AND is_lasting IS NOT false)
               < len($1)
        ORDER BY count(*) FILTER (list_contains($1, stage)), content_hash
    """
    return [content_hash for (content_hash,) in _ask(settings, query, list(stages))] if stages else []


def _ask(settings: Settings, query: str, *parameters: object) -> list[Any]:
    pull(settings)
    try:
        with connect(settings.catalog_path) as catalog:
            return catalog.execute(query, parameters).fetchall()
    except (UsageError, duckdb.Error):
        return []
