"""One dynamic partition a document, keyed by its content hash."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import dagster as dg

from pdf_assets.store.store import Store

NAME = "documents"
document_partitions = dg.DynamicPartitionsDefinition(name=NAME)

_KEYS_A_STATEMENT = 10_000  # SQLite limits the parameters of a statement.


def register(instance: dg.DagsterInstance, store: Store, content_hashes: Sequence[str]) -> Sequence[str]:
    """Add the keys that are new, and return all keys in Dagster's order."""
    with store.scratch.lock("register"):
        known = instance.get_dynamic_partitions(NAME)
        held = set(known)
        new = [key for key in dict.fromkeys(content_hashes) if key not in held]
        for start in range(0, len(new), _KEYS_A_STATEMENT):
            instance.add_dynamic_partitions(NAME, new[start : start + _KEYS_A_STATEMENT])
    return [*known, *new]


def contiguous_ranges(all_keys: Sequence[str], wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    for is_wanted, neighbours in groupby(all_keys, set(wanted).__contains__):
        if is_wanted:
            keys = list(neighbours)
            yield keys[0], keys[-1]


def keys_of_run(context: dg.OpExecutionContext) -> Sequence[str]:
    """Raises `Failure` where Dagster would let a run succeed at doing nothing."""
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
