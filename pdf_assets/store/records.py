"""The JSON records kept beside a document's files."""

from typing import Literal

from pydantic import BaseModel, JsonValue

from pdf_assets.errors import Trouble

Facts = dict[str, JsonValue]


class Original(BaseModel, frozen=True):
    """The archived bytes. `name` is the file name under which they first arrived."""

    file: str
    name: str
    sha256: str
    size_bytes: int
    mime_type: str


class Source(BaseModel, frozen=True):
    """A place where a file was found. `error` says why nothing could be archived from there."""

    name: str
    uri: str
    error: str | None = None


class StageResult(BaseModel, frozen=True):
    """How one stage ended for one document."""

    status: Literal["ok", "partial", "deferred", "failed"]
    fingerprint: str = ""  # Of the stage's version, settings and inputs.
    digest: str = "absent"  # Of what it made, for later fingerprints. Empty: its own fingerprint will do.
    attempt: str = ""
    seconds: float = 0
    files: tuple[str, ...] = ()
    facts: Facts = {}
    error: str | None = None
    page_errors: dict[int, str] = {}
    trouble: Trouble | None = None
    is_lasting: bool = True
    limits: dict[str, float] = {}  # In force when it went wrong: other limits earn another try.

    @property
    def has_output(self) -> bool:
        return self.status in ("ok", "partial")


Results = dict[str, StageResult]
