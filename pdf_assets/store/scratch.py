"""Temporary files on the store's own file system, from where a rename is atomic."""

import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600
_BUFFER_BYTES = 1 << 18


class Scratch:
    """A folder of temporary files, each named after the process that answers for it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def new_path(self) -> Path:
        return self.folder / f"{socket.gethostname()}+{os.getpid()}+{uuid.uuid4().hex}"

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        """Yield a free path, and remove any file that is still there afterwards."""
        path = self.new_path()
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def staging(self, destination: Path) -> Iterator[Path]:
        """Yield a free path, whose file replaces `destination` if the block ends well."""
        with self.temporary() as path:
            yield path
            path.replace(destination)

    @contextmanager
    def writing(self, destination: Path) -> Iterator[IO[bytes]]:
        with self.staging(destination) as path, path.open("wb", buffering=_BUFFER_BYTES) as file:
            yield file

    def sweep(self) -> None:
        """Remove what dead processes left behind."""
        for path in self.folder.glob("*+*+*"):
            host, pid, _ = path.name.rsplit("+", 2)
            with suppress(FileNotFoundError):
                is_old = time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS
                if is_old or (host == socket.gethostname() and not psutil.pid_exists(int(pid))):
                    path.unlink()
