"""One dynamic partition a document, keyed by its content hash."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import dagster as dg

from pdf_assets.core.settings import Settings
from pdf_assets.store.locks import Locks

_ADVISED_MAX = 100_000

_KEYS_A_STATEMENT = 10_000  # SQLite limits the parameters of a statement.


def partitions_for(settings: Settings) -> dg.DynamicPartitionsDefinition:
    return dg.DynamicPartitionsDefinition(name=settings.partitions_name)


def crowding(count: int) -> str | None:
    if count < 0.9 * _ADVISED_MAX:
        return None
    return (
        f"There are {count:,} partitions, and Dagster advises at most {_ADVISED_MAX:,}: its UI and backfills "
        "slow down beyond that. Give further collections a PDF_ASSETS_HOME and a Dagster instance of their "
        "own, and query the catalogues together with DuckDB's ATTACH."
    )


def register(
    instance: dg.DagsterInstance, settings: Settings, content_hashes: Sequence[str]
) -> Sequence[str]:
    """Add the keys that are new, and return all keys in Dagster's order."""
    with Locks(settings).shared("register"):
        known = instance.get_dynamic_partitions(settings.partitions_name)
        held = set(known)
        new = [key for key in dict.fromkeys(content_hashes) if key not in held]
        for start in range(0, len(new), _KEYS_A_STATEMENT):
            instance.add_dynamic_partitions(settings.partitions_name, new[start : start + _KEYS_A_STATEMENT])
    return [*known, *new]


def contiguous_ranges(all_keys: Sequence[str], wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    for is_wanted, neighbours in groupby(all_keys, set(wanted).__contains__):
        if is_wanted:
            keys = list(neighbours)
            yield keys[0], keys[-1]


def keys_of_run(context: dg.OpExecutionContext) -> Sequence[str]:
    """Give the run's partition keys.

    Raises `Failure` where Dagster would let a run succeed at doing nothing.
    """
    if not (context.has_partition_key or context.has_partition_key_range):
        raise dg.Failure(
            "No document was chosen. Pass --partition or --partition-range; "
            "`pdf-assets ingest --register-only` prints the ranges.",
            allow_retries=False,
        )
    if keys := context.partition_keys:
        return keys
    first, last = context.partition_key_range
    raise dg.Failure(
        f"The range {first}...{last} is empty, because its end was registered before its start.",
        allow_retries=False,
    )
