"""Every use of Dagster's private API, each under a contract test.

Stock Dagster spends some 400 ms a document on the events of this graph. What is here brings that
to a few. On an instance with other storage, everything stays correct and is only slower.
"""

import json
import logging
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sql
import yaml
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.events import (
    AssetMaterializationPlannedData,
    AssetObservationData,
    DagsterEventBatchMetadata,
    StepMaterializationData,
)
from dagster._core.instance.ref import InstanceRef
from dagster._core.remote_origin import RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    AssetKeyTable,
    DynamicPartitionsTable,
    SqlEventLogStorageTable,
)
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from dagster._serdes import ConfigurableClassData
from filelock import FileLock

from pdf_assets.core.settings import Settings

_FREE_TEXT = {"message", "user_message", "description", "text", "md_str"}
_BATCHED = [
    dg.DagsterEventType[f"ASSET_{kind}"]
    for kind in ("MATERIALIZATION", "MATERIALIZATION_PLANNED", "OBSERVATION")
]
_NO_RUN = ""
_ITERATION_SECONDS = 3
_last_millisecond: dict[dg.AssetKey | None, int] = {}


class _BatchingEventLog(ConsolidatedSqliteEventLogStorage):
    """One SQLite file, with pooled connections and a transaction a batch instead of several an event."""

    def __init__(self, base_dir: str) -> None:
        os.environ.setdefault("DAGSTER_EVENT_BATCH_SIZE", "2000")  # Dagster batches only if this is set.
        self._engine = sql.create_engine(
            sql.URL.create("sqlite", database=os.path.join(base_dir, "event_log.db")),
            max_overflow=-1,
            connect_args={"timeout": 120},
        )
        sql.event.listen(self._engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=NORMAL"))
        self._tables: set[str] = set()
        self._keys: dict[str, tuple[object, Sequence[str]]] = {}
        # The stock watcher waits for the database file to change, which open connections put off.
        self._watcher = SqlPollingEventWatcher(self)
        super().__init__(base_dir)

    @contextmanager
    def _connect(self) -> Iterator[sql.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables:
            self._tables = set(sql.inspect(self._engine).get_table_names())
        return table_name in self._tables

    def store_event_batch(self, events: Sequence[dg.EventLogEntry]) -> None:
        batched = [event for event in events if event.dagster_event_type in _BATCHED]
        if batched:
            rows = [self._event_to_row(event) for event in batched]
            with self._connect() as connection:
                connection.execute(SqlEventLogStorageTable.insert(), rows)
                # SQLite has one writer at a time, so the new ids are consecutive.
                last_id = connection.execute(
                    sql.select(sql.func.max(SqlEventLogStorageTable.c.id))
                ).scalar_one()
                ids = range(last_id - len(rows) + 1, last_id + 1)
                self._store_asset_event_tags(connection, batched, ids)
                latest = {(row["asset_key"], row["dagster_event_type"]): n for n, row in enumerate(rows)}
                for n in sorted(latest.values()):
                    self._store_asset_event(connection, batched[n], ids[n])
        for event in events:
            if event.dagster_event_type not in _BATCHED:
                self.store_event(event)

    def get_dynamic_partitions(self, partitions_def_name: str) -> Sequence[str]:
        """Give all the keys, reloading them only on a change, since Dagster asks dozens of times a run."""
        table = DynamicPartitionsTable
        ours = table.c.partitions_def_name == partitions_def_name
        with self._connect() as connection:
            count = connection.execute(sql.select(sql.func.count()).where(ours)).scalar()
            last = connection.execute(
                sql.select(table).where(ours).order_by(table.c.id.desc()).limit(1)
            ).first()
        if self._keys.get(partitions_def_name, (None,))[0] != (count, last):
            self._keys[partitions_def_name] = (
                (count, last),
                super().get_dynamic_partitions(partitions_def_name),
            )
        return list(self._keys[partitions_def_name][1])

    def watch(self, run_id: str, cursor: str | None, callback: Callable[..., Any]) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Callable[..., Any]) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self._engine.dispose()


class BatchingStorage(DagsterSqliteStorage):
    """Dagster's SQLite storage with the faster event log, in `Settings.dagster_home`."""

    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        history = os.path.join(base_dir, "history", "")
        os.makedirs(history, exist_ok=True)
        self.base_dir, self._inst_data = base_dir, inst_data
        with FileLock(os.path.join(history, "create.lock")), _whole_or_not_at_all(Path(base_dir)):
            self._run_storage = SqliteRunStorage.from_local(history)
            self._event_log_storage = _BatchingEventLog(history)  # type: ignore[assignment]
            self._schedule_storage = SqliteScheduleStorage.from_local(os.path.join(base_dir, "schedules"))
        super(DagsterSqliteStorage, self).__init__()  # type: ignore[no-untyped-call]

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {"base_dir": dg.Field(dg.StringSource, is_required=False)}

    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]
    ) -> "BatchingStorage":
        return cls(config_value.get("base_dir") or str(Settings().dagster_home), inst_data)


