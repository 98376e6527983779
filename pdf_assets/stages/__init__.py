"""The work behind each partitioned asset, one module an asset. Nothing here knows of Dagster."""

from pdf_assets.settings import Settings
from pdf_assets.stages.archived_links import ArchivedLinks
from pdf_assets.stages.base import StageType
from pdf_assets.stages.dates import Dates
from pdf_assets.stages.mentions import Mentions
from pdf_assets.stages.names import Names
from pdf_assets.stages.ocr import Ocr
from pdf_assets.stages.page_stream import PageStreamStage
from pdf_assets.stages.raw_pdf import RawPdf
from pdf_assets.stages.renditions import Renditions
from pdf_assets.stages.searchable_pdf import SearchablePdf
from pdf_assets.stages.split_pages import SplitPages
from pdf_assets.stages.tei import Tei
from pdf_assets.stages.text import Text
from pdf_assets.stages.thumbnails import Thumbnails

__all__ = ["AWAITING_OCR", "STAGES", "Ocr", "PageStreamStage", "active_stages"]

# Each after what it needs. Neighbouring page stages share one pass over the pages.
STAGES: tuple[StageType, ...] = (
    RawPdf,
    SplitPages,
    Thumbnails,
    Text,
    Ocr,
    Dates,
    PageStreamStage,
    SearchablePdf,
    Mentions,
    Names,
    Renditions,
    Tei,
    ArchivedLinks,
)

# What `--no-ocr` leaves for later.
AWAITING_OCR = (Ocr.name, SearchablePdf.name, Tei.name)


def active_stages(settings: Settings) -> list[StageType]:
    return [stage for stage in STAGES if not stage.switch or getattr(settings, stage.switch)]
