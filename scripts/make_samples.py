"""Write the samples in data/inbox. Run it from the project's root, as `python -m scripts.make_samples`."""

from pathlib import Path

import pikepdf

from pdf_assets_tests import pdfs

REPORT = (
    """Reading Room Annual Report (sample)

The reading room reopened on 4 March 2006, after a restor-
ation that began in September 2004. Its oldest holding is
a harbour ledger of 1787, catalogued from 22-24 May 2006.""",
    """Accessions

Box 104-10003-10041, received 29th March 2006, cost $1,963.
Ein Brief vom 12. Oktober 1921 wurde restauriert.""",
)
MEMO = """MEMORANDUM (sample)

DATE: 22 NOV 63
SUBJECT: Lighthouse supplies

The supply boat left the harbour on November 18, 1963
with lamp oil, flour and two crates of books.
The next delivery is planned for January 1964."""


def main():
    inbox = Path("data/inbox")
    (inbox / "sample-report.pdf").write_bytes(pdfs.text_pdf(*REPORT))
    with pikepdf.new() as pdf:
        scan = pdfs.photograph(pdfs.lines(MEMO, size=13), typeface="Courier").rotate(0.4, fillcolor=255)
        pdfs.add_image(pdf, scan)
        (inbox / "sample-scan.pdf").write_bytes(pdfs.to_bytes(pdf))
    with pikepdf.new() as pdf:
        page = pdfs.add_text(pdf, "Records request (sample)\n\nSubject and date of the request:")
        pdfs.add_field(pdf, page, "subject", "Harbour dredging permits", 590)
        pdfs.add_field(pdf, page, "date", "2019-03-14", 540)
        (inbox / "sample-form.pdf").write_bytes(pdfs.to_bytes(pdf))


if __name__ == "__main__":
    main()
