"""The two tasks that workers run: advancing a document, and doing a share of a long one's pages."""

import math
import pickle
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pdf_assets.errors import CorruptFileError
from pdf_assets.pipeline.failures import blame_document, failure, unmet_need
from pdf_assets.pipeline.losses import Skip, raise_if_skipped
from pdf_assets.pipeline.page_pass import PageOutcome, gather, run_pass
from pdf_assets.pipeline.plan import Plan
from pdf_assets.settings import MEGABYTE
from pdf_assets.stages.base import DocumentStage, Job, PageStage, StageType
from pdf_assets.stages.raw_pdf import page_count
from pdf_assets.store.document import Document
from pdf_assets.store.records import Results, StageResult
from pdf_assets.workers.pulse import Pulse

# PDFium keeps what it has parsed until the document is closed, so a share is bounded in pages and
# in bytes. Each share opens the document again, so it is not too small either.
_MIN_SHARE_PAGES, _MAX_SHARE_PAGES = 64, 250
_MAX_SHARE_BYTES = 32 * MEGABYTE


@dataclass(frozen=True)
class Share:
    """Some pages for some stages. Their outcomes wait in a file until all shares are done."""

    stages: tuple[type[PageStage], ...]
    pages: Sequence[int]


@dataclass(frozen=True)
class Advance:
    """How far a document got. If there are `shares`, do them, then advance it again with their files."""

    results: Results
    shares: Sequence[Share] = ()


def advance(
    pulse: Pulse, skips: tuple[Skip, ...], plan: Plan, document: Document, done: Sequence[tuple[Share, Path]]
) -> Advance:
    """Run what is due for the document, up to the first pass that is worth sharing out."""
    results = document.results()
    job = Job(document, plan.settings_for(results), results, pulse.tick)
    if done:
        stages = [stage(job) for stage in done[0][0].stages]
        _settle_pass(plan, job, stages, _stored_outcomes(pulse, [path for _, path in done]))
    for wave in plan.waves:
        page_stages = []
        for stage in (stage for stage in wave if plan.is_due(stage, job.results)):
            if result := unmet_need(stage, job.results):
                _settle(plan, job, stage, result)
            elif issubclass(stage, DocumentStage):
                _settle(plan, job, stage, _run_whole(pulse, skips, stage(job)))
            else:
                page_stages.append(stage(job))
        if page_stages and (shares := _pass_or_share(pulse, skips, plan, job, page_stages)):
            return Advance(job.results, shares)
    return Advance(job.results)


def do_share(
    pulse: Pulse,
    skips: tuple[Skip, ...],
    plan: Plan,
    document: Document,
    results: Results,
    share: Share,
    path: Path,
) -> None:
    job = Job(document, plan.settings_for(results), results, pulse.tick)
    with path.open("wb") as file:
        for outcome in run_pass(pulse, job, [stage(job) for stage in share.stages], share.pages, skips):
            pickle.dump(outcome, file)


def _run_whole(pulse: Pulse, skips: tuple[Skip, ...], stage: DocumentStage) -> StageResult:
    pulse.enter(stage.name)
    started = time.perf_counter()
    try:
        raise_if_skipped(skips, stage.name)
        result = stage.run()
    except Exception as error:
        result = failure(blame_document(error))
    return result.model_copy(update={"seconds": time.perf_counter() - started})


def _pass_or_share(
    pulse: Pulse, skips: tuple[Skip, ...], plan: Plan, job: Job, stages: list[PageStage]
) -> list[Share]:
    first = stages[0]  # Only a slow stage chooses its pages or is deferred, and it passes alone.
    try:
        pages = first.pages(page_count(job.results))
    except CorruptFileError as error:
        _settle(plan, job, type(first), failure(error))
        return []
    if not pages or first.name in plan.deferred:
        for stage in stages:
            _settle(plan, job, type(stage), StageResult(status="deferred" if pages else "ok"))
        return []
    size = 1 if first.is_slow else _share_size(len(pages), job)
    if len(pages) > size:
        kinds = tuple(type(stage) for stage in stages)
        return [Share(kinds, pages[start : start + size]) for start in range(0, len(pages), size)]
    _settle_pass(plan, job, stages, run_pass(pulse, job, stages, pages, skips))
    return []


def _share_size(pages: int, job: Job) -> int:
    even = min(max(math.ceil(pages / (2 * job.settings.workers)), _MIN_SHARE_PAGES), _MAX_SHARE_PAGES)
    return max(1, min(even, _MAX_SHARE_BYTES * pages // job.document.original.size_bytes))


def _stored_outcomes(pulse: Pulse, paths: Sequence[Path]) -> Iterator[PageOutcome]:
    for path in paths:
        with path.open("rb") as file:
            while file.peek(1):
                pulse.tick()
                yield pickle.load(file)


def _settle_pass(plan: Plan, job: Job, stages: Sequence[PageStage], outcomes: Iterator[PageOutcome]) -> None:
    results = gather(stages, outcomes)
    for stage in stages:
        _settle(plan, job, type(stage), results[stage.name])


def _settle(plan: Plan, job: Job, stage: StageType, result: StageResult) -> None:
    fingerprint = plan.fingerprint(stage, job.results)
    job.results[stage.name] = result.model_copy(
        update={
            "fingerprint": fingerprint,
            "digest": result.digest or fingerprint,
            "checksums": {name: job.checksums[name] for name in result.files if name in job.checksums},
            "attempt": plan.attempt,
            "seconds": round(result.seconds, 4),
            "limits": plan.settings.limits if result.error else {},
        }
    )
    job.document.save_result(stage.name, job.results[stage.name])
