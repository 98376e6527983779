"""The one factory of definitions."""

import dagster as dg

from pdf_assets.orchestration.assets import catalog_asset, stage_assets
from pdf_assets.orchestration.checks import expectations_check, failures_check, legibility_check
from pdf_assets.orchestration.io_manager import IO_MANAGER_KEY, PageStreamIOManager
from pdf_assets.orchestration.partitions import document_partitions
from pdf_assets.settings import Settings

IN_PROCESS = dg.in_process_executor


def build_definitions(
    settings: Settings | None = None, *, executor: dg.ExecutorDefinition | None = None
) -> dg.Definitions:
    """The assets, their checks and the `page_stream_io_manager` resource, ready for `Definitions.merge`.

    The step brings its own worker processes, so `dagster.in_process_executor` suits it best.
    """
    settings = settings or Settings()
    return dg.Definitions(
        assets=[stage_assets(settings, document_partitions), catalog_asset(settings)],
        asset_checks=[failures_check(settings), legibility_check(settings), expectations_check(settings)],
        resources={IO_MANAGER_KEY: PageStreamIOManager(home=str(settings.home))},
        executor=executor,
    )
