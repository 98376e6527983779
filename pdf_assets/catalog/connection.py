"""Open a catalogue file, without letting DuckDB download anything."""

from pathlib import Path

import duckdb

from pdf_assets.errors import UsageError

Connection = duckdb.DuckDBPyConnection

# A checkpoint rewrites whole groups in memory. At DuckDB's 122,880 rows, one of pages takes a gigabyte.
_GROUP_ROWS = 8192


def connect(path: Path, *, read_only: bool = True) -> Connection:
    """A connection to the file as it is now.

    Attaching it to a private database escapes DuckDB's cache of open files, which would keep serving
    the catalogue that another connection of this process opened before the last publication.
    """
    if read_only and not path.exists():
        raise UsageError(f"There is no catalogue at {path}. Run `pdf-assets ingest`, or set PDF_ASSETS_HOME.")
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": f"{path}.tmp"}
    )
    # Only drafts are written, and one that is cut short is thrown away, so a log would serve nothing.
    mode = "READ_ONLY true" if read_only else f"RECOVERY_MODE no_wal_writes, ROW_GROUP_SIZE {_GROUP_ROWS}"
    connection.execute(f"ATTACH {quoted(path)} AS catalog (TYPE duckdb, {mode}); USE catalog")
    return connection


def quoted(path: Path) -> str:
    """For the statements that take no parameter."""
    return "'" + str(path).replace("'", "''") + "'"
