"""Keep `similar_documents` up to date. Only the documents that changed are compared, and only with a few."""

from collections.abc import Iterable

import polars as pl

from pdf_assets.catalog.connection import Connection
from pdf_assets.engines.analysis.changes import Token, tokens_of
from pdf_assets.engines.analysis.likeness import similarity

_CROWD = 200  # A band that more texts share is a form's, or a letterhead's.
_MOST_COMPARED, _MOST_TWINS = 10, 100
_MOST_PAGES = 300
_WORDS_KEPT = 300_000  # Of texts that were read, since each may be compared again.

# Documents with the same words count as one text, which the lowest hash stands for.
_CANDIDATES = f"""
    WITH own AS (SELECT DISTINCT digest, unnest(bands) AS band FROM internal.sketches SEMI
        JOIN changed USING (content_hash)),
    others AS (
        SELECT DISTINCT digest, band FROM (SELECT digest, unnest(bands) AS band
            FROM internal.sketches) SEMI JOIN own USING (band)
    ),
    pairs AS (
        SELECT own.digest, o.digest AS other, count(*) AS shared
        FROM own JOIN (FROM others QUALIFY count(*) OVER (PARTITION BY band) <= {_CROWD}) o USING (band)
        WHERE own.digest != o.digest GROUP BY 1, 2
        QUALIFY row_number() OVER (PARTITION BY own.digest ORDER BY shared DESC, other) <= {_MOST_COMPARED}
    ),
    texts AS (
        SELECT digest, min(content_hash) AS key FROM internal.sketches
        WHERE digest IN (SELECT digest FROM pairs UNION SELECT other FROM pairs) GROUP BY 1
    )
    SELECT a.digest, b.digest, a.key, b.key
    FROM (SELECT DISTINCT least(digest, other) AS low, greatest(digest, other) AS high FROM pairs)
    JOIN texts a ON a.digest = low JOIN texts b ON b.digest = high
"""
_TEXTS = f"""
    CREATE OR REPLACE TEMP TABLE compared AS
    SELECT content_hash, page, text, text_source LIKE '%ocr' AS is_ocr
    FROM pages WHERE page <= {_MOST_PAGES}
        AND content_hash IN (SELECT old FROM candidates UNION SELECT new FROM candidates)
    ORDER BY content_hash
"""
_INSERT = f"""
    INSERT INTO similar_documents
    WITH own AS (SELECT content_hash, digest FROM internal.sketches SEMI JOIN changed USING (content_hash)),
    alike AS (
        SELECT one AS digest, other, similarity FROM verdicts UNION SELECT other, one, similarity
            FROM verdicts
        UNION SELECT digest, digest, 1 FROM own
    ),
    partners AS (
        SELECT content_hash AS other_hash, digest AS other FROM internal.sketches
            WHERE digest IN (SELECT other FROM alike)
        QUALIFY row_number() OVER (PARTITION BY digest ORDER BY content_hash) <= {_MOST_TWINS}
    ),
    pairs AS (
        SELECT content_hash, other_hash, similarity FROM own JOIN alike USING (digest)
            JOIN partners USING (other)
        WHERE content_hash != other_hash
    )
    FROM pairs UNION SELECT other_hash, content_hash, similarity FROM pairs
"""


def refresh_similar(catalog: Connection, content_hashes: Iterable[str]) -> None:
    changed = pl.DataFrame({"content_hash": list(content_hashes)}, {"content_hash": pl.String})
    catalog.register("incoming", changed.__arrow_c_stream__())
    catalog.execute("CREATE OR REPLACE TEMP TABLE changed AS FROM temp.incoming")
    catalog.execute(
        "DELETE FROM similar_documents WHERE content_hash IN (FROM changed) OR other_hash IN (FROM changed)"
    )

    catalog.execute(f"CREATE OR REPLACE TEMP TABLE candidates (one, other, old, new) AS {_CANDIDATES}")
    if candidates := catalog.execute("FROM candidates ORDER BY ALL").fetchall():
        catalog.execute(_TEXTS)
    kept: dict[str, tuple[list[Token], list[str]]] = {}

    def read(content_hash: str) -> tuple[list[Token], list[str]]:
        if content_hash not in kept:
            query = "SELECT text, is_ocr FROM compared WHERE content_hash = ? ORDER BY page"
            pages = catalog.execute(query, [content_hash]).fetchall()
            kept[content_hash] = tokens_of(pages), [text for text, _ in pages]
        return kept[content_hash]

    verdicts = []
    for one, other, old, new in candidates:
        if sum(len(tokens) for tokens, _ in kept.values()) > _WORDS_KEPT:
            kept.clear()
        if (share := similarity(read(old)[0], read(new)[0], read(old)[1])) is not None:
            verdicts.append((one, other, share))
    frame = pl.DataFrame(
        verdicts, {"one": pl.String, "other": pl.String, "similarity": pl.Float64}, orient="row"
    )
    catalog.register("incoming", frame.__arrow_c_stream__())
    catalog.execute("CREATE OR REPLACE TEMP TABLE verdicts AS FROM temp.incoming")
    catalog.execute(_INSERT)
