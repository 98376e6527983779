"""Office files through a whole `ingest`, against one call of LibreOffice a file."""

from benchmarks.measure import cost
from pdf_assets_tests.convert.files import docx

FILES = 100


def against_soffice(folder):
    (inputs := folder / "in").mkdir()
    for number in range(FILES):
        (inputs / f"{number}.docx").write_bytes(docx(f"Minutes of meeting {number}. " * 60))
    command = ("soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless")
    command += ("--convert-to", "pdf", "--outdir", folder / "peer")
    cost(*command, inputs / "0.docx")  # Makes the profile.
    peer = sum(cost(*command, file).wall for file in inputs.iterdir())
    assert len(list((folder / "peer").iterdir())) == FILES
    ours = cost("pdf-assets", "ingest", "--workers", "2", "--select", "raw_pdf", inputs, home=folder / "home")
    yield f"{ours.wall:.1f} s, a soffice call a file {peer:.1f} s, {peer / ours.wall:.1f} times as fast"
