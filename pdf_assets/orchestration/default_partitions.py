"""The partitions that the environment's settings name, for users' own assets."""

from pdf_assets.core.settings import Settings
from pdf_assets.orchestration.partitions import partitions_for

document_partitions = partitions_for(Settings())
