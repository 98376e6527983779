import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdf_assets import InvalidStreamError, Page, PageStream, StreamReader, StreamWriter
from pdf_assets.pagestream import write_pages

HI = bytes.fromhex("01 00000001 02 00 00000000 00000000 00000002 4869 03 00000000")
PAGES = st.lists(st.builds(Page, st.text(), st.binary(), st.binary(), st.booleans()), min_size=1, max_size=5)


def written(pages, error=""):
    file = io.BytesIO()
    write_pages(file, pages, error)
    return file.getvalue()


def test_the_documented_example():
    assert written([Page("Hi")]) == HI


@given(PAGES, st.text())
def test_what_is_written_is_read(pages, error):
    reader = StreamReader(io.BytesIO(written(iter(pages), error)))
    assert (reader.page_count, list(reader), reader.error) == (len(pages), pages, error)


@given(PAGES, st.data())
def test_any_truncation_is_noticed(pages, data):
    whole = written(pages)
    with pytest.raises(InvalidStreamError):
        list(StreamReader(io.BytesIO(whole[: data.draw(st.integers(0, len(whole) - 1))])))


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (HI + b"x", "after the FOOTER"),
        (b"\x01\0\0\0\0\x03\0\0\0\0", "no pages"),
        (HI[:6] + b"\x02" + HI[7:], "isOcr is 2"),
        (HI[:-5] + HI[5:], "expected FOOTER"),
        (HI[5:], "expected HEADER or FOOTER"),
        (b"\x03\xff\xff\xff\xff", "ends before"),
    ],
)
def test_malformed_streams(data, complaint):
    with pytest.raises(InvalidStreamError, match=complaint):
        list(StreamReader(io.BytesIO(data)))


def test_a_refused_frame_leaves_the_stream_valid():
    file = io.BytesIO()
    writer = StreamWriter(file)
    writer.header(1)
    writer.page(Page("Hi"))
    with pytest.raises(InvalidStreamError):
        writer.page(Page("surplus"))
    writer.footer()
    with pytest.raises(InvalidStreamError):
        writer.footer()
    assert file.getvalue() == HI


def test_a_stream_is_read_only_as_far_as_it_is_iterated():
    data = written([Page("one"), Page("two", pdf=b"x" * 1000)])
    file = io.BytesIO(data)
    pages = iter(PageStream(lambda: file))
    assert next(pages).text == "one"
    assert file.tell() < 100


def test_map_keeps_the_error_and_no_pages_state_one():
    bad = PageStream(lambda: io.BytesIO(written([], "locked")))
    assert (bad.page_count, list(bad)) == (0, [])
    assert StreamReader(io.BytesIO(written(bad.map(lambda page: page)))).error == "locked"
    assert StreamReader(io.BytesIO(written([]))).error == "There are no pages"
