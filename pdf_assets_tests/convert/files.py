"""Small files of other formats, made to order."""

import io
import struct
import zipfile
from email.message import EmailMessage

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zip_of(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members.items() if isinstance(members, dict) else members:
            archive.writestr(
                zipfile.ZipInfo(name),
                data,
                zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED,
            )
    return file.getvalue()


def _relationships(kind, target, mode="Internal"):
    one = f'<Relationship Id="r1" Type="{RELATIONSHIPS}/{kind}" Target="{target}" TargetMode="{mode}"/>'
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{one}</Relationships>'


def docx(text, linked_picture=None, *, body=None, more_parts=()):
    """A Word file of one paragraph, or of the given `body` of WordprocessingML."""
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    shape = '<pict><v:shape style="width:90pt;height:90pt"><v:imagedata r:id="r1"/></v:shape></pict>'
    spaces = f'xmlns="{W}" xmlns:v="urn:schemas-microsoft-com:vml" xmlns:r="{RELATIONSHIPS}"'
    spaces += f' xmlns:w="{W}"'
    body = body or f"<p><r><t>{text}</t>{shape if linked_picture else ''}</r></p>"
    parts = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": _relationships("officeDocument", "word/document.xml"),
        "word/document.xml": f"<document {spaces}><body>{body}</body></document>",
        "docProps/core.xml": "<core><title>Minutes</title><creator>The clerk</creator>"
        "<created>1999-02-03T04:05:06Z</created></core>",
    }
    if linked_picture:
        parts["word/_rels/document.xml.rels"] = _relationships("image", linked_picture, "External")
    return zip_of(parts | dict(more_parts))


def flat_odf(kind, body, styles=""):
    names = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "style": "style"}
    names |= {
        "presentation": "presentation",
        "svg": "svg-compatible",
        "fo": "xsl-fo-compatible",
        "chart": "chart",
    }
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"' for n, part in names.items()
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {spaces} '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{styles}'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    ).encode()


def ole(tree):
    """A compound file of nested dicts, whose streams are each under 4 KB."""
    none, end, entries, data, chain = 0xFFFFFFFF, 0xFFFFFFFE, [], bytearray(), []

    def add(name, content, kind):
        entries.append(
            entry := {"name": name, "kind": kind, "next": none, "child": none, "start": end, "size": 0}
        )
        number = len(entries) - 1
        if isinstance(content, dict):
            for key in sorted(content, key=lambda key: (len(key), key.upper()), reverse=True):
                child = add(key, content[key], 1 if isinstance(content[key], dict) else 2)
                entries[child]["next"], entry["child"] = entry["child"], child
        elif content:
            count = -(-len(content) // 64)
            entry.update(start=len(chain), size=len(content))
            chain.extend([*range(len(chain) + 1, len(chain) + count), end])
            data.extend(content.ljust(64 * count, b"\0"))
        return number

    add("Root Entry", tree, 5)
    sizes = [-(-size // 512) for size in (128 * len(entries), 4 * len(chain), len(data))]
    starts = [1, 1 + sizes[0], 1 + sizes[0] + sizes[1]]
    entries[0].update(start=starts[2], size=len(data))
    table = [0xFFFFFFFD]
    for start, size in zip(starts, sizes, strict=True):
        table += [*range(start + 1, start + size), end]
    directory = b"".join(
        struct.pack(
            "<64sHBB3I36xIQ",
            *(e["name"].encode("utf-16-le"), 2 * len(e["name"]) + 2, e["kind"], 1),
            *(none, e["next"], e["child"], e["start"], e["size"]),
        )
        for e in entries
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16)
    header += struct.pack("<5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, starts[1], sizes[1], end, 0, 0)
    parts = [(header, b"\xff"), (struct.pack(f"<{len(table)}I", *table), b"\xff"), (directory, b"\0")]
    parts += [(struct.pack(f"<{len(chain)}I", *chain), b"\xff"), (bytes(data), b"\0")]
    return b"".join(part + filler * (-len(part) % 512) for part, filler in parts)


def odt(body):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"'
        for name, part in (("office", "office"), ("text", "text"), ("draw", "drawing"), ("m", "manifest"))
    )
    kind = "application/vnd.oasis.opendocument.text"
    entries = f'<m:file-entry m:full-path="/" m:media-type="{kind}"/>'
    entries += '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/>'
    return zip_of(
        {
            "mimetype": kind,
            "content.xml": f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">'
            f"<office:body><office:text>{body}</office:text></office:body></office:document-content>",
            "META-INF/manifest.xml": f"<m:manifest {spaces}>{entries}</m:manifest>",
        }
    )


def mail(subject, body="A body", attachments=(), **headers):
    message = EmailMessage()
    usual = {"From": "Zoë Sender <Zoe@example.org>", "To": "desk@example.org", "Subject": subject}
    for name, value in (usual | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()
