"""Pass what the pipeline and the workers log on to the Dagster run."""

import logging
import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import QueueHandler

import dagster as dg

_LOGGERS = ("pdf_assets.pipeline", "pdf_assets.workers")


@contextmanager
def forwarding_logs(context: dg.OpExecutionContext) -> Iterator[Callable[[], None]]:
    """Yield a function that logs what has come since its last call. Only the step's thread may log."""
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handler = QueueHandler(records)

    def flush() -> None:
        while not records.empty():
            record = records.get()
            context.log.log(record.levelno, "%s", record.getMessage())

    for name in _LOGGERS:
        logging.getLogger(name).addHandler(handler)
    try:
        yield flush
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeHandler(handler)
        flush()
