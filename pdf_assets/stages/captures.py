"""Have addresses captured: each once, whichever documents name it, and within the service's limits."""

import hashlib
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime

from pdf_assets.services.http import AwayError
from pdf_assets.services.wayback import Capture, SavePageNow, breaker
from pdf_assets.settings import Settings
from pdf_assets.store.folder import Folder
from pdf_assets.store.store import Store

_POLL_SECONDS, _MAX_IDLE_POLLS = 3, 60
_TRIES_A_LINK = 3


class _Record(Capture):
    """Kept under a digest of the address, so that it says nothing of a document that was forgotten."""

    day: str = ""
    tries: int = 0


class Captures:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._store = settings, Store(settings)
        self._today = datetime.now(UTC).date().isoformat()

    def of(self, url: str) -> _Record | None:
        folder, name = self._place(url)
        with suppress(FileNotFoundError):
            return _Record.model_validate_json(folder.read(name))
        return None

    def request(self, urls: Sequence[str]) -> None:
        """Raises `AwayError` if some could not be seen through now. What was learnt is kept."""
        if not any(map(self._is_open, urls)):
            return
        with (
            self._store.locks.shared("wayback"),
            breaker.calling(),
            closing(SavePageNow(self._settings)) as api,
        ):
            records = {url: self.of(url) for url in urls if self._is_open(url)}
            pending = {url: r.job_id for url, r in records.items() if r and r.status == "pending"}
            waiting, idle_polls = deque(url for url in records if url not in pending), 0
            while pending or (waiting and self._left_today()):
                before = len(waiting), len(pending)
                self._poll(api, pending)
                self._submit(api, waiting, pending)
                idle_polls = idle_polls + 1 if before == (len(waiting), len(pending)) else 0
                if idle_polls > _MAX_IDLE_POLLS:
                    raise AwayError("Save Page Now is busy.")
                if pending or waiting:
                    time.sleep(_POLL_SECONDS * self._settings.retry_seconds)
        if waiting:
            raise AwayError("Today's captures are used up (wayback_captures_per_day).")

    def _submit(self, api: SavePageNow, waiting: deque[str], pending: dict[str, str]) -> None:
        room = min(len(waiting), self._settings.wayback_sessions - len(pending), self._left_today())
        for _ in range(room > 0 and min(room, api.free_sessions())):
            if not (capture := api.submit(waiting[0])):
                return
            self._store.folder("wayback").write(self._today, str(self._made_today() + 1).encode())
            self._note(url := waiting.popleft(), capture, is_new_try=True)
            if capture.status == "pending":
                pending[url] = capture.job_id

    def _poll(self, api: SavePageNow, pending: dict[str, str]) -> None:
        for url, job_id in list(pending.items()):
            if capture := api.look_up(job_id):
                pending[url] = capture.job_id
                if capture.status != "pending":
                    self._note(url, capture)
                    del pending[url]

    def _is_open(self, url: str) -> bool:
        """One that failed is tried again on another day."""
        record = self.of(url)
        return (
            not record
            or record.status == "pending"
            or (record.status == "later" and record.day < self._today)
        )

    def _note(self, url: str, capture: Capture, *, is_new_try: bool = False) -> None:
        tries = (earlier.tries if (earlier := self.of(url)) else 0) + is_new_try
        record = _Record(**capture.model_dump(), day=self._today, tries=tries)
        if record.status == "later" and tries >= _TRIES_A_LINK:
            record.status = "refused"
        folder, name = self._place(url)
        folder.save(name, record)

    def _left_today(self) -> int:
        return max(0, self._settings.wayback_captures_per_day - self._made_today())

    def _made_today(self) -> int:
        with suppress(FileNotFoundError):
            return int(self._store.folder("wayback").read(self._today))
        return 0

    def _place(self, url: str) -> tuple[Folder, str]:
        digest = hashlib.sha256(url.encode()).hexdigest()
        return self._store.folder(f"wayback/{digest[:2]}"), f"{digest}.json"
