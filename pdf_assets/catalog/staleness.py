"""Count the results that were made from other code, settings or inputs than today's."""

import json
from collections import Counter
from functools import cache

from pdf_assets.catalog.connection import Connection
from pdf_assets.catalog.coverage import IN_SCOPE, Scope
from pdf_assets.core.settings import Settings
from pdf_assets.pipeline.plan import fingerprint, recipe
from pdf_assets.pipeline.registry import active_stages
from pdf_assets.sdk.base import StageType

_RESULTS = f"""
    SELECT flags, fingerprint, data_version, [digests[need] FOR need IN $needs::VARCHAR[]]
    FROM internal.provenance LEFT JOIN (
        SELECT content_hash, map(list(stage), list(digest)) AS digests FROM internal.provenance
        WHERE list_contains($needs::VARCHAR[], stage) GROUP BY 1
    ) USING (content_hash)
    WHERE stage = $stage AND NOT is_deferred
    AND content_hash IN (SELECT content_hash FROM sources WHERE {IN_SCOPE})
"""


def stale_results(catalog: Connection, settings: Settings, scope: Scope) -> Counter[str]:
    """Count by stage. A result that only waits for a stale input to change is not counted."""

    @cache
    def today(stage: StageType, flags: str, data_version: str | None) -> tuple[str, bool]:
        own = settings.model_copy(update=json.loads(flags))
        return recipe(stage, own), not data_version or stage.is_data_current(own, data_version)

    counts: Counter[str] = Counter()
    for stage in active_stages(settings):
        rows = catalog.execute(
            _RESULTS, {"stage": stage.name, "needs": list(stage.needs), **scope.parameters}
        )
        for flags, made_from, data_version, digests in rows.fetchall():
            wanted, is_data_current = today(stage, flags, data_version)
            if not is_data_current or made_from != fingerprint(wanted, digests):
                counts[stage.name] += 1
    return counts
