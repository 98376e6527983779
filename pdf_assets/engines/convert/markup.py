"""HTML and Markdown. Only text, structure, links and embedded pictures reach LibreOffice."""

import re
from typing import Any

import lxml.html
import nh3
from markdown_it import MarkdownIt

from pdf_assets.engines.convert.base import Sample, Task
from pdf_assets.engines.convert.plain import text_of
from pdf_assets.engines.convert.typeset import set_html

EXTENSIONS = {
    **dict.fromkeys(("html", "htm", "xhtml"), "text/html"),
    **dict.fromkeys(("md", "markdown"), "text/markdown"),
}
_START = re.compile(r"(?is)\s*(?:<\?xml.*?>\s*|<!--.*?-->\s*){0,9}<(?:!doctype\s+html|html|head|body|meta)\b")
_MAX_CELLS_A_ROW = 10
_MAX_CELL_CHARACTERS = 1500
_ATTRIBUTES = {"a": {"href"}, "img": {"src"}, "td": {"colspan"}, "th": {"colspan"}, "*": {"dir"}}

Tree = Any


def recognise(sample: Sample) -> str | None:
    return "text/html" if _START.match(sample.text) else None


def convert(task: Task) -> None:
    text = text_of(task)
    if task.mime_type == "text/markdown":
        text = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    tree = parse(text)
    author = tree.xpath("string(//meta[translate(@name, 'AUTHOR', 'author') = 'author']/@content)")
    task.describe(Title=tree.findtext(".//title"), Author=author)
    set_html(task, [safe_body(tree)])


def parse(text: str) -> Tree:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    # Text after the closing tags is shown by browsers too.
    text = re.sub(r"(?i)</(?:body|html)\s*>", " ", text)
    return lxml.html.document_fromstring(f"{text}<p></p>".encode(errors="replace"), parser)


def safe_body(tree: Tree) -> str:
    for table in [table for table in tree.iter("table") if _would_be_cut(table)]:
        for part in table.xpath("./tr/* | ./*/tr/*"):
            part.tag, part.tail = "span", " "
        for part in table.xpath(". | ./tr | ./*/tr"):
            part.tag = "div"
    for image in list(tree.iter("img")):
        if not image.get("src", "").startswith(("data:image/png", "data:image/jpeg", "data:image/gif")):
            image.drop_tree()
    return nh3.clean(
        lxml.html.tostring(tree, encoding="unicode"),
        clean_content_tags={"script", "style"},
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "ftp", "mailto", "data"},
        url_relative="deny",
    )


def plain_text(tree: Tree) -> str:
    for block in tree.iter("p", "div", "br", "tr", "td", "li", "h1", "h2", "h3", "h4"):
        block.tail = f"\n{block.tail or ''}"
    text = "".join(tree.xpath("//body//text()[not(ancestor::script or ancestor::style)]"))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _would_be_cut(table: Tree) -> bool:
    """Say whether a table would not fit a page.

    Tables that lay a page out, and those too wide for one, become running text.
    """
    return bool(
        table.xpath(
            f".//table | .//tr[count(*) > {_MAX_CELLS_A_ROW}]"
            f" | .//td[string-length() > {_MAX_CELL_CHARACTERS}]"
        )
    )
