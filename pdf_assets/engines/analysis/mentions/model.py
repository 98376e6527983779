"""One thing that a page mentions."""

from typing import Literal, NamedTuple

Kind = Literal["link", "email", "phone", "iban", "term", "person", "organisation", "place"]


class Mention(NamedTuple):
    """Something found on a page.

    `value` is the same however it was written. One that only an annotation holds has no offsets.
    """

    kind: Kind
    value: str
    start: int | None = None
    end: int | None = None
    note: str | None = None
