"""Queries as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdf_assets.search.syntax import And, Node, Not, Or, Phrase, QueryError, parse

A, B, C = (Phrase((word,)) for word in "abc")


@pytest.mark.parametrize(
    ("queries", "tree"),
    [
        (["a b", '"A B"', "“a  b”", "a/b", "Á\nb"], Phrase(("a", "b"))),
        (["a and b", "a AND b", "a & b", "a&&b", '"a" "b"', "(a) b"], And((A, B))),
        (["a or b", "a, b", "a|b", "a || b", "[a Or b]", "{a,b}"], Or((A, B))),
        (["a not b", "a and not b", "a !b", "a -b", "a && !b"], And((A, Not(B)))),
        (["a or b and c", "a or (b and c)"], Or((A, And((B, C))))),
        (["a, b, or c"], Or((A, B, C))),
        (['"a or b"'], Phrase(("a", "or", "b"))),
        (["1,963"], Phrase(("1", "963"))),
    ],
)
def test_spellings_of_one_query(queries, tree):
    assert [parse(query) for query in queries] == [tree] * len(queries)


@pytest.mark.parametrize(
    ("query", "position", "problem"),
    [
        ("a and (b or c", 6, "never closed"),
        ("a and or b", 6, "missing"),
        ("a or", 4, "missing"),
        ("a) b", 1, "closes nothing"),
        ('a "b', 2, "no partner"),
        ("(a]", 2, "was expected"),
        ("(" * 99, 31, "nested"),
    ],
)
def test_a_malformed_query_points_at_the_place(query, position, problem):
    with pytest.raises(QueryError, match=problem) as raised:
        parse(query)
    assert raised.value.position == position
    assert str(raised.value).splitlines()[-1] == "  " + " " * position + "^"


@given(st.text('ab "()[]!&|,-*') | st.text())
def test_any_text_is_parsed_or_refused_at_a_place_in_it(query):
    try:
        assert isinstance(parse(query), Node)
    except QueryError as error:
        assert 0 <= error.position <= len(query)  # noqa: PT017
