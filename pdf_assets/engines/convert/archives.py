"""ZIP, TAR, 7z, and single compressed files."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

import pyzipper

from pdf_assets.engines.convert.base import Sample, Task

EXTENSIONS = {"tar": "application/x-tar"}
_STARTS = {
    **dict.fromkeys((b"PK\3\4", b"PK\5\6"), "application/zip"),
    b"7z\xbc\xaf\x27\x1c": "application/x-7z-compressed",
    b"\x1f\x8b": "application/gzip",
    b"\xfd7zXZ\0": "application/x-xz",
    **{b"BZh%d1AY" % level: "application/x-bzip2" for level in range(1, 10)},
}
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    "application/gzip": gzip.open,
    "application/x-xz": lzma.open,
    "application/x-bzip2": bz2.open,
}
_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800


def recognise(sample: Sample) -> str | None:
    if unpacked_head(sample)[257:262] == b"ustar":
        return "application/x-tar"
    return _by_start(sample)


def unpacked_head(sample: Sample) -> bytes:
    if decompress := _DECOMPRESSORS.get(_by_start(sample) or ""):
        with suppress(OSError, EOFError, lzma.LZMAError, zlib.error), decompress(sample.path) as file:
            return bytes(file.read(512))
    return sample.head


def convert(task: Task) -> None:
    if task.mime_type == "application/zip":
        _open_zip(task)
    elif task.mime_type == "application/x-tar":
        _open_tar(task)
    elif task.mime_type == "application/x-7z-compressed":
        from pdf_assets.engines.convert.sevenzip import open_7z  # py7zr is slow to load.

        open_7z(task)
    else:
        name = task.sample.name.rpartition(".")[0] or task.sample.name
        task.members.add(name, partial(_DECOMPRESSORS[task.mime_type], task.sample.path))


def _by_start(sample: Sample) -> str | None:
    return next((mime_type for start, mime_type in _STARTS.items() if sample.head.startswith(start)), None)


def _open_tar(task: Task) -> None:
    with tarfile.open(task.sample.path, "r:*") as archive:
        for member in archive:
            if member.isfile():
                task.members.expect(0, member.size)
                task.members.add(member.name, partial(archive.extractfile, member))  # type: ignore[arg-type]


def _open_zip(task: Task) -> None:
    with zipfile.ZipFile(task.sample.path) as plain:
        is_encrypted = any(member.flag_bits & _IS_ENCRYPTED for member in plain.infolist())
    # Only pyzipper reads AES.
    with (pyzipper.AESZipFile if is_encrypted else zipfile.ZipFile)(task.sample.path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        task.members.expect(len(members), sum(member.file_size for member in members))
        for member in members:
            name = member.filename
            if not member.flag_bits & _HAS_UTF8_NAME:
                with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                    name = name.encode("cp437").decode()
            task.members.add(name, partial(_unlocked, task, archive, member))


def _unlocked(task: Task, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if not member.flag_bits & _IS_ENCRYPTED:
        return archive.open(member)
    for password in task.passwords:
        with suppress(RuntimeError):
            return archive.open(member, pwd=password.encode())
    raise task.locked()
