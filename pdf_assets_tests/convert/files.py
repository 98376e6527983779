"""Small files of other formats, made to order."""

import io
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


def docx(text, linked_picture=None):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    shape = '<pict><v:shape style="width:90pt;height:90pt"><v:imagedata r:id="r1"/></v:shape></pict>'
    spaces = f'xmlns="{W}" xmlns:v="urn:schemas-microsoft-com:vml" xmlns:r="{RELATIONSHIPS}"'
    body = f"<p><r><t>{text}</t>{shape if linked_picture else ''}</r></p>"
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
    return zip_of(parts)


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
