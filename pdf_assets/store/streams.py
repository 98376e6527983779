"""Where a document's page streams are kept: ours, and those that users' assets return."""

from collections.abc import Sequence
from urllib.parse import quote


def stream_file(asset_key: Sequence[str]) -> str:
    return "+".join(quote(part, safe="") for part in asset_key) + ".frames"
