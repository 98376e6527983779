"""Text in a font that no machine has, which PDFium therefore draws without ink."""

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name

from pdf_assets_tests import pdfs

HEADING = "An ordinary heading above the rest of the page"
LINES = ["川沿いの道を歩くと", "古い橋を渡ります", "その先に港があります"]


def shown(text, matrix):
    return f"BT /J 14 Tf {matrix} Tm <{text.encode('utf-16-be').hex()}> Tj ET "


ROWS = "".join(shown(line, f"1 0 0 1 72 {600 - 24 * n}") for n, line in enumerate(LINES))
COLUMNS = "".join(shown(line, f"1 0 0 1 {480 - 24 * n} 600") for n, line in enumerate(LINES))
TURNED = "".join(shown(line, f"0 1 -1 0 {100 + 24 * n} 300") for n, line in enumerate(LINES))
SINGLY = "".join(
    shown(character, f"1 0 0 1 {72 + 14 * place} {600 - 24 * n}")
    for n, line in enumerate(LINES)
    for place, character in enumerate(line)
)


def document(content, encoding="H", in_form=False):
    pdf = pikepdf.new()
    page = pdfs.add_page(pdf, pdfs.lines(HEADING, 72, 720, 12) + (b" /X Do" if in_form else content.encode()))
    codes = sorted({character.encode("utf-16-be").hex() for character in "".join(LINES)})
    pairs = " ".join(f"<{code}> <{code}>" for code in codes)
    mapping = (
        f"1 begincodespacerange <0000> <FFFF> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    )
    system = Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0)
    inner = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType0, BaseFont=Name.Nowhere, CIDSystemInfo=system)
    page.Resources.Font.J = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=inner.BaseFont,
        Encoding=Name(f"/Identity-{encoding}"),
        DescendantFonts=Array([inner]),
        ToUnicode=pdf.make_stream(f"begincmap {mapping} endcmap".encode()),
    )
    if in_form:
        page.Resources.XObject.X = pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=page.MediaBox)
    return pdfs.to_bytes(pdf)


@pytest.mark.parametrize(
    "layout",
    [(ROWS,), (TURNED,), (SINGLY,), (COLUMNS, "V"), (COLUMNS, "V", True)],
    ids=["rows", "turned", "singly", "columns", "columns in a form"],
)
def test_the_text_is_whole_and_the_blank_picture_is_a_finding(project, layout):
    project.add("a.pdf", document(*layout))
    project.process(selected=["text"])
    assert project.words()["a.pdf"].replace(HEADING, "").split() == LINES
    assert [(page, kind) for _, page, kind, _ in project.findings()] == [(1, "missing_font")]


def test_invisible_text_and_spaces_are_not_missing_from_the_picture(project):
    project.add("invisible.pdf", document("3 Tr " + COLUMNS, "V"))
    pdf = pikepdf.new()
    pdfs.add_page(pdf, b"BT /F 12 Tf 72 700 Td (Two) Tj ( ) Tj (words) Tj ET", typeface="Nowhere")
    project.add("spaces.pdf", pdfs.to_bytes(pdf))
    project.process(selected=["text"])
    words = project.words()
    assert words["invisible.pdf"].replace(HEADING, "").split() == LINES
    assert words["spaces.pdf"] == "Two words"
    assert project.findings() == []
