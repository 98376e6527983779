"""Distances, scopes, names of files, filters, word forms and scripts."""

import csv
import io
import random

import pytest

from pdf_assets import UsageError, open_archive
from pdf_assets.search.readings import spell_out
from pdf_assets.search.syntax import parse
from pdf_assets_tests.convert.files import mail, zip_of
from pdf_assets_tests.pdfs import text_pdf


def test_distances_agree_with_their_definition(project):
    rng = random.Random(1)
    pages = [rng.choices(["ant", "bee", "cow", "dog", "elk", "fox", "gnu", "hen"], k=14) for _ in range(60)]
    project.add("z.txt", "\f".join(map(" ".join, pages)).encode())
    project.process(selected=["text"])

    def starts(page, phrase):
        return [
            n for n in range(len(page)) if all(page[n + i : n + i + 1] == [w] for i, w in enumerate(phrase))
        ]

    for _ in range(80):
        one, other = (rng.choices(["ant", "bee", "cow"], k=rng.choice([1, 1, 2])) for _ in range(2))
        most = rng.randrange(4)
        near = [
            ("z.txt", number)
            for number, page in enumerate(pages, 1)
            if any(
                0 <= max(b - a - len(one), a - b - len(other)) <= most
                for a in starts(page, one)
                for b in starts(page, other)
            )
        ]
        query = f"{' '.join(one)} NEAR/{most} {' '.join(other)}"
        assert project.found(query) == project.found(query.replace("cow", "co*")) == near, query
        sloppy = [
            ("z.txt", number)
            for number, page in enumerate(pages, 1)
            if any(
                a != b and abs(b - a - 1) <= most
                for a in starts(page, one[:1])
                for b in starts(page, other[:1])
            )
        ]
        assert project.found(f'"{one[0]} {other[0]}"~{most}') == sloppy


@pytest.mark.parametrize("query", ['"harry pope"~2', '"a" NEAR/10 "b c" AND NOT "d"'])
def test_a_reading_can_be_typed_again(query):
    assert spell_out(parse(query)) == query


@pytest.mark.parametrize("query", ["harry~2", '"a b"~', "a NEAR/5", "(a and b) NEAR/5 c", "a NEAR/99999 b"])
def test_a_distance_that_cannot_be_searched_is_refused(query):
    with pytest.raises(UsageError):
        parse(query)


def test_mondays_questions(project):
    project.add("2017/irs-w9.pdf", text_pdf("Harry J. Pope wrote from Dallas", "Oswald went to Mexico"))
    project.add("2023/box.zip", zip_of({"note.eml": mail("Plans", "Oswald stayed at home")}))
    project.add(
        "ru.txt", "Сатоши Накамото написал эту статью о новых деньгах и электронных платежах".encode()
    )
    project.add("en.txt", b"The keepers were running to the boats when the storm came over the harbour")
    project.process()
    archive = open_archive(project.home)

    def found(query, **how):
        return sorted((hit.name, hit.page) for hit in archive.search(query, **how))

    assert found("dallas and mexico") == found("oswald not dallas", scope="document", type="pdf") == []
    assert found("dallas and mexico", scope="document") == [("irs-w9.pdf", 1), ("irs-w9.pdf", 2)]
    assert found("irs-w9") == found("2017 and dallas") == [("irs-w9.pdf", 1)]
    assert (found("box.zip"), len(found("not walrus"))) == ([("box.zip", None), ("note.eml", 1)], 5)
    [(sender,)] = project.sql("SELECT sender_address FROM messages")
    for how in ({"path": "2023/BOX.zip/"}, {"type": "mail"}, {"type": "eml"}, {"sender": sender}):
        assert [hit.path for hit in archive.search("oswald", **how)] == [
            f"{project.inbox}/2023/box.zip/note.eml"
        ]
    assert found("oswald", recipient="nobody") == found("oswald", finding="covered_text") == []
    assert found("Satoshi Nakamoto") == found("keeper") == []
    assert found("Satoshi Nakamoto", any_script=True) == found("новый", word_forms=True) == [("ru.txt", 1)]
    [hit] = archive.search("keeper NEAR/1 runs", word_forms=True)
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["keepers", "running"]

    (project.folder / "names.txt").write_text(
        "Name\nHarry Pope\nPope, Harry James\nHarry K. Pope\nDallas Harry\n"
    )
    for flags, hits in (((), "1100"), (("--near", "4"), "1111"), (("--near", "mexico"), "0000")):
        rows = list(csv.DictReader(io.StringIO(project.cli("search", "--batch", "names.txt", *flags).stdout)))
        assert "".join(row["hits"] for row in rows) == hits
        assert {row["path"] for row in rows if row["hits"] == "1"} <= {f"{project.inbox}/2017/irs-w9.pdf"}
