import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdf_assets.engines.analysis.tidy import tidy


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one\r\ntwo\rthree\ffour", "one\ntwo\nthree\nfour"),
        ("an assassi\ufffenation", "an assassination"),
        ("an assassi-\r\nnation", "an assassination"),
        ("Über\xad\nsetzung", "Übersetzung"),
        ("INTER-\nNATIONAL", "INTERNATIONAL"),
        ("Anglo\ufffeSaxon", "Anglo-Saxon"),
        ("well-known and well\ufffeknown", "well-known and well-known"),
        ("1939-\n1945", "1939-\n1945"),
        ("COVID\ufffe19", "COVID-\n19"),
        ("a dash -\nand more", "a dash -\nand more"),
        ("nul\0 and bell\a", "nul and bell"),
    ],
)
def test_tidy(text, expected):
    assert tidy(text) == expected


@given(st.text("abÄ1 -\r\n\ufffe\xad\x02\0"))
def test_letters_and_digits_survive_and_marks_do_not(text):
    tidied = tidy(text)
    assert list(filter(str.isalnum, tidied)) == list(filter(str.isalnum, text))
    assert not set(tidied) & set("\r\ufffe\xad\x02\0")
