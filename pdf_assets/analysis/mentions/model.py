"""One thing that a page mentions."""

from typing import Literal, NamedTuple

Kind = Literal["link", "email", "phone", "iban", "term", "person", "organisation", "place"]


class Mention(NamedTuple):
    """`value` is the same however it was written. One that only an annotation holds has no offsets."""

    kind: Kind
    value: str
    start: int | None = None
    end: int | None = None
    note: str | None = None

    def row(self, text: str) -> dict[str, object]:
        wording = None if self.start is None else text[self.start : self.end]
        place = {"wording": wording, "start_offset": self.start, "end_offset": self.end}
        return {"kind": self.kind, "value": self.value, **place, "note": self.note}
