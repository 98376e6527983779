"""The queue of a batch's documents, to which containers add their members."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence

from pdf_assets.store.document import DocumentFolder


class WorkQueue:
    def __init__(self, documents: Sequence[DocumentFolder]) -> None:
        self._waiting = deque(documents)
        self._known = {document.content_hash for document in documents}
        self._taken = 0
        self._is_closed = False
        self._changed = threading.Condition()

    def take(self) -> DocumentFolder | None:
        """Give the next document, or None once there can be no more. Each that is taken must be finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._taken or self._is_closed)
            if self._is_closed or not self._waiting:
                return None
            self._taken += 1
            return self._waiting.popleft()

    def finish(self, members: Iterable[DocumentFolder]) -> None:
        with self._changed:
            new = [member for member in members if member.content_hash not in self._known]
            self._known.update(member.content_hash for member in new)
            self._waiting += new
            self._taken -= 1
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
