"""Launch a backfill as the button in Dagster's UI does, and follow it."""

from contextlib import suppress

import requests

from pdf_assets_tests.project import wait_for

_LAUNCH = """mutation($of: LaunchBackfillParams!) {
    launchPartitionBackfill(backfillParams: $of) { ... on LaunchBackfillSuccess { backfillId } }
}"""
_STATUS = """query($id: String!) {
    partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } }
}"""


def ask(address, query, **variables):
    return requests.post(f"{address}/graphql", json={"query": query, "variables": variables}).json()["data"]


def launch_backfill(address, assets, keys):
    def has_assets():
        with suppress(requests.ConnectionError):
            return ask(address, "{ assetNodes { id } }")["assetNodes"]

    wait_for(has_assets)
    selection = {"assetSelection": [{"path": [name]} for name in assets], "partitionNames": list(keys)}
    return ask(address, _LAUNCH, of=selection)["launchPartitionBackfill"]["backfillId"]


def backfill_outcome(address, backfill):
    """None while it is going on."""
    status = ask(address, _STATUS, id=backfill)["partitionBackfillOrError"]["status"]
    return None if status in ("REQUESTED", "FAILING") else status
