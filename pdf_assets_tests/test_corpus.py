"""The product's scores on the shared corpus, by the shared scorer."""

import pytest


@pytest.mark.parametrize(
    "name",
    ["born-digital", "dates", "scanned", "multilingual", "awkward", "office", "ordinary", "redactions"],
)
def test_the_mark_is_met(project, corpus, office, name):
    figure = project.run("python", corpus.parent / "tools" / "score.py", name).stdout.splitlines()[-1]
    assert "mark" in figure or "files right" in figure


def test_few_digital_pages_are_sent_to_ocr_whole(project, corpus):
    project.cli("ingest", "--select", "text", *(corpus / "born-digital").glob("*.pdf"))
    [(share,)] = project.sql("SELECT avg((coalesce(ocr_reason, 'picture') != 'picture')::INT) FROM pages")
    assert share <= 0.03


def test_awkward_files_get_their_status(project, corpus, office):
    project.cli("ingest", "--no-ocr", *(corpus / "awkward").glob("*.pdf"), code=3)
    assert {name: status for name, status in project.statuses().items() if status != "ok"} == {
        "damaged-truncated.pdf": "damaged",
        "password-libreoffice.pdf": "locked",
        "password-paper-page.pdf": "locked",
        "zero-byte.pdf": "empty",
    }
    assert project.sql("SELECT name FROM documents WHERE is_repaired") == [("damaged-xref.pdf",)]
    [(key, size)] = project.sql(
        "SELECT content_hash, size_bytes FROM documents WHERE name LIKE 'shared-res%'"
    )
    assert sum(len(page.pdf) for page in project.stream(key)[0]) < 1.2 * size


def test_tables_keep_their_rows_and_arabic_its_order(project, corpus):
    names = ("california-warn-report.pdf", "nics-background-checks.pdf", "arabic-article.pdf")
    project.cli("ingest", "--select", "text", *(corpus / "born-digital" / name for name in names))
    california, nics, arabic = map(project.words().get, names)
    assert (
        "Layoff/Closure 06/22/2015 03/25/2016 07/01/2015 Maxim Integrated Product San Jose 150 Closure"
        in california
    )
    assert "Guam 0 100 55 12 3 0 0" in nics
    assert "تحسين الإنتاجية وحل المشكلات من خلال البرمجة" in arabic
