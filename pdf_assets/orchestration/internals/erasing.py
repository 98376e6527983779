"""Remove from Dagster's databases what they say of a forgotten document."""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sql
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    AssetKeyTable,
    SqlEventLogStorageTable,
)

from pdf_assets.orchestration.internals.event_log import NO_RUN

_FREE_TEXT = {"message", "user_message", "description", "text", "md_str"}


def erase_partition_events(instance: dg.DagsterInstance, partition: str) -> None:
    """Delete a partition's events.

    Dagster's own wipe of a partition is not implemented for any open-source storage.
    """
    storage, events, assets = instance.event_log_storage, SqlEventLogStorageTable, AssetKeyTable
    assert isinstance(storage, SqlEventLogStorage)
    its = events.c.partition == partition
    with storage.index_transaction() as connection:
        found = connection.execute(sql.select(events.c.run_id, events.c.asset_key).where(its)).all()
        _overwrite_deletions(connection)
        tags = AssetEventTagsTable
        connection.execute(tags.delete().where(tags.c.event_id.in_(sql.select(events.c.id).where(its))))
        connection.execute(events.delete().where(its))
        latest = assets.update().where(assets.c.last_materialization.contains(partition[:12]))
        connection.execute(latest.values(last_materialization=None))
    for run_id in {run_id for run_id, _ in found} if storage.is_run_sharded else ():
        with storage.run_connection(run_id) as connection:
            _overwrite_deletions(connection)
            connection.execute(events.delete().where(its))
    for key in filter(None, map(dg.AssetKey.from_db_string, {key for _, key in found})):
        storage.wipe_asset_cached_status(key)


def redact_run_events(
    instance: dg.DagsterInstance, lines: re.Pattern[str], partitions: Collection[str]
) -> None:
    """Blank the matching lines of runs' logs, errors and checks, and of these partitions' metadata.

    Those runs' captured output is dropped.
    """
    storage, events, checks = instance.event_log_storage, SqlEventLogStorageTable, AssetCheckExecutionsTable
    assert isinstance(storage, SqlEventLogStorage)
    run_ids, chosen = set(), events.c.partition.is_(None) | events.c.partition.in_(partitions)
    with storage.index_transaction() as connection:
        run_ids |= _redact_rows(connection, checks.c.evaluation_event, lines)
        run_ids |= _redact_rows(connection, events.c.event, lines, chosen)
    for run_id in instance.get_run_ids() if storage.is_run_sharded else ():
        with storage.run_connection(run_id) as connection:
            run_ids |= _redact_rows(connection, events.c.event, lines, chosen)
    # By their files, since our own instance has capture turned off.
    for run_id in run_ids - {NO_RUN}:
        shutil.rmtree(Path(instance.storage_directory(), run_id, "compute_logs"), ignore_errors=True)


def _redact_rows(
    connection: sql.Connection, column: sql.Column[str], lines: re.Pattern[str], *conditions: Any
) -> set[str]:
    """Blank the matching lines in one column, and return the ids of the runs that had any."""
    table, changes = column.table, []

    def redact(fields: dict[str, Any]) -> dict[str, Any]:
        for name in fields.keys() & _FREE_TEXT:
            if isinstance(text := fields[name], str) and lines.search(text):
                fields[name] = lines.sub("(forgotten)", text)
                changed.append(name)
        return fields

    query = sql.select(table.c.id, table.c.run_id, column).where(column.is_not(None), *conditions)
    for row_id, run_id, stored in connection.execute(query):
        changed: list[str] = []
        event = json.loads(stored, object_hook=redact)
        changes += [(row_id, run_id, json.dumps(event))] if changed else []
    _overwrite_deletions(connection)
    for row_id, _, redacted in changes:
        connection.execute(table.update().where(table.c.id == row_id).values({column: redacted}))
    return {run_id for _, run_id, _ in changes}


def _overwrite_deletions(connection: sql.Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
