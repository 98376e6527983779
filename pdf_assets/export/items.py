"""The documents of an export, with what their sources say of them."""

import json
from typing import Any, NamedTuple

from pdf_assets.catalog.publish import open_catalog
from pdf_assets.catalog.queries import require_collection
from pdf_assets.settings import Settings
from pdf_assets.store.document import Document
from pdf_assets.store.store import Store

_ITEMS = """
    SELECT content_hash, coalesce(d.page_count, 0), d.error, any_value(message_id),
           list(s ORDER BY s.name != d.name, s.uri, s.manifest_row)
    FROM documents d JOIN sources s USING (content_hash) LEFT JOIN messages USING (content_hash)
    WHERE ($1 IS NULL OR collection = $1) AND ($2 OR d.page_count IS NOT NULL OR d.status != 'ok')
    GROUP BY content_hash, d.page_count, d.error ORDER BY min(s.uri), content_hash
"""


class Item(NamedTuple):
    document: Document
    page_count: int
    error: str | None
    message_id: str | None
    sources: list[dict[str, Any]]  # Rows of `sources`, of the collection alone.

    @property
    def name(self) -> str:
        return str(self.sources[0]["name"])


def list_items(settings: Settings, collection: str | None, *, containers: bool = False) -> list[Item]:
    store = Store(settings)
    with open_catalog(settings) as catalog:
        require_collection(catalog, collection)
        rows = catalog.execute(_ITEMS, [collection, containers]).fetchall()
    return [
        Item(
            store.document(key),
            pages,
            error,
            message_id,
            [s | {"metadata": json.loads(s["metadata"] or "{}")} for s in sources],
        )
        for key, pages, error, message_id, sources in rows
    ]
