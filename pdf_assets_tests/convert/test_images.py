"""Pictures become pages without loss, the right way up."""

import io

import pikepdf
from PIL import Image, ImageChops, ImageOps

from pdf_assets_tests.pdfs import lines, noise, photograph


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_every_pixel_is_kept(project):
    colour = Image.merge("RGB", [noise(seed, 40) for seed in range(3)])
    files = {
        "png": saved(colour, "PNG"),
        "alpha.png": saved(colour.convert("RGBA"), "PNG"),
        "bmp": saved(colour, "BMP"),
        "gif": saved(colour, "GIF"),
        "webp": saved(colour, "WEBP"),
        "tif": saved(colour, "TIFF", save_all=True, append_images=[noise(5, 60).convert("1")]),
        "jpg": saved(colour, "JPEG"),
    }
    keys = {name: project.add(name, data) for name, data in files.items()}
    project.add("cut.png", files["png"][:200])
    project.process(selected=["raw_pdf"])
    for name, key in keys.items():
        with (
            pikepdf.open(project.path(key) / "raw.pdf") as pdf,
            Image.open(io.BytesIO(files[name])) as source,
        ):
            assert len(pdf.pages) == getattr(source, "n_frames", 1)
            for number, page in enumerate(pdf.pages):
                source.seek(number)
                [stream] = page.Resources.XObject.values()
                kept = pikepdf.PdfImage(stream).as_pil_image().convert("RGB")
                assert ImageChops.difference(kept, source.convert("RGB")).getbbox() is None, name
                assert name != "jpg" or stream.read_raw_bytes() == files[name]
    assert project.statuses()["cut.png"] == "damaged"


def test_each_exif_orientation_is_shown_as_a_viewer_shows_it(project):
    image, shown = Image.new("L", (300, 200), 255), {}
    image.paste(0, (0, 0, 100, 50))
    for kind in ("JPEG", "PNG", "TIFF"):
        for orientation in range(1, 9):
            (exif := Image.Exif())[0x0112] = orientation
            key = project.add(f"{kind}{orientation}", data := saved(image, kind, exif=exif))
            shown[key] = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    project.process(selected=["page_stream"], deferred=["ocr"])
    for key, expected in shown.items():
        thumbnail = Image.open(io.BytesIO(project.stream(key)[0][0].thumbnail)).convert("L")
        assert (thumbnail.width > thumbnail.height) == (expected.width > expected.height)
        assert ImageChops.difference(thumbnail.resize((6, 6)), expected.resize((6, 6))).getextrema()[1] < 20


def test_a_photograph_is_read(project):
    project.add("photo.webp", saved(photograph(lines("The minutes of the meeting")), "WEBP"))
    project.process()
    assert project.words() == {"photo.webp": "The minutes of the meeting"}
