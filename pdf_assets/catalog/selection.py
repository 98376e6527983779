"""Choose documents by what the catalogue says of them."""

from dataclasses import dataclass, fields

from pdf_assets.catalog.coverage import IN_SCOPE, Scope

TYPES = {
    "pdf": "^application/pdf$",
    "mail": "^message/|outlook|tnef",
    "text document": "word|rtf|opendocument.text|sun.xml.writer|apple.pages|epub",
    "spreadsheet": "spreadsheet|excel|csv|tab-separated|numbers|lotus-1|sqlite|dbf|dbase|access",
    "presentation": "presentation|powerpoint|keynote",
    "picture": "^image/",
    "web page": "html|warc",
    "archive": "zip|tar|rar|7z|xz|mbox|pst",
    "plain text": "^text/",
}
# On `documents`: the first of `TYPES` that fits.
TYPE = (
    "CASE "
    + " ".join(f"WHEN regexp_matches(mime_type, '{p}') THEN '{n}'" for n, p in TYPES.items())
    + " ELSE 'other' END"
)
UNDATED = "none"

_CONDITIONS = {
    "path": "contains(lower(nfc_normalize(s.place)) || '/', lower(nfc_normalize($path)))",
    "type": (
        f"({TYPE} = lower($type) OR mime_type = lower($type) OR ends_with(lower(s.name), '.' ||"
        " ltrim(lower($type), '.')))"
    ),
    "year": f"coalesce(d.date[:4], '{UNDATED}') = $year",
    "sender": (
        "content_hash IN (SELECT content_hash FROM messages WHERE contains(lower(sender), lower($sender)))"
    ),
    "recipient": "content_hash IN (SELECT content_hash FROM messages "
    "WHERE contains(lower(array_to_string(recipients, chr(10))), lower($recipient)))",
    "finding": "content_hash IN (SELECT content_hash FROM findings WHERE kind = $finding)",
    "language": "content_hash IN (SELECT content_hash FROM pages WHERE language = $language)",
}


@dataclass(frozen=True)
class Selection:
    """Conditions that must all hold. Text is compared without case."""

    path: str | None = None  # A part of where it was found.
    type: str | None = None  # One of `TYPES`, a MIME type or an extension.
    year: str | None = None  # Of its own date.
    sender: str | None = None
    recipient: str | None = None
    finding: str | None = None
    language: str | None = None

    def __bool__(self) -> bool:
        return bool(self._given)

    def sources(self, scope: Scope) -> tuple[str, dict[str, object]]:
        """Give a query for the chosen rows of `sources`, and its parameters."""
        conditions = " AND ".join(["true", *(_CONDITIONS[name] for name in self._given)])
        query = (
            f"SELECT s.* FROM (FROM sources WHERE {IN_SCOPE}) s JOIN documents d USING "
            f"(content_hash) WHERE {conditions}"
        )
        return query, self._given | scope.parameters

    @property
    def _given(self) -> dict[str, object]:
        return {
            field.name: str(value).strip() for field in fields(self) if (value := getattr(self, field.name))
        }
