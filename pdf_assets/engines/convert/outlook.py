"""Outlook's MSG files, by way of the MIME message that they stand for."""

from email.header import Header
from email.message import Message as Part
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime, quote

import olefile
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.storage import Storage, Stream

from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.mail import set_mail

EXTENSIONS: dict[str, str] = {}
_TEXTS = {"Message-ID": 0x1035, "References": 0x1039, "In-Reply-To": 0x1042}
_RECIPIENT_TYPE, _DISPLAY_NAME, _SHORT_FILE_NAME = 0x0C15, 0x3001, 0x3704
_PROPERTIES, _EMBEDDED_STORAGE = "__properties_version1.0", "__substg1.0_3701000D"


def recognise(sample: Sample) -> str | None:
    return "application/vnd.ms-outlook" if _PROPERTIES in sample.parts else None


def convert(task: Task) -> None:
    with olefile.OleFileIO(task.sample.path) as ole:
        set_mail(task, _as_mime(Storage.from_ole(ole)))


def _as_mime(storage: Storage, depth: int = 0) -> Part:
    message = Message(storage)
    # Fixed boundaries, so that an embedded message always has the same bytes.
    mail, bodies = (MIMEMultipart(kind, f"=_{kind}_{depth}") for kind in ("mixed", "alternative"))
    headers = {
        "From": message.sender,
        "Subject": Header(message.subject, "utf-8").encode(),
        "Date": message.sent_date and format_datetime(message.sent_date),
        **{name: message.properties.str_prop_value(tag) for name, tag in _TEXTS.items()},
    }
    for kind, name in enumerate(("To", "Cc", "Bcc"), start=1):
        people = (r for r in message.recipients if r.properties.int_prop_value(_RECIPIENT_TYPE) == kind)
        headers[name] = ", ".join(f'"{quote(person.name)}" <{person.email_address}>' for person in people)
    for name, value in headers.items():
        if value:
            mail[name] = " ".join(value.replace("\0", "").split())
    for body, subtype in ((message.body, "plain"), (message.html_body, "html")):
        if body:
            bodies.attach(MIMEText(body.rstrip("\0"), subtype, "utf-8"))
    for part in (
        *[bodies] * bool(bodies.get_payload()),
        *(_attachment(attached, depth) for attached in storage.iter_attachment_storages()),
    ):
        mail.attach(part)
    return mail


def _attachment(storage: Storage, depth: int) -> Part:
    attachment = Attachment(storage)
    said = map(attachment.properties.str_prop_value, (_SHORT_FILE_NAME, _DISPLAY_NAME))
    name = next(filter(None, (attachment.file_name, *said)), "attachment").rstrip("\0")
    part: Part = MIMEApplication(attachment.file_bytes or b"")
    for inner in storage.storages:
        if inner.name == _EMBEDDED_STORAGE and any(stream.name == _PROPERTIES for stream in inner.streams):
            part, name = (
                MIMEMessage(_as_mime(_as_top_level(inner), depth + 1)),
                f"{name.removesuffix('.msg')}.eml",
            )
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    return part


def _as_top_level(embedded: Storage) -> Storage:
    """Pad the header of an attached message's properties from 24 bytes to the 32 that the library expects."""
    streams = (
        Stream(s.path, s.bytes_[:24] + bytes(8) + s.bytes_[24:]) if s.name == _PROPERTIES else s
        for s in embedded.streams
    )
    return Storage(embedded.path, tuple(streams), embedded.storages)
