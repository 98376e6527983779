"""The worker's side: run each function that arrives, and send back its result or its exception."""

import gc
import mmap
import os
import threading
import time
import traceback
import zipfile
from multiprocessing.connection import Connection

from isal import isal_zlib

from pdf_assets.workers.pulse import PULSE_BYTES, Pulse


def serve(connection_fd: int, pulse_fd: int, parent_pid: int) -> None:
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()
    zipfile.crc32 = isal_zlib.crc32  # type: ignore[attr-defined]  # The same sum, several times as fast.
    gc.set_threshold(20_000)  # Pages make many short-lived objects, and few cycles.
    connection, pulse = Connection(connection_fd), Pulse(mmap.mmap(pulse_fd, PULSE_BYTES))
    while True:
        function, arguments = connection.recv()
        try:
            connection.send((function(pulse, *arguments), None))
        except Exception as error:
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
            connection.send((None, error))


def _exit_with(parent_pid: int) -> None:
    """A parent that was killed cannot enforce deadlines, so do not outlive it."""
    while os.getppid() == parent_pid:
        time.sleep(0.5)
    os._exit(1)
