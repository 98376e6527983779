"""The example stage, with its real model."""

import os
import shutil

import pytest

from pdf_assets_tests.pdfs import text_pdf
from pdf_assets_tests.project import ROOT

pytestmark = pytest.mark.slow

MODEL = ROOT / ".tools" / "all-MiniLM-L6-v2"


@pytest.mark.skipif(not (MODEL / "onnx" / "model.onnx").exists(), reason="`make test` downloads the model")
def test_chunks_are_found_by_meaning(project):
    shutil.copy(ROOT / "examples" / "embeddings.py", project.folder)
    os.environ.update(
        PDF_ASSETS_STAGES='["embeddings"]', PDF_ASSETS_STAGE_SETTINGS__EMBEDDINGS__MODEL=str(MODEL)
    )
    pages = [
        "The vessel was delayed by a storm.",
        "",
        "Salaries rose by four per cent.",
        "He has a fever and a cough.",
    ]
    project.add("a.pdf", text_pdf(*pages))
    project.cli("ingest", "in", env={"PDF_ASSETS_CHUNK_CHARACTERS": "50"})
    assert project.sql("SELECT page, typeof(vector) FROM embeddings") == [
        (n, "FLOAT[384]") for n in (1, 3, 4)
    ]
    for question, page in (("ships in bad weather", 1), ("what workers earn", 3), ("illness", 4)):
        assert project.run("python", "embeddings.py", question).stdout.startswith(f"a.pdf, page {page}")
