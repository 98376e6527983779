"""Properties of the date finder that hold for any date and any text."""

import datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from pdf_assets.engines.analysis.dates import find_dates

quick = settings(derandomize=True, max_examples=300, deadline=None)

LONG_FORMS = [
    "{0.day} {0:%B %Y}",
    "{0:%B} {0.day}, {0:%Y}",
    "{0:%b}. {0.day},\r\n{0:%Y}",
    "{0:%Y-%m-%d}",
    "{0:%Y/%m/%d}",
    "{0:%m/%d/%Y}",
    "{0:%d.%m.%Y}",
    "{0:%d-%b-%Y}",
    "{0.year}年{0.month}月{0.day}日",
]
SHORT_FORMS = ["{0:%m/%d/%y}", "{0:%d %b %y}", "{0:%d%b%y}", "{0:%d-%b-%y}", "{0:%d}1830Z {0:%b %y}"]
PIECES = [
    *("1963", "2000", "l963", "196O", "63", "00", "22", "3", "31", "2l", "１９６３", "٢٢", "²", "221830Z"),
    *("Nov", "May", "december", "out", "XI", "of", "to", "and", "in", "th", "first", "年", "月", "日"),
    *(" ", " ", " ", "\n", "\r\n", "-", "–", "/", ".", ",", ", ", "'", "(", ")", "\xad"),
]


@quick
@given(st.dates(datetime.date(1000, 1, 1), datetime.date(2199, 12, 31)), st.sampled_from(LONG_FORMS))
def test_round_trip(day: datetime.date, form: str) -> None:
    wording = form.format(day)
    [found] = find_dates(f"It was sent {wording}, they said.")
    assert (found.value, found.wording) == (day.isoformat(), wording)


@quick
@given(st.dates(datetime.date(1940, 1, 1), datetime.date(2039, 12, 31)), st.sampled_from(SHORT_FORMS))
def test_round_trip_with_two_digit_year(day: datetime.date, form: str) -> None:
    [found] = find_dates(form.format(day))
    assert (found.value, found.is_guess) == (day.isoformat(), True)


@quick
@given(st.dates(datetime.date(1500, 1, 1), datetime.date(2100, 1, 1)), st.integers(1, 300))
def test_a_range_gives_both_ends(first: datetime.date, length_days: int) -> None:
    last = first + datetime.timedelta(length_days)
    found = find_dates(f"{first.day} {first:%B} – {last.day} {last:%B %Y}")
    assert [date.value for date in found] == [first.isoformat(), last.isoformat()]


@quick
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_real_dates_in_order_without_overlap(text: str) -> None:
    end = 0
    for date in find_dates(text):
        assert end <= date.start < date.end
        assert date.wording == text[date.start : date.end]
        assert len(date.value) == {"day": 10, "month": 7, "year": 4}[date.precision]
        datetime.date.fromisoformat(f"{date.value}-01-01"[:10])
        end = date.end
