"""Count the results that were made from other code, settings or inputs than today's."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from pdf_assets.catalog.connection import Connection
from pdf_assets.catalog.coverage import IN_SCOPE, Scope
from pdf_assets.core.settings import Settings
from pdf_assets.pipeline.plan import fingerprint, recipe
from pdf_assets.pipeline.registry import active_stages
from pdf_assets.sdk.base import StageType

_RESULTS = """
    SELECT content_hash, flags, fingerprint, data_version, [digests[need] FOR need IN $needs::VARCHAR[]]
    FROM internal.provenance LEFT JOIN (
        SELECT content_hash, map(list(stage), list(digest)) AS digests FROM internal.provenance
        WHERE list_contains($needs::VARCHAR[], stage) AND {condition} GROUP BY 1
    ) USING (content_hash)
    WHERE stage = $stage AND NOT is_deferred AND {condition}
"""


def stale_results(catalog: Connection, settings: Settings, scope: Scope) -> Counter[str]:
    """Count by stage. A result that only waits for a stale input to change is not counted."""
    in_scope = f"content_hash IN (SELECT content_hash FROM sources WHERE {IN_SCOPE})"
    stale = stale_documents(catalog, settings, active_stages(settings), in_scope, scope.parameters)
    return Counter(stage for stage, _ in stale)


def stale_documents(
    catalog: Connection,
    settings: Settings,
    stages: Sequence[StageType],
    condition: str,
    parameters: Mapping[str, object],
) -> Iterator[tuple[str, str]]:
    """Yield the stage and content hash of each stale result whose hash meets an SQL condition."""

    @cache
    def today(stage: StageType, flags: str, data_version: str | None) -> tuple[str, bool]:
        own = settings.model_copy(update=json.loads(flags))
        return recipe(stage, own), not data_version or stage.is_data_current(own, data_version)

    for stage in stages:
        own = {"stage": stage.name, "needs": list(stage.needs), **parameters}
        rows = catalog.execute(_RESULTS.format(condition=condition), own).fetchall()
        for content_hash, flags, made_from, data_version, digests in rows:
            wanted, is_data_current = today(stage, flags, data_version)
            if not is_data_current or made_from != fingerprint(wanted, digests):
                yield stage.name, content_hash
