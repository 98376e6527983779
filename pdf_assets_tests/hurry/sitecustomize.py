"""Hurry the Python processes that the tests start."""

import gc
import sys

gc.set_threshold(100_000)  # As `pdf-assets` does, to import Dagster faster.

if "dagster._daemon" in sys.orig_argv:  # It has no setting for this, and waits 30 s.
    from dagster._daemon import backfill

    backfill.DEFAULT_DAEMON_INTERVAL_SECONDS = 4
