"""Comments and XFA values are notes, which are searched and shown."""

import json

import pikepdf
from pikepdf import Array, Dictionary, Name

from pdf_assets_tests import pdfs

DATA = b"""<xfa:datasets xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:data>
<form><site>Oyster beds</site>
<why><body xmlns="http://www.w3.org/1999/xhtml"><p>Low</p><p>yield</p></body></why><none/></form></xfa:data></xfa:datasets>"""
TEMPLATE = (
    b"<template><field><caption><value><text>Place of harvest</text></value></caption></field></template>"
)


def test_comments_and_form_values(project, browser):
    pdf = pikepdf.new()
    pdfs.add_text(pdf, "Please wait")
    remarks = [
        {"Subtype": Name.Text, "Contents": "Ask the <b>surveyor</b>", "T": "Zoë"},
        {"Subtype": Name.Highlight, "RC": "<body><p>Wrong &amp; late</p></body>"},
        {"Subtype": Name.Link, "Contents": "A tooltip"},
    ]
    pdfs.add_text(pdf, "The slipway").Annots = [
        Dictionary(Rect=[9, 9, 40, 40], **remark) for remark in remarks
    ]
    packets = ["template", pdf.make_stream(TEMPLATE), "datasets", pdf.make_stream(DATA)]
    pdf.Root.AcroForm, pdf.Root.NeedsRendering = Dictionary(Fields=Array(), XFA=packets), True
    key = project.add("a.pdf", pdfs.to_bytes(pdf))
    project.process()
    assert project.sql("SELECT page, kind, author, text FROM notes ORDER BY rowid") == [
        (2, "comment", "Zoë", "Ask the <b>surveyor</b>"),
        (2, "comment", None, "Wrong & late"),
        (None, "form_value", None, "site: Oyster beds"),
        (None, "form_value", None, "why: Low yield"),
        (None, "form_text", None, "Place of harvest"),
    ]
    assert project.texts(key) == ["Please wait", "The slipway"]
    assert (project.found("oyster beds"), project.found("slipway ask")) == ([("a.pdf", 1)], [])
    in_note, in_body = (
        json.loads(project.cli("search", word, "--format", "json").stdout) for word in ("surveyor", "wait")
    )
    start, end = in_note["highlights"][0]
    assert (in_note.keys(), in_note["snippet"][start:end]) == (in_body.keys(), "surveyor")
    assert "[comment by Zoë] Ask the" in project.cli("show", "a.pdf", "--page", "2").stdout
    with project.serving("pdf-assets", "serve") as site:
        browser.goto(f"{site}/read/{key}/2?q=surveyor")
        assert browser.locator(".text").all_inner_texts() == [
            "The slipway",
            "Ask the <b>surveyor</b>",
            "Wrong & late",
        ]
        assert browser.locator("mark").all_inner_texts() == ["surveyor"]
        assert "XFA form is not drawn" in browser.inner_text(".problem")
