"""What is made of awkward pages, seen in the stream and the catalogue."""

import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from pdf_assets.engines.pdf.pdfium import Pdf, PdfPage
from pdf_assets.engines.pdf.render import render_thumbnail
from pdf_assets_tests import pdfs


def only_page(project, pdf):
    key = project.add("a.pdf", pdfs.to_bytes(pdf))
    project.process(deferred=["ocr"])
    [page], error = project.stream(key)
    assert error == ""
    return page, Image.open(io.BytesIO(page.thumbnail))


def test_a_filled_form_shows_its_values_in_text_and_thumbnail(project):
    pdf = pikepdf.new()
    sheet = pdfs.add_text(pdf, "Application")
    pdfs.add_field(pdf, sheet, "town", "Zürich", 400)
    pdfs.add_field(
        pdf, sheet, "land", "CH", 300, FT=Name.Ch, Ff=1 << 17, Opt=[["AT", "Austria"], ["CH", "Schweiz"]]
    )
    pdfs.add_field(pdf, sheet, "hidden", "unseen", 200, F=2)
    pdfs.add_field(pdf, sheet, "pin", "4711", 100, Ff=1 << 13)
    page, thumbnail = only_page(project, pdf)
    assert page.text == "Application\nZürich\nSchweiz"
    top = round((792 - 440) * 700 / 792)
    assert thumbnail.convert("L").crop((64, top, 350, top + 35)).getextrema()[0] < 50


@pytest.mark.parametrize(("rotate", "corner"), [(0, (0, 1)), (90, (0, 0)), (180, (1, 0)), (270, (1, 1))])
def test_a_cropped_and_rotated_page_looks_as_in_a_viewer(project, rotate, corner):
    pdf = pikepdf.new()
    sheet = pdfs.add_page(pdf, b"0 0 1 rg 0 0 300 792 re f 1 0 0 rg 300 400 20 20 re f")
    sheet.CropBox, sheet.Rotate = [300, 400, 400, 600], rotate
    _, thumbnail = only_page(project, pdf)
    assert thumbnail.size == ((700, 350) if rotate % 180 else (350, 700))
    x, y = (20 + far * (side - 40) for far, side in zip(corner, thumbnail.size, strict=True))
    assert thumbnail.getpixel((x, y)) == (255, 0, 0)
    assert (0, 0, 255) not in {colour for _, colour in thumbnail.getcolors(10_000)}


@pytest.mark.parametrize(
    ("size", "pixels"), [((612, 792), (541, 700)), ((3, 6), (350, 700)), ((1400, 5), (700, 3))]
)
def test_thumbnail_sizes(project, size, pixels):
    pdf = pikepdf.new()
    pdfs.add_page(pdf, b"", size)
    assert only_page(project, pdf)[1].size == pixels


@pytest.mark.parametrize("is_inherited", [False, True])
def test_pages_that_share_resources_are_split_with_only_their_own(project, is_inherited):
    pdf = pikepdf.new()
    pictures = {f"Im{n}": pdfs.picture(pdf, pdfs.noise(n)) for n in (1, 10, 11)}
    shared = pdf.make_indirect(Dictionary(XObject=Dictionary(**pictures)))
    for name in pictures:
        sheet = pdfs.add_page(pdf, f"612 0 0 792 0 0 cm /{name} Do".encode())
        sheet.Resources = shared
        if is_inherited:
            del sheet.Resources
            pdf.Root.Pages.Resources = shared
    key = project.add("shared.pdf", pdfs.to_bytes(pdf))
    project.process(deferred=["ocr"])
    for name, page in zip(pictures, project.stream(key)[0], strict=True):
        with pikepdf.open(io.BytesIO(page.pdf)) as single:
            assert list(single.pages[0].Resources.XObject.keys()) == [f"/{name}"]
        assert len(page.pdf) < 1.2 * 150 * 150
        drawn = pypdfium2.PdfDocument(page.pdf)[0].render(scale=0.2).to_numpy()
        assert np.std(drawn) > 10


def test_a_word_hyphenated_at_a_line_end_is_found_whole(project):
    key = project.add("a.pdf", pdfs.text_pdf("The committee dis-\ncussed the budget\nin private"))
    project.process()
    assert project.texts(key) == ["The committee discussed the budget\nin private"]


def test_a_scan_between_text_pages_is_read_and_a_blank_page_is_not(project):
    pdf = pikepdf.new()
    pdfs.add_text(pdf, "Cover letter")
    pdfs.add_scan(pdf, "Received on 22 November 1963 at the harbour office")
    pdfs.add_text(pdf, "")
    key = project.add("mixed.pdf", pdfs.to_bytes(pdf))
    project.process()
    assert project.sql(
        "SELECT text, text_source, ocr_reason, ocr_confidence > 80 FROM pages ORDER BY page"
    ) == [
        ("Cover letter", "layer", None, None),
        ("Received on 22 November 1963 at the harbour office", "ocr", "no_text", True),
        ("", "none", None, None),
    ]
    assert project.sql("SELECT page, value, precision, wording FROM dates") == [
        (2, "1963-11-22", "day", "22 November 1963")
    ]
    assert [page.is_ocr for page in project.stream(key)[0]] == [False, True, False]


@pytest.mark.parametrize(
    ("colour", "mode", "error"),
    [
        (b"0.5 g", "L", 0),
        (b"0 0 0 1 k", "L", 4),
        (b"1 1 0.9 rg", "RGB", 3),
        (b"0.9 1 1 rg", "RGB", 3),
        (b"1 0 0 rg", "RGB", 3),
    ],
)
def test_a_thumbnail_is_grey_only_if_no_pixel_has_colour(project, colour, mode, error):
    with pikepdf.new() as pdf:
        pdfs.add_page(pdf, pdfs.lines("Text") + colour + b" 610 0 2 2 re f")
        key = project.add("a.pdf", pdfs.to_bytes(pdf))
    project.process(selected=["page_stream"])
    stored = Image.open(io.BytesIO(project.stream(key)[0][0].thumbnail))
    with Pdf(project.inbox / "a.pdf") as pdf, PdfPage(pdf, 1) as page:
        drawn = np.asarray(render_thumbnail(page).image(), int)
    kept = np.asarray(stored.convert("RGB"))
    assert (stored.mode, kept.max()) == (mode, 255)
    assert abs(kept - drawn).max() <= error
