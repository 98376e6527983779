"""The findings that follow from a setting: pages that OCR read with less than `ocr_min_confidence`."""

from pdf_assets.catalog.connection import Connection

_DOUBTFUL = """
    SELECT content_hash, page, 'low_confidence' AS kind,
           'OCR read it with a confidence of ' || floor(ocr_confidence)::INT || '.'
               AS detail, NULL::FLOAT[] AS box
    FROM pages WHERE ocr_confidence < $min_confidence
"""
# The table as it would be under `$min_confidence`.
FINDINGS_NOW = f"(FROM findings WHERE kind != 'low_confidence' UNION ALL {_DOUBTFUL})"


def refresh_doubtful_pages(catalog: Connection, min_confidence: float | None) -> None:
    catalog.execute("DELETE FROM findings WHERE kind = 'low_confidence'")
    for query in (
        f"INSERT INTO findings {_DOUBTFUL}",
        "UPDATE internal.thresholds SET min_confidence = $min_confidence",
    ):
        catalog.execute(query, {"min_confidence": min_confidence})
