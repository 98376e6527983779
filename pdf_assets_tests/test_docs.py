"""The manual says what the product does."""

import doctest
import re

import pytest

from pdf_assets import Settings
from pdf_assets.catalog.schema import TABLES
from pdf_assets_tests.project import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_and_column_is_documented():
    settings, catalog = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "catalog.md"))
    assert set(re.findall(r"^\| `(\w+)` \|", settings, re.M)) == set(Settings.model_fields)
    columns = {column for table, columns in TABLES.items() if "." not in table for column in columns}
    assert [column for column in columns if f"`{column}`" not in catalog] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_run(page):
    text = page.read_text()
    assert [link for link in re.findall(r"\]\(([\w./-]+)", text) if not (page.parent / link).exists()] == []
    for example in re.findall(r"```python\n(.*?)```", text, re.S):
        if example.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(example, {}, page.name, None, 0)
            assert doctest.DocTestRunner().run(session).failed == 0
        else:
            exec(example, {})
