"""Make Dagster's daemon look at backfills more often than every 30 s, for which it has no setting."""

import sys

if "dagster._daemon" in sys.orig_argv:
    from dagster._daemon import backfill

    backfill.DEFAULT_DAEMON_INTERVAL_SECONDS = 4