@contextmanager
def _whole_or_not_at_all(base_dir: Path) -> Iterator[None]:
    """Start afresh if the making of the databases was interrupted.

    Dagster makes its tables one by one, and takes a database that has the first for complete.
    """
    marker, databases = base_dir / "history" / "being-created", ("history/*.db*", "schedules/*.db*")
    if marker.exists():
        for file in [file for pattern in databases for file in base_dir.glob(pattern)]:
            file.unlink()
    elif not any(file for pattern in databases for file in base_dir.glob(pattern)):
        marker.touch()
    yield
    marker.unlink(missing_ok=True)


def has_batching_storage(instance: dg.DagsterInstance) -> bool:
    return isinstance(instance.event_log_storage, _BatchingEventLog)


def quiet_instance(dagster_home: Path) -> dg.DagsterInstance:
    """Open the instance without its capture of stdout and stderr, which would take the terminal from us."""
    no_capture = {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
    # Dagster takes the file's path for a glob pattern, and would miss it in a folder named "[2026]".
    file = dagster_home / "dagster.yaml"
    configured = yaml.safe_load(file.read_bytes()) if file.exists() else None
    overrides = (configured or {}) | {"compute_logs": no_capture, "telemetry": {"enabled": False}}
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(dagster_home), overrides=overrides))


def log_asset_events(
    context: dg.OpExecutionContext,
    events: Sequence[dg.AssetMaterialization] | Sequence[dg.AssetObservation],
    *,
    is_runless: bool = False,
) -> list[dg.DagsterEvent]:
    """Store events of one asset as a batch. The caller yields them, so that results list them too."""
    step = context.get_step_execution_context().step
    wrapped = [
        dg.DagsterEvent(
            event_type_value="ASSET_OBSERVATION"
            if isinstance(event, dg.AssetObservation)
            else "ASSET_MATERIALIZATION",
            job_name=context.job_name,
            step_handle=step.handle,
            node_handle=step.node_handle,
            step_kind_value=step.kind.value,
            event_specific_data=AssetObservationData(event)
            if isinstance(event, dg.AssetObservation)
            else StepMaterializationData(event),
        )
        for event in events
    ]
    _report(context.instance, _NO_RUN if is_runless else context.run.run_id, wrapped)
    return wrapped


def log_planned(
    context: dg.OpExecutionContext, key: dg.AssetKey, partitions: Sequence[str], *, is_runless: bool = False
) -> None:
    """Say that the run meant to make these partitions, so that they turn red when it fails.

    Planned by no run, they stay as they were whatever becomes of this one.
    """
    step_key = context.get_step_execution_context().step.key
    build = dg.DagsterEvent.build_asset_materialization_planned_event
    events = [build(context.job_name, step_key, AssetMaterializationPlannedData(key, p)) for p in partitions]
    _report(context.instance, _NO_RUN if is_runless else context.run.run_id, events)


