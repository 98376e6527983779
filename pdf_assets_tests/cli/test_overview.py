"""The two Overview programs, piped together as their callers do."""

import json
import subprocess

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image, ImageFilter

from pdf_assets_tests import pdfs
from pdf_assets_tests.project import BIN

SPLIT, DUMP = BIN / "split-pdf-and-extract-text", BIN / "dump-split-pdf-and-extract-text-output"


def split_and_dump(folder, *arguments):
    folder.mkdir()
    stream = subprocess.run([SPLIT, *arguments], capture_output=True, check=True).stdout
    subprocess.run([DUMP, folder], input=stream, check=True)
    return {path.name: path for path in folder.iterdir()}


def assert_alike(ours, theirs):
    """Builds of PDFium differ in fonts and smoothing, so edges are blurred before they are compared."""
    assert ours.size == theirs.size
    a, b = (
        np.asarray(image.convert("RGB").filter(ImageFilter.BoxBlur(3)), float) for image in (ours, theirs)
    )
    assert np.abs(a - b).max() < 60
    assert np.abs(a - b).mean() < 0.1


def drawn(path):
    return pypdfium2.PdfDocument(path)[0].render().to_pil()


@pytest.mark.parametrize("flags", [["--only-extract=true"], ["--only-extract=false"], []])
def test_the_upstream_expectations(corpus, tmp_path, flags):
    folder, is_whole = corpus / "page-stream", flags != ["--only-extract=true"]
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        files = split_and_dump(tmp_path / name, *flags, folder / "pdfs" / name)
        if expected.get("error"):
            assert {key: path.read_text() for key, path in files.items()} == {"error.txt": expected["error"]}
            continue
        assert "error.txt" not in files
        pages = int(files["n-pages"].read_text())
        assert pages == expected.get("pages", pages)
        for number in range(1, pages + 1):
            assert (f"p{number}.png" in files, f"p{number}.pdf" in files) == (
                is_whole or number == 1,
                is_whole,
            )
        for number, text in expected["text"].items():
            assert files[f"p{number}.txt"].read_text() == text
        for number, is_ocr in expected.get("is_ocr", {}).items():
            assert files[f"p{number}.is-ocr"].read_text() == json.dumps(is_ocr)
        for number, image in expected.get("thumbnails", {}).items() if is_whole else ():
            assert_alike(Image.open(files[f"p{number}.png"]), Image.open(folder / image))
            assert_alike(drawn(files[f"p{number}.pdf"]), drawn(folder / expected["page_pdfs"][number]))


def test_colours_line_ends_and_no_annotations(tmp_path):
    pdf = pikepdf.new()
    page = pdfs.add_page(pdf, pdfs.lines("one\ntwo") + b"1 0 0 rg 0 0 100 100 re f")
    page.Annots = [pikepdf.Dictionary(Subtype=pikepdf.Name.Square, Rect=[0, 0, 612, 792], IC=[0, 0, 1])]
    pdf.save("a.pdf")
    files = split_and_dump(tmp_path / "out", "a.pdf")
    assert files["p1.txt"].read_bytes() == b"one\r\ntwo"
    assert Image.open(files["p1.png"]).getpixel((20, 680)) == (255, 0, 0)


@pytest.mark.parametrize(
    ("colours", "is_ocr"),
    [
        ([[208, 205, 12]], "true"),
        ([[0.81569, 0.80392, 0.04706]], "true"),
        ([[1, 0, 0]], "false"),
        ([[208, 205, 12], [1, 0, 0]], "false"),
    ],
)
def test_the_marker_in_either_spelling_and_only_when_last(tmp_path, colours, is_ocr):
    pdf = pikepdf.new()
    marks = [pikepdf.Dictionary(Subtype=pikepdf.Name.Line, Rect=[0] * 4, F=3, C=colour) for colour in colours]
    pdfs.add_text(pdf, "Text").Annots = marks
    pdf.save("a.pdf")
    assert split_and_dump(tmp_path / "out", "a.pdf")["p1.is-ocr"].read_text() == is_ocr


def test_text_is_capped(tmp_path):
    pdf = pikepdf.new()
    pdfs.add_page(pdf, pdfs.lines("\n".join(f"{n} " * 100 for n in range(400)), x=5, y=780, size=1.3))
    pdf.save("a.pdf")
    assert len(split_and_dump(tmp_path / "out", "a.pdf")["p1.txt"].read_bytes()) == 100_000


def test_a_page_that_will_not_load_ends_the_stream_validly(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdfs.text_pdf("one", "two").replace(b"/Count 2", b"/Count 3"))
    files = split_and_dump(tmp_path / "out", "a.pdf")
    assert files["error.txt"].read_text() == "Failed to read PDF page: page not found or content error"
    assert ("p2.txt" in files, "p3.txt" in files) == (True, False)


def test_usage_and_missing_files(tmp_path):
    missing = split_and_dump(tmp_path / "out", "missing.pdf")["error.txt"].read_text()
    assert missing == "Failed to open PDF: file not found or could not be opened"
    for arguments in ([], ["--only-extract=true"], ["a", "b", "c"]):
        wrong = subprocess.run([SPLIT, *arguments], capture_output=True, text=True)
        assert (wrong.returncode, wrong.stdout) == (1, "")
        assert wrong.stderr == "Usage: split-pdf-and-extract-text --only-extract=true|false INFILE\n"
    for arguments, stream in (([], b""), (["nowhere"], b"\x03\0\0\0\0"), (["."], b"\x01\0\0\0\x01")):
        assert subprocess.run([DUMP, *arguments], input=stream, capture_output=True).returncode == 1
