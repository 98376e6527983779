"""Spell out how a query was read, and how else its author may have meant it."""

import re
from collections.abc import Iterator

from pdf_assets.engines.analysis.words import fold
from pdf_assets.search.syntax import And, Near, Node, Not, Or, Phrase, phrase

_MAX_WORDS_APART = 12


def spell_out(node: Node, *, is_inner: bool = False) -> str:
    """Write the query with each phrase in quotes, each operator in capitals, and explicit grouping."""
    if isinstance(node, Phrase):
        pieces = re.split(r"(?<=\w)\*(?!\w)", node.typed)
        letters = ("".join(c if fold(c).strip() or not fold(c) else " " for c in piece) for piece in pieces)
        return '"' + " ".join("*".join(letters).split()) + '"' + f"~{node.slop}" * bool(node.slop)
    if isinstance(node, Near):
        return f"{spell_out(node.first)} NEAR/{node.distance} {spell_out(node.second)}"
    if isinstance(node, Not):
        return f"NOT {spell_out(node.part, is_inner=True)}"
    text = (" AND " if isinstance(node, And) else " OR ").join(
        spell_out(p, is_inner=True) for p in node.parts
    )
    return f"({text})" if is_inner else text


def other_readings(text: str, node: Node) -> Iterator[Node]:
    """Yield the whole text as one phrase, as for a pasted sentence; and each phrase's words apart."""
    if (
        not re.search('(?i)["“„«]|near/', text)
        and (literal := phrase(text, is_quoted=True))
        and literal != node
    ):
        yield literal
    if (apart := _apart(node)) != node:
        yield apart


def _apart(node: Node) -> Node:
    """Join the words of each phrase with AND.

    Quotes show that a phrase was meant, and parting the words of an excluded one would find less.
    """
    if isinstance(node, And | Or):
        return type(node)(tuple(map(_apart, node.parts)))
    if isinstance(node, Not | Near) or node.is_quoted:
        return node
    parts = [part for word in node.typed.split() if (part := phrase(word))]
    return And(tuple(parts)) if 1 < len(parts) <= _MAX_WORDS_APART else node
