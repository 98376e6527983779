"""The partitions that the environment's settings name, for users' own assets."""

from pdf_assets.orchestration.partitions import partitions_for
from pdf_assets.settings import Settings

document_partitions = partitions_for(Settings())
