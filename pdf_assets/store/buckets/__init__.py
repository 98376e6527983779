"""Object stores: S3 and Google Cloud Storage, each through its makers' library, which is slow to load."""

from functools import cache
from typing import Any

from pdf_assets.core.errors import UsageError
from pdf_assets.store.buckets.base import Buckets


def buckets_at(url: str, s3_endpoint_url: str | None, s3_client: Any = None) -> Buckets:
    """Give the service of an address. `s3_client` is a boto3 client to use instead of ours."""
    if url.startswith("gs://"):
        return _google()
    from pdf_assets.store.buckets import s3

    return s3.S3Buckets(s3_client or s3.s3_client(s3_endpoint_url))


@cache
def _google() -> Buckets:
    try:
        from pdf_assets.store.buckets.gcs import GcsBuckets
    except ImportError:
        raise UsageError("A gs:// address needs the extra `gcs`: pip install '.[gcs]'.") from None
    return GcsBuckets()
