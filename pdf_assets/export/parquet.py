"""The catalogue as Parquet."""

from pdf_assets.catalog.connection import quoted
from pdf_assets.catalog.coverage import IN_SCOPE, Scope
from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import require_collection
from pdf_assets.catalog.schema import public_tables, qualified
from pdf_assets.core.settings import Settings
from pdf_assets.export.destination import Destination


def write_parquet(settings: Settings, scope: Scope, destination: Destination) -> list[str]:
    """Write each table, and return the names of the files."""
    names = []
    with open_catalog(settings) as catalog:
        require_collection(catalog, scope.collection)
        catalog.execute(f"CREATE TEMP TABLE chosen AS FROM sources WHERE {IN_SCOPE}", scope.parameters)
        for table in public_tables(catalog):
            joined = f"FROM {qualified(table)} SEMI JOIN chosen USING (content_hash)"
            rows = "FROM chosen" if table == "sources" else joined
            names.append(f"{table}.parquet")
            with destination.staging(names[-1]) as draft:
                catalog.execute(f"COPY ({rows}) TO {quoted(draft)} (FORMAT parquet, COMPRESSION zstd)")
    return names