def observe(instance: dg.DagsterInstance, events: Sequence[dg.AssetObservation]) -> None:
    """Store observations of one asset as a batch, outside any run."""
    data = map(AssetObservationData, events)
    _report(
        instance, _NO_RUN, [dg.DagsterEvent("ASSET_OBSERVATION", "", event_specific_data=d) for d in data]
    )


def _report(instance: dg.DagsterInstance, run_id: str, events: Sequence[dg.DagsterEvent]) -> None:
    if not events:
        return
    batch, key = uuid.uuid4().hex, events[0].asset_key
    # The UI shows one event of an asset for each millisecond.
    start = max(int(time.time() * 1000) - len(events) - 1, _last_millisecond.get(key, 0))
    _last_millisecond[key] = start + len(events)
    for number, event in enumerate(events, start=1):
        place = DagsterEventBatchMetadata(batch, number == len(events))
        instance.report_dagster_event(event, run_id, logging.DEBUG, place, (start + number + 0.5) / 1000)


def latest_event_ids(
    instance: dg.DagsterInstance, key: dg.AssetKey, partitions: set[str], *, is_observed: bool = False
) -> Mapping[str, int]:
    kind = dg.DagsterEventType["ASSET_OBSERVATION" if is_observed else "ASSET_MATERIALIZATION"]
    return instance.get_latest_storage_id_by_partition(key, kind, partitions)


def observed_versions(
    instance: dg.DagsterInstance, key: dg.AssetKey, partitions: Sequence[str]
) -> dict[str, str]:
    tag, kind = "dagster/data_version", dg.DagsterEventType.ASSET_OBSERVATION
    found = instance.event_log_storage.get_latest_tags_by_partition(key, kind, [tag], partitions)
    return {partition: tags[tag] for partition, tags in found.items()}


def config_of_step(context: dg.OpExecutionContext, name: str) -> Mapping[str, Any]:
    """Give another step's config, with its references to the environment resolved."""
    step = context.get_step_execution_context().resolved_run_config.ops.get(name)
    return step.config if step and isinstance(step.config, Mapping) else {}


def narrow_backfill(
    context: dg.OpExecutionContext, without: Collection[dg.AssetKey] = ()
) -> set[dg.AssetKey]:
    """Take these assets out of the run's backfill, and return those that it still targets.

    The daemon writes back what it read at the start of its iteration, so the change is checked after a while.
    """
    while (backfill := context.instance.get_backfill(context.run.tags.get("dagster/backfill", ""))) and (
        data := backfill.asset_backfill_data
    ):
        kept = set(data.target_subset.asset_keys).difference(without)
        if not kept or kept == data.target_subset.asset_keys:
            return kept
        data = data._replace(
            target_subset=data.target_subset.filter_asset_keys(kept),
            requested_subset=data.requested_subset.filter_asset_keys(kept),
        )
        context.instance.update_backfill(backfill._replace(asset_backfill_data=data))
        time.sleep(_ITERATION_SECONDS)
    return set()


def place_run(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> None:
    """Record the sensor's code location as that of a finished run, without which it cannot be re-executed."""
    if context.code_location_origin and context.repository_name:
        repository = RemoteRepositoryOrigin(context.code_location_origin, context.repository_name)
        context.instance.add_run_tags(run.run_id, {".dagster/repository": repository.get_label()})
        context.instance.run_storage.replace_job_origin(run, RemoteJobOrigin(repository, run.job_name))


def serve_ui(module: str, port: int) -> None:
    """Do what `dagster dev` and `dg dev` do. The first is superseded, and the second needs a project."""
    from dagster._cli.dev import dev_command_impl
    from dagster_shared.cli import WorkspaceOpts

    workspace = WorkspaceOpts(module_name=[module])
    dev_command_impl("warning", "info", "colored", str(port), "127.0.0.1", False, None, False, workspace)


def silent_output(name: str, value: object = None) -> dg.Output[object]:
    """An output that lets downstream steps run, but does not mark the run's whole range as materialized."""
    return dg.Output(value, name, metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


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
    for run_id in run_ids - {_NO_RUN}:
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
