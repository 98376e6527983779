"""Register documents, and find which of them a run has anything to do for."""

from collections.abc import Iterator, Sequence

import dagster as dg

from pdf_assets.orchestration import partitions
from pdf_assets.orchestration.naming import asset_key
from pdf_assets.pipeline.plan import Plan
from pdf_assets.store.members import with_members
from pdf_assets.store.store import Store


class Backlog:
    """Finds which of some documents and their members have work due, or results that Dagster lacks."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan, content_hashes: Sequence[str]) -> None:
        store = Store(plan.settings).prepare()
        given = set(family := with_members(store, content_hashes))
        self._all_keys = partitions.register(instance, plan.settings, family)
        self.warning = partitions.crowding(len(self._all_keys))
        reported = {
            name: instance.get_materialized_partitions(asset_key(plan.settings, name))
            for name in plan.selected
        }

        def is_outstanding(key: str) -> bool:
            if not (document := store.document(key)).is_archived:
                return False
            results = document.results()
            return plan.has_work(results) or any(
                results[name].has_output and key not in keys for name, keys in reported.items()
            )

        self.content_hashes = [key for key in self._all_keys if key in given and is_outstanding(key)]

    def ranges(self) -> Iterator[tuple[str, str]]:
        return partitions.contiguous_ranges(self._all_keys, self.content_hashes)
