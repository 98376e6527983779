"""Give each member of a container its whole path."""

from pdf_assets.catalog.connection import Connection

_MAX_DEPTH = 64
_TAGS = " AND ".join(f"s.{tag} IS NOT DISTINCT FROM c.{tag}" for tag in ("owner", "submission", "collection"))
# A member inherits its container's owner and collection, and is given the path of a source that has those.
_ONE_LEVEL = f"""
    UPDATE sources s SET place = c.place || '/' || s.path FROM (
        SELECT content_hash, owner, submission, collection, arg_min(place, (NOT is_current, length(place),
        place)) AS place
        FROM sources WHERE content_hash IN (SELECT parent_hash FROM sources) GROUP BY ALL
    ) c WHERE s.parent_hash = c.content_hash AND {_TAGS} AND s.place != c.place || '/' || s.path
"""


def place_members(catalog: Connection) -> None:
    for _ in range(_MAX_DEPTH):
        if catalog.execute(_ONE_LEVEL).fetchall() == [(0,)]:
            return
