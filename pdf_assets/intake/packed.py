"""Hold very many sources in little memory."""

import pickle
import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from pdf_assets.store.records import Source

_BATCH = 1000


class PackedSources(Collection[Source]):
    """Sources in order, compressed in batches. As an object, each takes 2 KB."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._batches, self._count, remaining = list[bytes](), 0, iter(sources)
        while batch := list(islice(remaining, _BATCH)):
            self._batches.append(zlib.compress(pickle.dumps(batch), 1))
            self._count += len(batch)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Source]:
        for batch in self._batches:
            yield from pickle.loads(zlib.decompress(batch))

    def __contains__(self, source: object) -> bool:
        return any(source == own for own in self)
