"""Serve Dagster's UI and daemon on this machine."""

import os

from pdf_assets.core.errors import UsageError
from pdf_assets.core.settings import Settings
from pdf_assets.orchestration.dead_runs import close_dead_runs
from pdf_assets.orchestration.instance import open_instance
from pdf_assets.orchestration.internals.execution import serve_ui

_MODULE = "pdf_assets.definitions"  # It names the code location too, under which sensors' states are kept.


def serve(settings: Settings, port: int) -> None:
    if "[" in str(settings.dagster_home):
        raise UsageError(
            f"Dagster's UI cannot read {settings.dagster_home}, which has [ in it. Rename the folder."
        )
    with open_instance(settings) as instance:
        # What an earlier UI had only begun to launch will never start.
        close_dead_runs(
            instance,
            settings,
            lambda run: bool(run.remote_job_origin and run.remote_job_origin.location_name == _MODULE),
            patience=0,
        )
    os.environ.update(PDF_ASSETS_HOME=str(settings.home), DAGSTER_DISABLE_TELEMETRY="1")
    serve_ui(_MODULE, port)
