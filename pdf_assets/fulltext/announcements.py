"""Read the ids of new e-prints from a Kinesis stream, across all its shards, old and new."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import boto3
from botocore.config import Config

from pdf_assets.fulltext.names import Name
from pdf_assets.settings import Settings

_ENDED = "ended"
_MAX_RECORDS = 10_000
_READ_SECONDS = 0.2  # A shard allows five reads a second.
_EXPIRIES = 3


@dataclass
class Announcements:
    """`positions` has, by shard, the last sequence number read. Iterators expire, so none is kept."""

    positions: dict[str, str]
    identifiers: dict[str, None] = field(default_factory=dict)
    malformed: list[str] = field(default_factory=list)

    def add(self, shard: str, record: dict[str, Any]) -> None:
        self.positions[shard] = record["SequenceNumber"]
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            if Name("arxiv", identifier := json.loads(record["Data"])["document_id"]).is_valid:
                self.identifiers[identifier] = None
                return
        self.malformed.append(f"{shard}, record {record['SequenceNumber']}: {record['Data'][:200]!r}")


def kinesis_client(settings: Settings) -> Any:
    config = Config(retries={"mode": "standard"}, connect_timeout=5, read_timeout=10)
    return boto3.Session().client("kinesis", endpoint_url=settings.kinesis_endpoint_url, config=config)


def read(client: Any, stream: str, positions: dict[str, str], limit: int, seconds: float) -> Announcements:
    """Order does not matter to us, so a shard is read without waiting for its parents to end."""
    pages = client.get_paginator("list_shards").paginate(StreamName=stream)
    shards = [shard["ShardId"] for page in pages for shard in page["Shards"]]
    found = Announcements({shard: positions[shard] for shard in shards if shard in positions})
    deadline = time.monotonic() + seconds
    readers = [
        _reads(client, stream, shard, found, limit) for shard in shards if positions.get(shard) != _ENDED
    ]
    while readers and time.monotonic() < deadline and len(found.identifiers) < limit:
        readers = [reader for reader in readers if time.monotonic() < deadline and next(reader, False)]
        time.sleep(_READ_SECONDS * bool(readers))
    return found


def _reads(client: Any, stream: str, shard: str, found: Announcements, limit: int) -> Iterator[bool]:
    """Reads once a step, for as long as there may be more."""
    for _ in range(_EXPIRIES):
        start = {"ShardIteratorType": "TRIM_HORIZON"}
        if position := found.positions.get(shard):
            start = {"ShardIteratorType": "AFTER_SEQUENCE_NUMBER", "StartingSequenceNumber": position}
        iterator = client.get_shard_iterator(StreamName=stream, ShardId=shard, **start)["ShardIterator"]
        with suppress(client.exceptions.ExpiredIteratorException):
            while (room := limit - len(found.identifiers)) > 0:
                reply = client.get_records(ShardIterator=iterator, Limit=min(room, _MAX_RECORDS))
                for record in reply["Records"]:
                    found.add(shard, record)
                if not (iterator := reply.get("NextShardIterator")):
                    found.positions[shard] = _ENDED
                # An empty reply is not the end, unless it is also up to date.
                if not iterator or not (reply["Records"] or reply.get("MillisBehindLatest")):
                    return
                yield True
            return
