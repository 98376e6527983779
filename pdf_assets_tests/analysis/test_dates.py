"""The date finder: forms, what is not a date, and how ambiguity is settled."""

import weakref
from collections.abc import Iterator
from pathlib import Path

import pytest

from pdf_assets.engines.analysis.dates import Date, find_dates, find_dates_in_pages


def load_cases() -> list[tuple[str, list[str]]]:
    lines = Path(__file__).with_name("test_dates_cases.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" =>") for line in lines if line and not line.startswith("#")]
    return [(text.replace(r"\n", "\n").replace(r"\_", "\xa0"), values.split()) for text, values in pairs]


@pytest.mark.parametrize(("text", "expected"), load_cases())
def test_model_labelled_case(text: str, expected: list[str]) -> None:
    for variant in (text, text.replace("\n", "\r\n"), f"Some words.\n\n{text}\n\nMore words."):
        assert [date.value for date in find_dates(variant)] == expected


def test_each_occurrence_keeps_its_wording_and_precision() -> None:
    assert find_dates("On 22-24 Nov. 1963, in May 1964, in 1965.") == [
        Date("1963-11-22", "day", "22", 3, 5, False),
        Date("1963-11-24", "day", "24 Nov. 1963", 6, 18, False),
        Date("1964-05", "month", "May 1964", 23, 31, False),
        Date("1965", "year", "1965", 36, 40, False),
    ]


@pytest.mark.parametrize(
    ("text", "value", "is_guess"),
    [
        ("03/04/1963", "1963-03-04", True),
        ("04/04/1963", "1963-04-04", False),
        ("03/04/1963; 22/11/1963", "1963-04-03", False),
        ("03/04/1963; 22/11/1963; 23/11/1963; 11/24/1963", "1963-04-03", True),
        ("03/04/1963; 31/11/1963", "1963-03-04", True),
        ("03/04/1963; 3 April 1963", "1963-04-03", True),
        ("03/04/1963; 22.11.1963", "1963-04-03", True),
        ("03.04.1963", "1963-04-03", True),
        ("03.04.1963; 11.22.1963", "1963-03-04", False),
        ("11/22/63", "1963-11-22", True),
        ("11/22/39", "2039-11-22", True),
        ("11/22/39; 1 May 1963", "1939-11-22", False),
        ("11/22/63; 1 May 1862", "1863-11-22", False),
        ("11/22/63; in 1862", "1863-11-22", True),
        ("11/22/63; in 1862; 1 May 1964", "1963-11-22", False),
        ("11/22/63; 1 May 1862; 1 May 1964", "1963-11-22", True),
        ("11/22/80; 1 May 1862", "1880-11-22", True),
        ("11/22/48; released 18 March 2025", "1948-11-22", True),
        ("Card of 26 APR 63. Born 17 April 1911.", "1963-04-26", True),
        ("Card of 26 APR 63. Married 17 April 1911.", "1963-04-26", True),
        ("Card of 26 APR 63. DOB: 17 April 1885.", "1963-04-26", True),
        ("01/14/98, in 1995 and in 2022, of a deed of 3 May 1903", "1998-01-14", True),
        ("01/14/98; 1 May 1995; 1 May 2022; born 3 May 1921", "1998-01-14", False),
        ("11/22/20; 1 May 1963", "1920-11-22", True),
        ("2003-11", "2003-11", True),
    ],
)
def test_the_document_settles_the_first_date(text: str, value: str, is_guess: bool) -> None:
    first = find_dates(text)[0]
    assert (first.value, first.is_guess) == (value, is_guess)


def test_settings_decide_what_the_document_does_not() -> None:
    [date] = find_dates("03/04/63", order="dmy", century_start=1800)
    assert (date.value, date.is_guess) == ("1863-04-03", True)


def test_a_leap_day_depends_on_the_century() -> None:
    assert find_dates("2/29/00")[0].value == "2000-02-29"
    assert find_dates("2/29/00", century_start=1900) == []


def test_invalid_settings_are_refused() -> None:
    with pytest.raises(ValueError, match="order"):
        find_dates("", order="ymd")  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="century_start"):
        find_dates("", century_start=40)


def test_a_later_page_settles_an_earlier_one() -> None:
    found = find_dates_in_pages(iter(["03/04/21", "", "22/11/1921"]))
    assert [(page, date.value, date.is_guess) for page, date in found] == [
        (1, "1921-04-03", False),
        (3, "1921-11-22", False),
    ]


def test_page_texts_are_not_kept() -> None:
    class Page(str):
        """A string that can be weakly referenced."""

    alive: weakref.WeakSet[Page] = weakref.WeakSet()

    def pages() -> Iterator[str]:
        for number in range(20):
            assert len(alive) <= 2
            page = Page(f"Sheet {number}, dated 22 November 1963.")
            alive.add(page)
            yield page

    assert len(list(find_dates_in_pages(pages()))) == 20
