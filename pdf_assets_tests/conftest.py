"""Fixtures that every test may use."""

import os

import pytest
from hypothesis import settings

from pdf_assets_tests.project import CORPUS, Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, or can reach a cloud."""
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("PDF_ASSETS_", "DAGSTER_", "AWS_"))
    }
    saved = dict(os.environ)
    os.environ.clear()
    os.environ.update(
        environment,
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AWS_EC2_METADATA_DISABLED="true",
        DAGSTER_DISABLE_TELEMETRY="1",
    )
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("../shared/corpus is not here")
    return CORPUS
