"""Choose the converter for a file."""

from pdf_assets.engines.convert import (
    archives,
    cards,
    databases,
    djvu,
    epub,
    images,
    mail,
    mailboxes,
    markup,
    office,
    outlook,
    plain,
    signed,
    spreadsheets,
    warc,
)
from pdf_assets.engines.convert.base import Converter, Sample

# The first to recognise a file gets it, so a format comes before the one that it is built on.
CONVERTERS: tuple[Converter, ...] = (
    outlook,
    spreadsheets,
    office,
    epub,
    warc,
    archives,
    images,
    djvu,
    databases,
    signed,
    mailboxes,
    mail,
    cards,
    markup,
    plain,
)


def choose(sample: Sample) -> tuple[Converter, str] | None:
    """Pick the converter and MIME type: by content, else by extension, else as plain text if it is that."""
    for converter in CONVERTERS:
        if mime_type := converter.recognise(sample):
            return converter, mime_type
    for converter in CONVERTERS:
        mime_type = converter.EXTENSIONS.get(sample.extension)
        if mime_type and mime_type.startswith(("text/", "message/")) == bool(sample.text):
            return converter, mime_type
    return (plain, "text/plain") if sample.text else None
