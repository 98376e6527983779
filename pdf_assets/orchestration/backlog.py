"""Register documents, and find which of them a run has anything to do for."""

from collections.abc import Iterator, Sequence

import dagster as dg

from pdf_assets.orchestration import partitions
from pdf_assets.orchestration.internals.event_log import latest_event_ids
from pdf_assets.orchestration.naming import ORIGINALS, asset_key
from pdf_assets.pipeline.plan import Plan
from pdf_assets.store.members import with_members
from pdf_assets.store.store import Store


class Backlog:
    """Finds which of some documents and their members have work due, or results that Dagster lacks."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan, content_hashes: Sequence[str]) -> None:
        self._settings = settings = plan.settings
        store = Store(settings).prepare()
        given = set(family := with_members(store, content_hashes))
        if settings.is_by_prefix:
            self._order: Sequence[str] = sorted(given)
            self.warning = None
            partitions.observe_prefixes(
                instance, settings, prefixes := set(map(settings.partition_of, given))
            )
            reported = {name: _reported_prefixes(instance, plan, name, prefixes) for name in plan.selected}
        else:
            self._order = partitions.register(instance, settings, family)
            self.warning = partitions.crowding(len(self._order))
            reported = {
                n: instance.get_materialized_partitions(asset_key(settings, n)) for n in plan.selected
            }

        def is_outstanding(key: str) -> bool:
            if not (document := store.document(key)).is_archived:
                return False
            results, partition = document.results(), settings.partition_of(key)
            return plan.has_work(results) or any(
                results[name].has_output and partition not in keys for name, keys in reported.items()
            )

        self.content_hashes = [key for key in self._order if key in given and is_outstanding(key)]

    def ranges(self) -> Iterator[tuple[str, str]]:
        """Yield the partitions to run. Prefixes make one range, since a gap costs less than another run."""
        if not self._settings.is_by_prefix:
            yield from partitions.contiguous_ranges(self._order, self.content_hashes)
        elif keys := list(map(self._settings.partition_of, self.content_hashes)):
            yield keys[0], keys[-1]


def _reported_prefixes(instance: dg.DagsterInstance, plan: Plan, stage: str, prefixes: set[str]) -> set[str]:
    """Keep those that were materialized after they last gained or lost a document."""
    observed = latest_event_ids(instance, asset_key(plan.settings, ORIGINALS), prefixes, is_observed=True)
    made = latest_event_ids(instance, asset_key(plan.settings, stage), prefixes)
    return {prefix for prefix, event_id in made.items() if event_id > observed.get(prefix, 0)}
