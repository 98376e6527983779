"""The forms `plain` and `psv`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdf_assets.fulltext.text import plain, psv


def test_plain_spells_out_and_straightens():
    assert plain(["ﬁne æon Straße “q” a—b a·b", "ßeta"]) == 'fine aeon Strasse "q" a-b a*b\n\fßeta\n\f'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "We plot 3 curves in Fig. 2. The U.S. data is inter-\nesting, as Dr. Wu said.\nIt holds.\n"
            "References\n[1] Smith 1999",
            "we plot curves in figure the data is interesting as dr wu said it holds",
        ),
        ("arXiv:1802.00125 [cs]\n1\nUniversity of Oslo\nBjørn et Zoë", "bjorn et zoë"),
        ("References\nFirst line\nSecond line\nThird line", "references first line second line third line"),
        (
            "See Eqs. 1 and Sect 2, the figment. No. Schr¨\nodinger",
            "see equation and section the figment schrodinger",
        ),
    ],
)
def test_psv(text, expected):
    assert psv(text) == expected


@given(st.lists(st.text()))
def test_psv_is_one_line_without_digits(pages):
    line = psv(plain(pages))
    assert line == " ".join(line.split())
    assert not any(character.isdecimal() or character in "._" for character in line)
