"""The built-in stages, one module an asset. Nothing here knows of Dagster."""

# Each is in the module of its name, and comes after what it needs. Neighbouring page stages share one pass.
BUILT_IN = (
    "raw_pdf",
    "split_pages",
    "thumbnails",
    "text",
    "ocr",
    "dates",
    "page_stream",
    "searchable_pdf",
    "mentions",
    "layout",
    "tables",
    "chunks",
    "similar_documents",
    "names",
    "renditions",
    "tei",
    "archived_links",
    "openaleph",
)
