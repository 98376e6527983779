"""Office files, text and markup, through a real LibreOffice."""

import datetime
import io

import openpyxl
import psutil
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from pdf_assets_tests.convert.files import docx, mail, odt, zip_of
from pdf_assets_tests.project import wait_for
from pdf_assets_tests.servers import http_server

pytestmark = pytest.mark.usefixtures("office")
FRENCH = "Le père de Noël est arrivé à côté de la fenêtre, où les élèves l'attendaient déjà."


def workbook(fill):
    fill(book := openpyxl.Workbook())
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_content_decides_before_the_extension_and_encodings_make_no_difference(project):
    project.add("word.pdf", docx("Really a Word file"))
    project.add("notes.md", b"# Heading\n\nSome **bold** words")
    project.add("page", b"<!doctype html><p>One &amp; <b>two</b><script>hidden()</script></html>after")
    project.add("table.csv", b'name;note\r\n"Roe; Jane";"two\nlines"\r\n')
    project.add("noise.docx", bytes(range(256)) * 9)
    project.add("cut.docx", docx("Cut short")[:500])
    package = '<package><title>Book</title><item id="a" href="a%20b.xhtml"/><itemref idref="a"/></package>'
    book = {"META-INF/container.xml": '<c><rootfile full-path="x/p.opf"/></c>', "x/p.opf": package}
    project.add(
        "book.epub", zip_of({"mimetype": "application/epub+zip", **book, "x/a b.xhtml": "<p>Chapter one</p>"})
    )
    encodings = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    for encoding in encodings:
        project.add(f"{encoding}.txt", f"{FRENCH}\r\n<b>".encode(encoding))
    project.process()
    assert project.words() == {
        "word.pdf": "Really a Word file",
        "notes.md": "Heading Some bold words",
        "page": "One & two after",
        "table.csv": "name note Roe; Jane two lines",
        "book.epub": "Chapter one",
        **{f"{encoding}.txt": f"{FRENCH} <b>" for encoding in encodings},
    }
    assert (project.statuses()["noise.docx"], project.statuses()["cut.docx"]) == ("unsupported", "damaged")
    assert project.sql(
        "SELECT title, author, created_at, mime_type[-8:] FROM documents WHERE name = 'word.pdf'"
    ) == [("Minutes", "The clerk", datetime.datetime(1999, 2, 3, 4, 5, 6), "document")]
    assert project.process() == set()


def test_no_cell_is_cut(project):
    cells = [[f"r{row}c{column} with several words" for column in range(60)] for row in range(3)]
    cells[0][0] = " ".join(f"long{n}" for n in range(400))

    def fill(book):
        for row in cells:
            book.active.append(row)
        book.active.append([123456789.25, "=A4*2"])
        for letter in "ABC":
            book.active.column_dimensions[letter].width = 2
        book.active["B2"].comment = openpyxl.comments.Comment("A remark", "")
        hidden = book.create_sheet("Hidden")
        hidden.sheet_state, hidden["Z90"] = "hidden", "Out of sight"

    project.add("wide.xlsx", workbook(fill))
    project.add(
        "wide.html", ("<html><table>" + "".join("<tr><td>" + "<td>".join(row) for row in cells)).encode()
    )
    project.process(selected=["text"])
    texts = project.words()
    assert [cell for row in cells for cell in row for text in texts.values() if cell not in text] == []
    assert [s for s in ("123456789.25", "246913578.5", "Out of sight") if s not in texts["wide.xlsx"]] == []
    assert project.sql("SELECT page, kind, text FROM notes") == [(1, "comment", "A remark")]


def test_nothing_is_fetched_or_included(project):
    (secret := project.folder / "secret.txt").write_text("private words")
    asked = []
    with http_server(
        lambda request: (asked.append(request.path), request.reply(200, b"remote words"))
    ) as url:
        page = f'<html><link rel="stylesheet" href="{url}/css"><img src="{url}/img">'
        page += f'<iframe src="{url}/frame"></iframe>Shown'
        project.add("a.html", page.encode())
        project.add("a.eml", mail("Shown", page).replace(b"text/plain", b"text/html"))
        project.add("a.docx", docx("Shown", f"{url}/docx.png"))
        sections = (
            f'<text:section text:name="s{n}"><text:section-source xlink:href="{place}"/></text:section>'
            for n, place in enumerate((secret.as_uri(), f"{url}/section"))
        )
        picture = f'<draw:frame><draw:image xlink:href="{url}/odt.png"/></draw:frame>'
        project.add("a.odt", odt(f"<text:p>Shown{picture}</text:p>{''.join(sections)}"))
        project.add(
            "a.xlsx", workbook(lambda book: book.active.append(["Shown", f'=_xlfn.WEBSERVICE("{url}/cell")']))
        )
        project.process(selected=["text"])
    assert asked == []
    assert [("Shown" in text, "words" in text) for text in project.words().values()] == [(True, False)] * 5


def test_a_password_opens_a_workbook(project):
    plain = workbook(lambda book: book.active.append(["Secret total", *range(900)]))
    OOXMLFile(io.BytesIO(plain)).encrypt("sesame", locked := io.BytesIO())
    project.add("a.xlsx", locked.getvalue())
    project.process(selected=["text"], passwords=["wrong"])
    assert project.statuses() == {"a.xlsx": "locked"}
    project.process(selected=["text"], passwords=["wrong", "sesame"])
    assert "Secret total" in project.words()["a.xlsx"]


def test_a_file_that_outlasts_the_deadline_costs_nothing_else(project, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(project.folder))
    project.add(
        "1.rtf", rb"{\rtf1 " + rb"\trowd\cellx900\cellx1800\intbl a\cell b\cell\row " * 150_000 + b"}"
    )
    project.add("2.docx", docx("Next in line"))
    project.process(selected=["text"], workers=1, max_convert_seconds=4)
    assert project.statuses() == {"1.rtf": "timeout", "2.docx": "ok"}
    wait_for(lambda: not list(project.folder.glob("pdf-assets-office-*")))
    commands = (" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    assert [command for command in commands if f"{project.folder}/pdf-assets-office" in command] == []


def test_without_libreoffice_it_says_what_to_install_and_retry_picks_it_up(project):
    project.add("a.docx", docx("Later"))
    project.process(soffice="no-such-program")
    assert project.sql("SELECT error FROM documents") == [
        ("Install LibreOffice to open it, then run `pdf-assets retry`.",)
    ]
    project.cli("retry")
    assert project.words() == {"a.docx": "Later"}
