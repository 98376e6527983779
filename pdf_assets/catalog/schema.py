"""The tables. `docs/catalog.md` says what each column means."""

import polars as pl

FORMAT_VERSION = 5

TABLES: dict[str, dict[str, str]] = {
    "documents": {
        "content_hash": "VARCHAR",
        "name": "VARCHAR",
        "status": "VARCHAR",
        "error": "VARCHAR",
        "page_count": "INTEGER",
        "mime_type": "VARCHAR",
        "size_bytes": "BIGINT",
        "sha256": "VARCHAR",
        "is_repaired": "BOOLEAN",
        "is_encrypted": "BOOLEAN",
        "title": "VARCHAR",
        "author": "VARCHAR",
        "created_at": "TIMESTAMP",
        "modified_at": "TIMESTAMP",
        "properties": "JSON",
    },
    "sources": {
        "content_hash": "VARCHAR",
        "name": "VARCHAR",
        "uri": "VARCHAR",
        "path": "VARCHAR",
        "parent_hash": "VARCHAR",
        "collection": "VARCHAR",
        "owner": "VARCHAR",
        "submission": "VARCHAR",
        "record_number": "VARCHAR",
        "title": "VARCHAR",
        "metadata": "JSON",
        "url": "VARCHAR",
        "manifest": "VARCHAR",
        "manifest_row": "INTEGER",
        "error": "VARCHAR",
        "first_seen_at": "TIMESTAMP",
        "is_current": "BOOLEAN",
        "audience": "VARCHAR[]",
    },
    "stage_results": {
        "content_hash": "VARCHAR",
        "stage": "VARCHAR",
        "status": "VARCHAR",
        "error": "VARCHAR",
        "seconds": "DOUBLE",
        "is_lasting": "BOOLEAN",
    },
    "pages": {
        "content_hash": "VARCHAR",
        "page": "INTEGER",
        "text": "VARCHAR",
        "text_source": "VARCHAR",
        "ocr_reason": "VARCHAR",
        "is_unread": "BOOLEAN",
        "ocr_confidence": "DOUBLE",
        "ocr_engine": "VARCHAR",
        "error": "VARCHAR",
        "language": "VARCHAR",
    },
    "dates": {
        "content_hash": "VARCHAR",
        "page": "INTEGER",
        "value": "VARCHAR",
        "precision": "VARCHAR",
        "wording": "VARCHAR",
        "start_offset": "INTEGER",
        "end_offset": "INTEGER",
        "is_guess": "BOOLEAN",
    },
    "mentions": {
        "content_hash": "VARCHAR",
        "page": "INTEGER",
        "kind": "VARCHAR",
        "value": "VARCHAR",
        "wording": "VARCHAR",
        "start_offset": "INTEGER",
        "end_offset": "INTEGER",
        "note": "VARCHAR",
    },
    "messages": {
        "content_hash": "VARCHAR",
        "sender": "VARCHAR",
        "recipients": "VARCHAR[]",
        "subject": "VARCHAR",
        "date": "TIMESTAMP",
        "message_id": "VARCHAR",
        "in_reply_to": "VARCHAR",
        "thread": "VARCHAR",
    },
    "archived_links": {
        "content_hash": "VARCHAR",
        "url": "VARCHAR",
        "status": "VARCHAR",
        "archive_url": "VARCHAR",
        "error": "VARCHAR",
    },
    # What `Source.sighting` says of each source. Not for users.
    "internal.sightings": {"content_hash": "VARCHAR", "sighting": "VARCHAR", "is_current": "BOOLEAN"},
    # The state of each store folder that the rows above reflect. Not for users.
    "internal.revisions": {"content_hash": "VARCHAR", "revision": "VARCHAR"},
}

_POLARS_TYPES: dict[str, pl.DataType | type[pl.DataType]] = {
    "BIGINT": pl.Int64,
    "BOOLEAN": pl.Boolean,
    "DOUBLE": pl.Float64,
    "INTEGER": pl.Int32,
    "JSON": pl.String,
    "TIMESTAMP": pl.Datetime("us"),
    "VARCHAR": pl.String,
    "VARCHAR[]": pl.List(pl.String),
}


def creation_sql() -> str:
    statements = [
        "CREATE SCHEMA internal",
        f"CREATE TABLE internal.format AS SELECT {FORMAT_VERSION} AS version",
    ]
    for table, columns in TABLES.items():
        listed = ", ".join(f'"{name}" {kind}' for name, kind in columns.items())
        statements.append(f"CREATE TABLE {table} ({listed})")
    return ";\n".join(statements)


def polars_schema(table: str) -> pl.Schema:
    return pl.Schema({name: _POLARS_TYPES[kind] for name, kind in TABLES[table].items()})
