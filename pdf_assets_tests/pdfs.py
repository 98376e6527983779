"""Small PDFs made to order."""

import io
import random
import zlib

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name
from PIL import Image

LETTER = (612, 792)


def font(pdf, name="Helvetica"):
    return pdf.make_indirect(
        Dictionary(
            Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{name}"), Encoding=Name.WinAnsiEncoding
        )
    )


def lines(text, x=72, y=700, size=14):
    shown = (pikepdf.String(line.encode("cp1252")).unparse() + b" Tj T*" for line in text.split("\n"))
    return b"BT /F %g Tf %g TL %g %g Td %s ET " % (size, size * 1.4, x, y, b" ".join(shown))


def add_page(pdf, content, size=LETTER, typeface="Helvetica", **pictures):
    page = pdf.add_blank_page(page_size=size)
    page.Resources = Dictionary(Font=Dictionary(F=font(pdf, typeface)), XObject=Dictionary(**pictures))
    page.Contents = pdf.make_stream(content)
    return page


def add_text(pdf, text):
    return add_page(pdf, lines(text) if text else b"")


def picture(pdf, image):
    """A Pillow image as a grey XObject."""
    return pdf.make_stream(
        zlib.compress(image.convert("L").tobytes()),
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=image.width,
        Height=image.height,
        ColorSpace=Name.DeviceGray,
        BitsPerComponent=8,
        Filter=Name.FlateDecode,
    )


def noise(seed, side=150):
    return Image.frombytes("L", (side, side), random.Random(seed).randbytes(side * side))


def photograph(content, dpi=200, size=LETTER, typeface="Helvetica"):
    """What a scanner would make of a page with this content."""
    with pikepdf.new() as pdf:
        add_page(pdf, content, size, typeface)
        data = to_bytes(pdf)
    return pypdfium2.PdfDocument(data)[0].render(scale=dpi / 72, grayscale=True).to_pil()


def add_image(pdf, image, dpi=200, over=b""):
    size = image.width * 72 / dpi, image.height * 72 / dpi
    return add_page(pdf, b"q %g 0 0 %g 0 0 cm /Scan Do Q " % size + over, size, Scan=picture(pdf, image))


def add_scan(pdf, text):
    return add_image(pdf, photograph(lines(text)))


def add_endless(pdf):
    """A page that parses at once, but takes minutes to draw: a large transparent blend, over and over."""
    group = pdf.make_stream(
        b"0.5 g 0 0 612 792 re f",
        Type=Name.XObject,
        Subtype=Name.Form,
        BBox=[0, 0, *LETTER],
        Group=Dictionary(S=Name.Transparency),
    )
    page = add_page(pdf, lines("Endless") + b"/G gs " + b"/X Do " * 30_000, X=group)
    page.Resources.ExtGState = Dictionary(G=Dictionary(ca=0.5, BM=Name.Hue))
    return page


def add_field(pdf, page, name, value, y, **extra):
    widget = pdf.make_indirect(
        Dictionary(
            Type=Name.Annot,
            Subtype=Name.Widget,
            **{"FT": Name.Tx, "F": 4, **extra},
            T=name,
            V=value,
            Rect=[72, y, 400, y + 40],
            DA="/F 24 Tf 0 g",
        )
    )
    if "/AcroForm" not in pdf.Root:
        resources = Dictionary(Font=Dictionary(F=font(pdf)))
        pdf.Root.AcroForm = Dictionary(Fields=Array(), NeedAppearances=True, DR=resources)
    pdf.Root.AcroForm.Fields.append(widget)
    page.Annots = [*page.get("/Annots", []), widget]


def to_bytes(pdf, **options):
    output = io.BytesIO()
    pdf.save(output, static_id=True, **options)
    return output.getvalue()


def text_pdf(*pages, **options):
    with pikepdf.new() as pdf:
        for text in pages:
            add_text(pdf, text)
        return to_bytes(pdf, **options)


def scan_pdf(*pages):
    with pikepdf.new() as pdf:
        for text in pages:
            add_scan(pdf, text)
        return to_bytes(pdf)


def locked_pdf(text="Secret minutes", password="open sesame"):
    return text_pdf(text, encryption=pikepdf.Encryption(user=password, owner="owner"))
