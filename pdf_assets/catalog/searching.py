"""Open the search index. DuckDB is loaded only if the index has fallen behind the catalogue."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pdf_assets.catalog.sharing import pull
from pdf_assets.search.finder import Finder
from pdf_assets.search.schema import STATE_FILE, state_of
from pdf_assets.settings import Settings


def open_finder(settings: Settings) -> Finder:
    pull(settings)
    with suppress(FileNotFoundError):
        if (state := state_of(settings.catalog_path)) == (settings.index_path / STATE_FILE).read_text():
            return _finder(settings.index_path, state)
    from pdf_assets.catalog.publish import open_catalog, publish_index

    open_catalog(settings).close()
    publish_index(settings)
    return Finder(settings.index_path)


@lru_cache(maxsize=1)
def _finder(folder: Path, _state: str) -> Finder:
    return Finder(folder)
