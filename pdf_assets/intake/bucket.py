"""List and read the objects under a prefix of an S3 bucket."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pdf_assets.core.errors import DocumentError, OutageError
from pdf_assets.core.filenames import is_litter
from pdf_assets.core.settings import MEGABYTE, Settings
from pdf_assets.intake.remote import BusyError, Remote
from pdf_assets.store.records import Source
from pdf_assets.store.s3_client import (
    Client,
    ObjectRefusedError,
    S3Address,
    list_objects,
    s3_errors,
)
from pdf_assets.store.store import is_store_key


def bucket_sources(client: Client, url: str, settings: Settings, after: str = "") -> Iterator[Source]:
    """List the object of this key, and those in the folder of this name, in key order from the URI `after`
    on.
    """
    prefix = S3Address.parse(url)
    folder = prefix.key.rstrip("/") + "/" if prefix.key else ""
    is_ours = _store_filter(settings.store_url, str(S3Address(prefix.bucket, folder)))
    start = {"StartAfter": S3Address.parse(after).key} if after else {}
    for item in list_objects(client, prefix, **start):
        key = item["Key"]
        uri, is_inside = str(S3Address(prefix.bucket, key)), key.startswith(folder)
        if is_ours(uri) or (not item["Size"] and _is_folder_marker(client, S3Address(prefix.bucket, key))):
            continue
        if key == prefix.key or (is_inside and not any(map(is_litter, key[len(folder) :].split("/")))):
            name = key.rstrip("/").rpartition("/")[2]
            yield Source(
                name=name,
                uri=uri,
                path=key[len(folder) :] or None,
                size_bytes=item["Size"],
                version=_version(item["ETag"], item["Size"]),
            )


@contextmanager
def open_object(client: Client, uri: str) -> Iterator[Remote]:
    address = S3Address.parse(uri)
    try:
        with s3_errors(address):
            reply = client.get_object(**address.arguments)
            with reply["Body"]:
                # The reply's version, not the listing's: the key may have been overwritten in between.
                size = reply["ContentLength"]
                yield Remote(reply["Body"].iter_chunks(MEGABYTE), size, _version(reply["ETag"], size))
    except FileNotFoundError:
        raise DocumentError("It is not in the bucket, or no longer.", is_lasting=False) from None
    except ObjectRefusedError as error:  # A restore, or a change of policy, leaves the key's ETag as it is.
        raise DocumentError(str(error), is_lasting=False) from None
    except OutageError as error:
        next(list_objects(client, address), None)  # Breaks the run unless this key alone is at fault.
        raise BusyError(str(error)) from None


def _store_filter(store_url: str | None, listed: str) -> Callable[[str], bool]:
    """A test for the store's own objects. A store at or above the listed folder shares it with inputs."""
    if not store_url:
        return lambda _: False
    root = store_url.rstrip("/") + "/"
    is_shared = listed.startswith(root)
    return lambda uri: uri.startswith(root) and (not is_shared or is_store_key(uri.removeprefix(root)))


def _is_folder_marker(client: Client, empty: S3Address) -> bool:
    """Say whether an empty object only marks a folder.

    Consoles, Hadoop, s3fs and some providers each mark a folder with an empty object.
    """
    name = empty.key.rpartition("/")[2]
    if name in ("", ".bzEmpty", ".emptyFolderPlaceholder") or name.endswith("_$folder$"):
        return True
    return "." not in name and any(list_objects(client, empty._replace(key=f"{empty.key}/")))


def _version(etag: str, size: int) -> str:
    return " ".join([etag.strip('"'), str(size)])
