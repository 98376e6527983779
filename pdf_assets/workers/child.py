"""The worker's side: run each function that arrives, and send back its result or its exception."""

import mmap
import os
import threading
import time
import traceback
from multiprocessing.connection import Connection

from pdf_assets.workers.pulse import PULSE_BYTES, Pulse


def serve(connection_fd: int, pulse_fd: int, parent_pid: int) -> None:
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()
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
