"""The code location that `workspace.yaml` and `dagster -m pdf_assets.definitions` load."""

from pdf_assets.orchestration.graph import IN_PROCESS, build_definitions
from pdf_assets.settings import Settings

defs = build_definitions(Settings(), executor=IN_PROCESS)
