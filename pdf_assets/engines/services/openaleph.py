"""Write fragments to a FollowTheMoney store in Postgres, and queue OpenAleph's `analyze` task for them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import sqlalchemy as sql
import xxhash

from pdf_assets.core.batches import batched
from pdf_assets.core.errors import DocumentError, RunError
from pdf_assets.core.settings import Settings

_QUEUE, _TASK = "analyze", "ftm_analyze.tasks.analyze"
_PRIORITY = 50  # The middle of those that OpenAleph draws.
_IN_A_TASK = ("contentHash", "fileName", "parent", "ancestors")  # Its worker reads the rest from the store.
_FRAGMENTS_A_STATEMENT = 500

_CREATE = """
    SELECT pg_advisory_xact_lock(hashtext('{table}'));
    CREATE TABLE IF NOT EXISTS {table} (
        id VARCHAR NOT NULL, origin VARCHAR NOT NULL, fragment VARCHAR NOT NULL,
        timestamp TIMESTAMP, entity JSONB, UNIQUE (id, origin, fragment)
    )
"""
_UPSERT = """
    INSERT INTO {table} AS stored (id, origin, fragment, timestamp, entity)
    SELECT given->>'id', given->>'origin', given->>'fragment', now() AT TIME ZONE 'UTC',
        given - 'id' - 'origin' - 'fragment'
    FROM jsonb_array_elements(CAST(:fragments AS JSONB)) AS given
    ON CONFLICT (id, origin, fragment) DO UPDATE SET timestamp = excluded.timestamp, entity = excluded.entity
    WHERE stored.entity IS DISTINCT FROM excluded.entity
"""
_DEFER = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, priority, queueing_lock, args)
    VALUES (:queue, :task, :priority, :lock, CAST(:arguments AS JSONB)) ON CONFLICT DO NOTHING
"""


def feed(settings: Settings, fragments: Iterable[dict[str, Any]]) -> tuple[int, bool]:
    """Write one document's fragments. Returns their number, and whether its task was queued.

    In one database both happen or neither, so the task is queued only if a fragment is new. In two, an
    earlier try may have died in between, so it is queued unless it is waiting already.
    """
    table = "_".join(re.findall("[a-z0-9]+", f"ftm {settings.openaleph_dataset}".lower()))
    url, queue_url = str(settings.openaleph_database_url), settings.openaleph_queue_url
    count, changed, files = 0, 0, []
    with _transaction(url, "openaleph_database_url") as store:
        if not sql.inspect(store).has_table(table):
            store.exec_driver_sql(_CREATE.format(table=table))
        for batch in batched(fragments, _FRAGMENTS_A_STATEMENT):
            changed += store.execute(
                sql.text(_UPSERT.format(table=table)), {"fragments": _json(batch)}
            ).rowcount
            files += [_stub(fragment) for fragment in batch if "contentHash" in fragment["properties"]]
            count += len(batch)
        if not queue_url or queue_url == url:
            return count, bool(changed) and _queue(store, settings, files)
    with _transaction(queue_url, "openaleph_queue_url") as queue:
        return count, _queue(queue, settings, files)


def _stub(fragment: dict[str, Any]) -> dict[str, Any]:
    properties = {name: values for name, values in fragment["properties"].items() if name in _IN_A_TASK}
    return {"id": fragment["id"], "schema": fragment["schema"], "properties": properties}


def _queue(database: sql.Connection, settings: Settings, files: list[dict[str, Any]]) -> bool:
    dataset, namespace = settings.openaleph_dataset, settings.openaleph_namespace
    payload = {"entities": files, "context": {"namespace": namespace} if namespace else {}}
    task = {"queue": _QUEUE, "task": _TASK}
    arguments = _json(task | {"dataset": dataset, "payload": payload})
    lock = f"pdf-assets {dataset} {xxhash.xxh3_128_hexdigest(arguments.encode())}"
    values = task | {"priority": _PRIORITY, "lock": lock, "arguments": arguments}
    return bool(database.execute(sql.text(_DEFER), values).rowcount)


def _json(value: object) -> str:
    """Spell it without NUL, which Postgres refuses in JSONB."""
    return re.sub(r"(\\\\)|\\u0000", r"\1", json.dumps(value))


@contextmanager
def _transaction(url: str, setting: str) -> Iterator[sql.Connection]:
    try:
        with _engine(url).begin() as connection:
            yield connection
    except sql.exc.DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        is_lasting = isinstance(error, sql.exc.DataError)
        raise DocumentError(
            f"OpenAleph's database ({setting}) said: {cause}.", is_lasting=is_lasting
        ) from None


@cache
def _engine(url: str) -> sql.Engine:
    try:
        return sql.create_engine(
            sql.make_url(url).set(drivername="postgresql+psycopg2"),
            pool_pre_ping=True,
            connect_args={"connect_timeout": 10, "options": "-c statement_timeout=120s"},
        )
    except ImportError:
        raise RunError("The asset openaleph needs an extra: pip install '.[openaleph]'.") from None
