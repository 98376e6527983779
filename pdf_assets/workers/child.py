"""The worker's side: run each function that arrives, and send back its result or its exception."""

import faulthandler
import gc
import mmap
import os
import threading
import time
import traceback
import zipfile
from multiprocessing.connection import Connection

from isal import isal_zlib

from pdf_assets.workers.heartbeat import HEARTBEAT_BYTES, Heartbeat


def serve(connection_fd: int, heartbeat_fd: int, parent_pid: int) -> None:
    faulthandler.enable(all_threads=False)  # So that a crash in native code says which call it was.
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()
    zipfile.crc32 = isal_zlib.crc32  # type: ignore[attr-defined]  # The same sum, several times as fast.
    gc.set_threshold(20_000)  # Pages make many short-lived objects, and few cycles.
    connection, heartbeat = Connection(connection_fd), Heartbeat(mmap.mmap(heartbeat_fd, HEARTBEAT_BYTES))
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(heartbeat, *arguments), None))
        except Exception as error:
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
            connection.send((None, error))


def _exit_with(parent_pid: int) -> None:
    """Exit when the parent does, since a dead one cannot enforce deadlines."""
    while os.getppid() == parent_pid:
        time.sleep(0.5)
    os._exit(1)
