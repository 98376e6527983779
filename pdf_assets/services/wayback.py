"""The Wayback Machine's Save Page Now, version 2."""

from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from pdf_assets.services.http import AwayError, Breaker, new_session
from pdf_assets.settings import Settings

_OPTIONS = {
    "capture_all": "1",
    "if_not_archived_within": "14d",
    "skip_first_archive": "1",
    "js_behavior_timeout": "0",
}
_BUSY = ("error:user-session-limit", "limit of active sessions")
_PASSING = ("too-many-", "cannot-fetch", "job-failed", "soft-time-limit", "timeout", "unavailable", "gateway")
_SECONDS = 60
breaker = Breaker("Save Page Now")


class Capture(BaseModel):
    """`later` is a failure that may pass."""

    status: Literal["pending", "archived", "later", "refused"]
    job_id: str = ""
    timestamp: str = ""
    error: str | None = None


class SavePageNow:
    """Its methods return None while the service is too busy to say."""

    def __init__(self, settings: Settings) -> None:
        self._url, self._session = f"{settings.wayback_url.rstrip('/')}/save", new_session()
        keys = settings.wayback_keys.get_secret_value() if settings.wayback_keys else ""
        self._session.headers.update({"Accept": "application/json", "Authorization": f"LOW {keys}"})

    def close(self) -> None:
        self._session.close()

    def free_sessions(self) -> int:
        return max(0, int((self._ask("GET", "/status/user") or {}).get("available", 0)) - 1)

    def submit(self, url: str) -> Capture | None:
        reply = self._ask("POST", "", {"url": url, **_OPTIONS})
        if reply and "The same snapshot had been made" in str(reply.get("message")):
            return Capture(status="archived")
        return (reply and _capture(reply, str(reply.get("job_id") or ""))) or None

    def look_up(self, job_id: str) -> Capture | None:
        reply = self._ask("GET", f"/status/{quote(job_id, safe='')}")
        return (reply and _capture(reply, str(reply.get("original_job_id") or job_id))) or None

    def _ask(self, method: str, path: str, form: dict[str, str] | None = None) -> dict[str, Any] | None:
        reply = self._session.request(method, self._url + path, data=form, timeout=_SECONDS)
        if reply.status_code in (429, 502, 503, 504):
            return None
        if reply.status_code != 200 or not isinstance(said := reply.json(), dict):
            raise AwayError(f"Save Page Now answered {reply.status_code} {reply.reason}. Check wayback_keys.")
        return said


def _capture(reply: dict[str, Any], job_id: str) -> Capture | None:
    code, message = str(reply.get("status_ext") or ""), str(reply.get("message") or "")
    if reply.get("status") == "success":
        return Capture(status="archived", timestamp=str(reply.get("timestamp") or ""))
    if job_id and reply.get("status") != "error":
        return Capture(status="pending", job_id=job_id)
    if any(sign in code + message for sign in _BUSY):
        # A job that ended so has to be submitted again.
        return Capture(status="later", error=code or "busy") if job_id else None
    is_passing = not code or any(sign in code for sign in _PASSING)
    return Capture(status="later" if is_passing else "refused", error=code or "error:unknown")
