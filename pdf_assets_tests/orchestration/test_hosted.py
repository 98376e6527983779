"""Our definitions merged into someone else's, on their Postgres, executor and S3Resource."""

import os
import runpy
from pathlib import Path

import dagster as dg
import pytest

from pdf_assets.orchestration import partitions
from pdf_assets.orchestration.backlog import Backlog
from pdf_assets.pipeline.plan import full_plan
from pdf_assets_tests import pdfs
from pdf_assets_tests.orchestration.test_unattended import run
from pdf_assets_tests.servers import postgres

pytestmark = pytest.mark.slow

HOST = Path(__file__).with_name("host_definitions.py")


def test_merged_definitions_on_stock_postgres(project, bucket):
    good = project.add("a.pdf", pdfs.text_pdf("Met in 1963", "Twice"))
    locked = project.add("b.pdf", pdfs.locked_pdf())
    bucket.put("c.pdf", pdfs.text_pdf("From their bucket"))
    (their_home := project.folder / "theirs").mkdir()
    os.environ.update(
        DAGSTER_HOME=str(their_home),
        THEIR_ENDPOINT=os.environ.pop("PDF_ASSETS_S3_ENDPOINT_URL"),
        PDF_ASSETS_BUCKET=bucket.url(),
        PDF_ASSETS_ASSET_PREFIX="archive/pdf",
        PDF_ASSETS_PARTITIONS_NAME="papers",
    )
    with postgres() as url:
        configuration = f"storage:\n  postgres:\n    postgres_url: {url}\ntelemetry:\n  enabled: false\n"
        (their_home / "dagster.yaml").write_text(configuration)
        [both] = project.register()
        arguments = ("-f", HOST, "-a", "defs", "--select", "group:archive,lengths", "--partition-range", both)
        assert "multiprocess" in project.run("dagster", "asset", "materialize", *arguments, code=1).stderr

        loaded = runpy.run_path(str(HOST))
        with dg.DagsterInstance.from_config(str(their_home)) as instance:
            papers = dg.DynamicPartitionsDefinition(name="papers")
            colours = instance.get_status_by_partition(
                dg.AssetKey(["archive", "pdf", "text"]), [good, locked], papers
            )
            assert [colours[key].value for key in (good, locked)] == ["MATERIALIZED", "FAILED"]
            lengths = instance.get_latest_materialization_event(dg.AssetKey("lengths"))
            assert lengths.asset_materialization.metadata["pages"].value == 2

            for job in ("archive__pdf__ingest_bucket", "ingest_bucket"):
                failures = run(loaded["defs"], job, instance).get_step_failure_events()
                assert not [event.step_failure_data.error.to_string() for event in failures]
            assert [len(instance.get_dynamic_partitions(name)) for name in ("papers", "documents")] == [3, 0]

    assert project.statuses() == {"a.pdf": "ok", "b.pdf": "locked", "c.pdf": "ok"}
    assert (their_home / "dagster.yaml").read_text() == configuration
    assert loaded["defs"].resolve_job_def("ingest_bucket").executor_def.name == "multiprocess"
    assert "DAGSTER_EVENT_BATCH_SIZE" not in os.environ


def test_a_warning_comes_before_dagsters_advised_number_of_partitions(project):
    with project.instance() as instance:
        partitions.register(instance, project.settings(), [f"{number:040x}" for number in range(89_999)])
        assert not Backlog(instance, full_plan(project.settings()), []).warning
    project.add("a.pdf", pdfs.text_pdf("One more"))
    said = project.cli("ingest", "in", "--select", "text").stderr
    assert "There are 90,000 partitions, and Dagster advises at most 100,000" in said
