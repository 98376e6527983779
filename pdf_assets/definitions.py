"""The code location that `workspace.yaml` and `dagster -m pdf_assets.definitions` load."""

from pdf_assets.core.settings import Settings
from pdf_assets.orchestration.graph import IN_PROCESS, build_definitions

defs = build_definitions(Settings(), executor=IN_PROCESS)
