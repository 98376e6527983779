"""An e-mail: its headers and body become pages, and its attachments members."""

import email
import email.policy
import html
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.message import Message as Part
from email.utils import getaddresses, parsedate_to_datetime

from pdf_assets.core.decoding import decode
from pdf_assets.engines.convert import markup
from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.typeset import preformatted, read_whole, set_html
from pdf_assets.store.message import Address, Message

EXTENSIONS = dict.fromkeys(("eml", "mht", "mhtml"), "message/rfc822")
_PEOPLE = ("from", "sender", "to", "cc", "bcc")
_HEADER_BLOCK = re.compile(r"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
# A memo has From, To and Subject too.
_MAIL_ONLY = re.compile(r"(?im)^(?:message-id|received|mime-version|return-path|from:.*\w@)")
_BODY_TYPES = ("text/plain", "text/html", "text/enriched", "text/rfc822-headers")


def recognise(sample: Sample) -> str | None:
    headers = _HEADER_BLOCK.match(sample.text)
    return "message/rfc822" if headers and _MAIL_ONLY.search(headers[0]) else None


def convert(task: Task) -> None:
    set_mail(task, email.message_from_bytes(read_whole(task.sample.path).removeprefix(b"\xef\xbb\xbf")))


def set_mail(task: Task, mail: Part) -> None:
    raw = {
        name: [value for key, value in mail.raw_items() if key.lower() == name]
        for name in map(str.lower, mail)
    }
    said = {name: ", ".join(map(_decoded, values)) for name, values in raw.items()}
    references = _ids(said.get("references", "")) or _ids(said.get("in-reply-to", ""))[:1]
    message = task.message = Message(
        people={name: _addresses(raw[name]) for name in _PEOPLE if name in raw},
        subject=said.get("subject", ""),
        message_id=next(iter(_ids(said.get("message-id", ""))), None),
        references=references,
    )
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(said.get("date", ""))
        message.date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    names: list[str] = []
    bodies = list(_bodies(task, mail, names))
    message.body_text = "\n\n".join(text for text, _ in bodies)
    message.body_html = "<hr>".join(body for _, body in bodies)
    task.describe(Title=message.subject, Author=", ".join(message.labels("from")), CreationDate=message.date)
    said["attachments"] = ", ".join(names)
    shown = ((name, said.get(name)) for name in (*_PEOPLE, "date", "subject", "attachments"))
    lines = (f"<b>{name.title()}:</b> {html.escape(value)}" for name, value in shown if value)
    set_html(task, [f"<p>{'<br>'.join(lines)}</p><hr>{message.body_html}"])


def _bodies(task: Task, part: Part, names: list[str]) -> Iterator[tuple[str, str]]:
    """Each piece of the body, as text and as safe HTML. Every other part is added to the members."""
    kind, name = part.get_content_type(), _decoded(part.get_filename() or "")
    children = (
        [child for child in part.get_payload() if isinstance(child, Part)] if part.is_multipart() else []
    )
    if kind == "multipart/alternative":
        # The plain one may only say to read the other.
        versions = [list(_bodies(task, child, names)) for child in children]
        yield from max(
            versions, key=lambda bodies: len({w for text, _ in bodies for w in text.split()}), default=()
        )
    elif kind.startswith("multipart/") and children:
        for child in children:
            yield from _bodies(task, child, names)
    elif (
        (kind in _BODY_TYPES or kind.startswith("multipart/"))
        and not name
        and part.get_content_disposition() != "attachment"
    ):
        text = _text(part)
        if kind == "text/html":
            yield markup.plain_text(markup.parse(text)), markup.safe_body(markup.parse(text))
        else:
            yield text, preformatted(text)
    else:
        names.append(name or f"attachment-{len(names) + 1}{mimetypes.guess_extension(kind) or ''}")
        unfolded = email.policy.compat32.clone(max_line_length=None)
        task.members.add_bytes(
            names[-1], b"\n".join(child.as_bytes(policy=unfolded) for child in children) or _payload(part)
        )


def _payload(part: Part) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _text(part: Part) -> str:
    with suppress(LookupError, UnicodeError):
        # What is called Latin-1 is Windows-1252 in practice, as browsers assume.
        charset = part.get_content_charset("utf-8")
        return _payload(part).decode("cp1252" if charset == "iso-8859-1" else charset).replace("\r\n", "\n")
    return (decode(_payload(part)) or "").replace("\r\n", "\n")


def _decoded(value: object) -> str:
    text = str(value)
    if re.search("[\udc80-\udcff]", text):
        text = decode(text.encode(errors="surrogateescape")) or ""
    return " ".join(str(email.policy.default.header_fetch_parse("Comments", text)).split())


def _addresses(values: list[str]) -> list[Address]:
    found = [
        Address(_decoded(name), _decoded(address))
        for name, address in getaddresses(values)
        if name or address
    ]
    if all("@" in address.email for address in found):
        return found
    # Such as Outlook's "Doe, John; Roe, Jane", which has no addresses.
    pieces = (piece.strip() for value in values for piece in _decoded(value).split(";"))
    return [address for address in found if "@" in address.email] or [Address(p, "") for p in pieces if p]


def _ids(value: str) -> list[str]:
    return re.findall(r"<([^<>\s]+)>", value) or [word for word in value.split() if "@" in word]
