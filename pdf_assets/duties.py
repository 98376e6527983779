"""The jobs that see to what is waiting on this side, for a sensor or the server to start."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pdf_assets.catalog import ledger
from pdf_assets.fulltext.extractions import Extractions
from pdf_assets.intake.spool import Spool
from pdf_assets.pipeline.plan import service_plan
from pdf_assets.settings import Settings
from pdf_assets.store.store import Store

_MAX_WAIT_SECONDS = 3600


class Duty(NamedTuple):
    job: str
    waiting: Callable[[Settings], Sequence[object]]  # Equal as long as a run has got nowhere with it.


def _spooled(settings: Settings) -> Sequence[object]:
    if not (settings.spool or settings.spool_path.exists()):
        return []
    return [(source.uri, source.version) for source in Spool(settings).ready(settings.batch_size)]


def _extractions(settings: Settings) -> Sequence[object]:
    if not Store(settings).exists:
        return []
    return [(extraction.name, extraction.started) for extraction in Extractions(settings).waiting()]


def unserved(settings: Settings) -> list[str]:
    return ledger.unserved(settings, service_plan(settings).selected)


SPOOL = Duty("ingest_spool", _spooled)
FULLTEXT = Duty("extract_fulltext", _extractions)
SERVICES = Duty("call_services", unserved)


def wait_seconds(settings: Settings, tries: int) -> float:
    """Before the next run, when this many have left things just as they were."""
    return float(min(settings.sensor_seconds * 2 ** min(tries, 12), _MAX_WAIT_SECONDS)) if tries else 0
