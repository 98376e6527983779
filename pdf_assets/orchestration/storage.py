"""The storage class that `dagster.yaml` names. Users' files name it too, so it cannot move."""

from pdf_assets.orchestration.internals.storage import BatchingStorage

__all__ = ["BatchingStorage"]
