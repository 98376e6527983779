"""The documents that a batch has yet to take, to which those in hand may add."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence

from pdf_assets.store.document import Document


class Worklist:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._waiting = deque(documents)
        self._known = {document.content_hash for document in documents}
        self._in_hand = 0
        self._is_closed = False
        self._changed = threading.Condition()

    def take(self) -> Document | None:
        """None once there can be no more. Each that is taken must be finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or not self._in_hand or self._is_closed)
            if self._is_closed or not self._waiting:
                return None
            self._in_hand += 1
            return self._waiting.popleft()

    def finish(self, members: Iterable[Document]) -> None:
        with self._changed:
            new = [member for member in members if member.content_hash not in self._known]
            self._known.update(member.content_hash for member in new)
            self._waiting += new
            self._in_hand -= 1
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
