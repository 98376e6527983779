"""Fixtures that every test may use."""

import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from pdf_assets_tests.forked import ForkedWorker
from pdf_assets_tests.fulltext.repository import serving_repository
from pdf_assets_tests.project import CORPUS, ROOT, Project
from pdf_assets_tests.servers import Bucket, GoogleBucket, gcs_emulator, program, seaweedfs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


_SLOW_FIXTURES = {"browser", "bucket", "corpus", "google_bucket", "moto_bucket", "office", "repository"}


def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames) or "[s3" in item.name or "[gs" in item.name:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, or can reach a cloud."""
    environment = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("PDF_ASSETS_", "DAGSTER_", "AWS_", "GOOGLE_"))
    }
    saved = dict(os.environ)
    os.environ.clear()
    os.environ.update(
        environment,
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AWS_EC2_METADATA_DISABLED="true",
        NO_GCE_CHECK="true",
        PDF_ASSETS_RETRY_SECONDS="0.05",
        PDF_ASSETS_SPOOL_MIN_FREE_PERCENT="0",
        DAGSTER_DISABLE_TELEMETRY="1",
        PYTHONPATH=os.pathsep.join(
            filter(None, [saved.get("PYTHONPATH"), str(ROOT / "pdf_assets_tests/hurry")])
        ),
    )
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture(autouse=True)
def _quick_workers(request, monkeypatch):
    if not request.node.get_closest_marker("fresh_workers"):
        monkeypatch.setattr("pdf_assets.workers.worker.start_process", ForkedWorker)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def browser():
    """A page in headless Chromium. The test fails if it asks for anything beyond loopback."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH; `make test` installs it")
    outside = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"]).new_page(
            ignore_https_errors=True
        )
        page.set_default_timeout(120_000)
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1:", "https://127.0.0.1:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert outside == []


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("../shared/corpus is not here")
    return CORPUS


@pytest.fixture(scope="session")
def _s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as client:
        yield client


@pytest.fixture
def bucket(_s3):
    """An empty bucket on a real server, which the product is set to use."""
    os.environ["PDF_ASSETS_S3_ENDPOINT_URL"] = _s3.meta.endpoint_url
    return Bucket(_s3)


@pytest.fixture(scope="session")
def _gcs(tmp_path_factory):
    with gcs_emulator(tmp_path_factory.mktemp("gcs")) as address:
        yield address


@pytest.fixture
def google_bucket(_gcs):
    """An empty bucket on an emulator, which the product is set to use."""
    os.environ["STORAGE_EMULATOR_HOST"] = _gcs
    return GoogleBucket(_gcs)


@pytest.fixture(params=["disk", "s3"])
def anywhere(request, project):
    """The project, once with its store on disk and once on S3."""
    if request.param == "s3":
        os.environ["PDF_ASSETS_STORE_URL"] = request.getfixturevalue("bucket").url("our store")
    return project


@pytest.fixture
def office():
    program("soffice")


@pytest.fixture
def repository():
    with serving_repository() as stand_in:
        yield stand_in
