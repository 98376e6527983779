"""Show how far an ingest has got: a bar on a terminal, an occasional line in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_LOG_SECONDS = 10


class ProgressBar:
    def __init__(self, title: str, total: int, unit: str) -> None:
        self._title, self.total, self._unit = title, total, unit
        self._started = self._logged = time.monotonic()
        self._bar = Progress(
            TextColumn(title),
            BarColumn(bar_width=None),
            TextColumn("{task.description}"),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("", total=total)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, done: float, pages: int | None = None) -> None:
        now = time.monotonic()
        is_due = now - self._logged > (_LOG_SECONDS if self._bar.disable else 0.2)
        if not is_due:
            return
        self._logged, seconds = now, now - self._started
        parts = [f"{int(done):,}/{self.total:,} {self._unit}"]
        if pages is not None:
            parts.append(f"{pages / seconds:,.1f} pages/s")
        if done:
            parts.append(f"{timedelta(seconds=round(seconds * (self.total - done) / done))} left")
        if self._bar.disable:
            print(f"{self._title}: {', '.join(parts)}", file=sys.stderr)
        else:
            self._bar.update(
                self._task, total=self.total, completed=done, description=", ".join(parts), refresh=True
            )
