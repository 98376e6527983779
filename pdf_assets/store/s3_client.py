"""Talk to S3: addresses, a client, listings, and its errors as ours."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, Self

import boto3
from botocore import exceptions
from botocore.config import Config
from s3transfer.exceptions import RetriesExceededError

from pdf_assets.core.errors import OutageError, RunError

Client = Any  # boto3 makes the class at run time.

_TRANSIENT_STATUSES = (408, 412, 429)
_TRANSIENT_CODES = ("RequestTimeout", "SlowDown")
_LOST_CONNECTION = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    RetriesExceededError,
)


class S3Address(NamedTuple):
    bucket: str
    key: str

    @classmethod
    def parse(cls, url: str) -> Self:
        """Parse an address, but not by the rules of URLs: `?`, `#` and `%` are ordinary in a key."""
        bucket, _, key = url.removeprefix("s3://").partition("/")
        return cls(bucket, key)

    @property
    def arguments(self) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.key}

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


class AccessError(RunError):
    """S3 understood the request and refused it, so it is no use trying again."""


class ObjectRefusedError(AccessError):
    """S3 accepted the credentials, and refused this one object."""


@cache
def s3_client(endpoint_url: str | None) -> Client:
    """Make a client. Credentials and the region come from AWS's usual variables and files."""
    config = Config(
        retries={"mode": "standard", "total_max_attempts": 4},
        connect_timeout=10,
        read_timeout=30,
        max_pool_connections=32,
        # Many compatible servers reject the checksums that boto3 otherwise adds.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session().client("s3", endpoint_url=endpoint_url, config=config)


@contextmanager
def s3_errors(address: S3Address) -> Iterator[None]:
    try:
        yield
    except _LOST_CONNECTION as error:
        raise OutageError(f"S3 did not answer for {address}: {error}. Run again once it is back.") from None
    except exceptions.ClientError as error:
        status, code = (
            error.response["ResponseMetadata"]["HTTPStatusCode"],
            error.response["Error"].get("Code"),
        )
        if status == 404 and code != "NoSuchBucket":
            raise FileNotFoundError(errno.ENOENT, "No such key", str(address)) from None
        if status >= 500 or status in _TRANSIENT_STATUSES or code in _TRANSIENT_CODES:
            raise OutageError(
                f"S3 answered {status} ({code}) for {address}. Run again once it is back."
            ) from None
        if code == "InvalidObjectState":
            raise ObjectRefusedError(f"{address} is in cold storage. Restore it, and it is taken.") from None
        kind = ObjectRefusedError if code == "AccessDenied" or str(code).startswith("KMS.") else AccessError
        raise kind(f"S3 refused {address}: {code}. Check the bucket and the credentials.") from None
    except exceptions.BotoCoreError as error:
        raise AccessError(f"S3 cannot be asked for {address}: {' '.join(str(error).split())}.") from None


def list_objects(client: Client, prefix: S3Address, **options: str) -> Iterator[dict[str, Any]]:
    pages = client.get_paginator("list_objects_v2").paginate(
        Bucket=prefix.bucket, Prefix=prefix.key, **options
    )
    with s3_errors(prefix):
        for page in pages:
            yield from page.get("Contents", ())
