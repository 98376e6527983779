"""Real ClamAV, with one harmless signature of our own."""

import subprocess

import pytest

from pdf_assets.core.errors import RunError
from pdf_assets_tests import pdfs
from pdf_assets_tests.project import wait_for
from pdf_assets_tests.servers import program

MARK = b"harmless mark of the pdf-assets tests"


@pytest.fixture
def signatures(project):
    (folder := project.folder / "signatures").mkdir()
    (folder / "own.ndb").write_text(f"Harmless.Test:0:*:{MARK.hex()}\n")
    project.add("clean.pdf", pdfs.text_pdf("Clean"))
    project.add("marked.pdf", pdfs.text_pdf("Marked") + MARK)
    return folder


def test_a_detection_is_never_opened(project, signatures):
    project.process(clamav=f"{program('clamscan')} -d {signatures}")
    assert project.statuses() == {"clean.pdf": "ok", "marked.pdf": "infected"}
    assert project.sql("SELECT text FROM pages") == [("Clean",)]
    [(error,)] = project.sql("SELECT error FROM documents WHERE status = 'infected'")
    assert error.startswith("ClamAV found Harmless.Test")


def test_while_the_daemon_is_away_nothing_is_opened_and_afterwards_all_is_tried_again(project, signatures):
    config = project.folder / "clamd.conf"
    config.write_text(f"DatabaseDirectory {signatures}\nLocalSocket clamd.socket\nForeground yes\n")
    command = f"{program('clamdscan')} --fdpass -c {config}"
    project.process(clamav=command)
    assert (set(project.statuses().values()), project.sql("FROM pages")) == ({"failed"}, [])
    with subprocess.Popen([program("clamd"), "-c", config], stdout=subprocess.DEVNULL) as daemon:
        try:
            wait_for((project.folder / "clamd.socket").exists)
            project.process(clamav=command)
        finally:
            daemon.kill()
    assert project.statuses() == {"clean.pdf": "ok", "marked.pdf": "infected"}


def test_a_scanner_that_is_not_installed_breaks_the_run(project, signatures):
    with pytest.raises(RunError, match="Check the setting clamav"):
        project.process(clamav="no-such-scanner")


def test_a_file_past_the_scanners_size_limit_counts_as_not_scanned(project, signatures):
    project.add("large.pdf", pdfs.text_pdf("Large") + bytes(2 << 20) + MARK)
    config = project.folder / "clamd.conf"
    config.write_text(
        f"DatabaseDirectory {signatures}\nLocalSocket clamd.socket\nForeground yes\nMaxFileSize 1M\n"
    )
    with subprocess.Popen([program("clamd"), "-c", config], stdout=subprocess.DEVNULL) as daemon:
        try:
            wait_for((project.folder / "clamd.socket").exists)
            for command in (f"clamdscan --fdpass -c {config}", f"clamscan -d {signatures} --max-filesize=1M"):
                project.process(clamav=command)
                assert project.statuses() == {
                    "clean.pdf": "ok",
                    "marked.pdf": "infected",
                    "large.pdf": "too_large",
                }
                assert project.sql("SELECT count(*) FROM documents WHERE error LIKE '%not scanned%'") == [
                    (1,)
                ]
        finally:
            daemon.kill()
