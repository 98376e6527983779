"""Count what has been unpacked from one input, over all the containers inside it."""

from contextlib import suppress
from typing import Self

from pydantic import BaseModel, ValidationError

from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.layout import EXPANSION_RECORD
from pdf_assets.store.store import Store


class Usage(BaseModel, frozen=True):
    members: int = 0
    size_bytes: int = 0

    def plus(self, other: Self, sign: int = 1) -> "Usage":
        return Usage(
            members=max(0, self.members + sign * other.members),
            size_bytes=max(0, self.size_bytes + sign * other.size_bytes),
        )


class _Record(BaseModel):
    total: Usage = Usage()  # Of this container and all inside it, if it is an outermost one.
    own: dict[str, Usage] = {}  # This container's part in the total of an outermost one, by its hash.


class Expansion:
    """One container's account with the outermost input. Workers that unpack its other containers share it."""

    def __init__(self, store: Store, container: DocumentFolder) -> None:
        self._store, self._container = store, container
        self.outermost = _outermost(store, container)
        self.is_nested = self.outermost.content_hash != container.content_hash
        self.charged = _read(container).own.get(self.outermost.content_hash, Usage())
        self.of_others = _read(self.outermost).total.plus(self.charged, -1)

    def charge(self, usage: Usage) -> None:
        """Replace what this container was charged before, and learn what the others have used since."""
        with self._store.locks.shared(f"expansion-{self.outermost.content_hash[:2]}"):
            outer = _read(self.outermost)
            inner = _read(self._container) if self.is_nested else outer
            self.of_others = outer.total.plus(self.charged, -1)
            outer.total = self.of_others.plus(usage)
            inner.own[self.outermost.content_hash] = self.charged = usage
            # In this order, a crash in between counts too little, and so cannot refuse a good input.
            if self.is_nested:
                self._container.save(EXPANSION_RECORD, inner)
            self.outermost.save(EXPANSION_RECORD, outer)


def _read(document: DocumentFolder) -> _Record:
    with suppress(FileNotFoundError, ValidationError):
        return _Record.model_validate_json(document.read(EXPANSION_RECORD))
    return _Record()


def _outermost(store: Store, document: DocumentFolder) -> DocumentFolder:
    """Follow the shortest way out. A container that was also ingested by itself is its own outermost."""
    seen = {document.content_hash}
    while nearest := min(document.sources(), key=lambda source: source.depth, default=None):
        if not (key := nearest.parent_hash) or key in seen or not (parent := store.document(key)).is_archived:
            break
        seen.add(key)
        document = parent
    return document
