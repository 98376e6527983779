"""A user's module of stages."""

import datetime
import os
import signal
from collections.abc import Iterator

import pydantic

import pdf_assets


class Shout(pydantic.BaseModel):
    page: int
    word: str


class ShoutSettings(pydantic.BaseModel):
    min_length: int = 2
    ignored: frozenset[str] = frozenset({"I", "A", "OK", "PS"})


@pdf_assets.stage(version="1")
def shouts(document: pdf_assets.Document, settings: ShoutSettings) -> Iterator[Shout]:
    """Words in capitals."""
    for page in document.pages():
        for word in page.text.split():
            if word == "RAISE":
                raise KeyError(f"no {page.text}")
            if word == "DENIED":
                raise PermissionError(13, "Permission denied")
            if word == "CRASH":
                os.kill(os.getpid(), signal.SIGSEGV)
            if word.isupper() and len(word) >= settings.min_length and word not in settings.ignored:
                yield Shout(page=page.number, word=word)


class Tally(pydantic.BaseModel):
    words: list[str]
    first_day: datetime.date | None
    at: datetime.datetime
    share: float
    detail: dict[str, int]
    select: bool


@pdf_assets.stage(version="1", needs=[shouts, "dates"], reads_text=False)
def order(document: pdf_assets.Document) -> list[Tally]:
    """A document's shouts and its first date. Its name and a column's are keywords of SQL."""
    words = [shout.word for shout in document.rows(shouts)]
    days = [row["value"] for row in document.rows("dates") if row["precision"] == "day"]
    detail = {"picture": len(document.page(1).picture)} if document.page_count else {}
    return [
        Tally(
            words=words,
            first_day=min(days, default=None),
            at="2001-02-03T04:05:06+01:00",
            share=0.5,
            detail=detail,
            select=True,
        )
    ]
