"""The flags that say how words match and which documents count."""

import click

from pdf_assets.cli.options import collection_option, current_option, stacked
from pdf_assets.engines.analysis.ngrams import CIPHERS

selection_options = stacked(
    collection_option,
    current_option,
    click.option("--path", metavar="TEXT", help="Only files with this in their path."),
    click.option(
        "--type", metavar="TYPE", help="Only this kind (pdf, mail, spreadsheet…), MIME type or extension."
    ),
    click.option("--year", metavar="YEAR", help="Only documents whose own date is in this year, or `none`."),
    click.option("--sender", metavar="TEXT", help="Only mail with this in its sender's name or address."),
    click.option("--recipient", metavar="TEXT", help="Only mail with this in a recipient's name or address."),
    click.option("--finding", metavar="KIND", help="Only what has this finding, such as covered_text."),
    click.option("--language", metavar="CODE", help="Only pages in this language."),
)
search_options = stacked(
    click.option("--fuzzy", is_flag=True, help="Allow a wrong letter or two, as bad OCR makes."),
    click.option("--sounds-like", is_flag=True, help="Match words that have the same Soundex code."),
    click.option("--word-forms", is_flag=True, help="Match other forms of a word, in the page's language."),
    click.option("--any-script", is_flag=True, help="Match a name in other scripts, such as Cyrillic."),
    click.option(
        "--gematria", type=click.Choice(list(CIPHERS)), help="Match 1 to 3 words of equal sum. Slow."
    ),
    click.option(
        "--scope",
        type=click.Choice(["page", "document"]),
        help="Where all parts of the query must lie.  [default: page]",
    ),
    click.option("--fold-copies", is_flag=True, help="Of near-copies, keep the one with most hits."),
    selection_options,
    click.option(
        "--since", metavar="DATE", help="Only pages that name a date from this on: 1963, 1963-11, 1963-11-22."
    ),
    click.option("--until", metavar="DATE", help="Only pages that name a date up to this."),
    click.option(
        "--mention",
        metavar="VALUE",
        help="Only pages that mention this, or any link, email, phone, iban or term.",
    ),
)
