"""Dagster's `dg` command, on our own project and on a new one that adds the Component."""

import json
import os
import shutil

import pytest

from pdf_assets_tests import pdfs
from pdf_assets_tests.deploy.backfills import ask
from pdf_assets_tests.project import ROOT, wait_for

pytestmark = pytest.mark.slow
DEFS = "type: pdf_assets.PdfAssetsComponent\nattributes:\n  settings:\n    asset_prefix: papers\n"


@pytest.fixture(autouse=True)
def _offline(tmp_path):
    (config := tmp_path / "dg-user.toml").write_text("[cli.telemetry]\nenabled = false\n")
    os.environ.update(DG_CLI_CONFIG=str(config), DAGSTER_DG_UPDATE_CHECK_ENABLED="0")


def test_a_scaffolded_project_gains_the_graph_from_a_defs_yaml(project):
    project.run("create-dagster", "project", "theirs", "--no-uv-sync")
    shutil.copytree(project.folder / "theirs", project.folder, dirs_exist_ok=True)
    shutil.rmtree(project.folder / "theirs")
    (folder := project.folder / "src/theirs/defs/papers").mkdir()
    (folder / "defs.yaml").write_text(DEFS)
    key = project.add("a.pdf", pdfs.text_pdf("Met in 1963"))
    project.register()
    env = {"PYTHONPATH": os.pathsep.join(["src", str(ROOT)]), "DAGSTER_HOME": str(project.home / "dagster")}
    listed = json.loads(project.run("dg", "list", "components", "--json", env=env).stdout)
    assert "pdf_assets.PdfAssetsComponent" in json.dumps(listed)
    project.run("dg", "launch", "--assets", "papers/dates", "--partition", key, env=env)
    assert project.sql("SELECT value FROM dates") == [("1963",)]


def test_dg_dev_serves_a_clone(project):
    for name in ("pyproject.toml", "dagster.yaml"):
        shutil.copy(ROOT / name, project.folder)
    (project.folder / "pdf_assets").symlink_to(ROOT / "pdf_assets")
    key = project.add("a.pdf", pdfs.text_pdf("Text"))
    project.register()
    with project.serving("dg", "dev") as address:
        nodes = wait_for(lambda: ask(address, "{ assetNodes { partitionKeys } }")["assetNodes"])
    assert {"partitionKeys": [key]} in nodes
