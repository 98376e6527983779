"""Users' own assets on the page stream. The example also runs in a backfill, in `test_ui.py`."""

import dagster as dg
import pytest

from pdf_assets import Page, PageStream, PageStreamIOManager, document_partitions
from pdf_assets_tests import pdfs
from pdf_assets_tests.project import ROOT

pytestmark = pytest.mark.slow

EXAMPLE = ("-f", ROOT / "examples" / "own_assets.py")


def add_documents(project):
    files = {
        "a.pdf": pdfs.text_pdf("Room 12", "Floor 3"),
        "b.pdf": pdfs.locked_pdf(),
        "c.pdf": pdfs.text_pdf("No 4"),
    }
    return [project.add(name, data) for name, data in files.items()]


def assert_example_ran(project, keys):
    streams = [project.stream(key, "masked_text") for key in keys]
    assert streams == [
        ([Page("Room ##"), Page("Floor #")], ""),
        ([], "Failed to open PDF: file is password-protected"),
        ([Page("No #")], ""),
    ]
    with project.instance() as instance:
        records = instance.fetch_materializations(dg.AssetKey("word_counts"), 10).records
    words = {record.partition_key: record.asset_materialization.metadata["words"].value for record in records}
    assert words == dict(zip(keys, [4, 0, 2], strict=True))


def test_the_example_in_the_same_run(project):
    keys = add_documents(project)
    project.materialize("--select", "*", "--partition-range", *project.register(), target=EXAMPLE, code=1)
    assert_example_ran(project, keys)
    assert project.colours("text", *keys) == ["MATERIALIZED", "FAILED", "MATERIALIZED"]


def test_the_example_in_separate_runs_for_a_range_and_for_one_document(project):
    keys = add_documents(project)
    project.cli("ingest", "in", code=3)
    select = ("--select", "masked_text,word_counts")
    project.materialize(*select, "--partition-range", f"{keys[0]}...{keys[1]}", target=EXAMPLE)
    project.materialize(*select, "--partition", keys[2], target=EXAMPLE)
    assert_example_ran(project, keys)


@pytest.fixture
def run(project):
    keys = add_documents(project)
    project.process()

    def materialize(function, first, last):
        asset = dg.asset(function, partitions_def=document_partitions, io_manager_key="streams")
        source = dg.AssetSpec("page_stream", partitions_def=document_partitions).with_io_manager_key(
            "streams"
        )
        tags = {
            "dagster/asset_partition_range_start": keys[first],
            "dagster/asset_partition_range_end": keys[last],
        }
        with project.instance() as instance:
            instance.add_dynamic_partitions(document_partitions.name, keys)
            dg.materialize(
                [source, asset], resources={"streams": PageStreamIOManager()}, instance=instance, tags=tags
            )
        return project.stream(keys[first], function.__name__)

    return materialize


def test_one_document_needs_no_mapping(run):
    def last_page(page_stream):
        return list(page_stream)[-1:]

    [page], error = run(last_page, 0, 0)
    assert (page.text, page.thumbnail[:4], page.pdf[:4], error) == ("Floor 3", b"\x89PNG", b"%PDF", "")
    with pytest.raises(dg.Failure, match="return a mapping"):
        run(last_page, 0, 2)


def test_mistakes_are_explained(run):
    def single(page_stream: PageStream):
        return page_stream

    def forgetful(page_stream):
        return {key: stream for key, stream in page_stream.items() if not stream.error}

    assert len(run(single, 0, 0)[0]) == 2
    with pytest.raises(dg.Failure, match="Annotate `page_stream` as PageStreams"):
        run(single, 0, 2)
    with pytest.raises(dg.Failure, match="exactly the run's documents"):
        run(forgetful, 0, 2)
