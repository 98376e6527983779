"""The catalogue as Parquet."""

from pdf_assets.catalog.connection import quoted
from pdf_assets.catalog.coverage import IN_SCOPE, Scope
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import require_collection
from pdf_assets.catalog.schema import TABLES
from pdf_assets.export.destination import Destination
from pdf_assets.settings import Settings


def write_parquet(settings: Settings, scope: Scope, destination: Destination) -> list[str]:
    """Returns the names of the files."""
    names = []
    with open_catalog(settings) as catalog:
        require_collection(catalog, scope.collection)
        catalog.execute(f"CREATE TEMP TABLE chosen AS FROM sources WHERE {IN_SCOPE}", scope.parameters)
        for table in (table for table in TABLES if "." not in table):
            rows = (
                "FROM chosen" if table == "sources" else f"FROM {table} SEMI JOIN chosen USING (content_hash)"
            )
            names.append(f"{table}.parquet")
            with destination.staging(names[-1]) as draft:
                catalog.execute(f"COPY ({rows}) TO {quoted(draft)} (FORMAT parquet, COMPRESSION zstd)")
    return names
