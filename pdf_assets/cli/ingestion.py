"""An ingest from start to end: archive, register, materialize, publish. Ctrl-C ends it in good order."""

import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from pdf_assets.catalog.publish import publish
from pdf_assets.cli.progress import ProgressBar
from pdf_assets.cli.summary import Summary
from pdf_assets.errors import UsageError
from pdf_assets.intake.archive import archive
from pdf_assets.intake.folders import walk
from pdf_assets.ocr.languages import find_tessdata
from pdf_assets.orchestration.runs import backlog
from pdf_assets.pipeline.meter import Meter
from pdf_assets.pipeline.plan import Plan
from pdf_assets.settings import Settings
from pdf_assets.stages import AWAITING_OCR, STAGES, Ocr
from pdf_assets.store.store import Store


def make_plan(
    settings: Settings, select: str | None = None, *, no_ocr: bool = False, force: bool = False
) -> Plan:
    names = [stage.name for stage in STAGES]
    chosen = {name.strip() for name in (select or "*").split(",")} - {""}
    if unknown := chosen - {*names, "catalog", "*"}:
        raise UsageError(
            f"There is no asset {', '.join(sorted(unknown))}. Choose from {', '.join(names)}, catalog."
        )
    # The catalogue is always published, so naming it beside other assets adds nothing.
    selected = names if "*" in chosen else [name for name in names if name in chosen] or names
    if no_ocr and set(selected) <= set(AWAITING_OCR):
        raise UsageError(f"--select {select} and --no-ocr leave nothing to do.")
    return Plan(settings, selected, deferred=AWAITING_OCR if no_ocr else (), force=force)


def run_ingest(paths: Sequence[Path], plan: Plan, *, register_only: bool = False) -> Summary:
    settings, meter, summary = plan.settings, Meter(), Summary(plan)
    if Ocr in plan.stages and settings.ocr_mode != "off" and not (plan.deferred or register_only):
        find_tessdata(settings.ocr_languages, settings.tessdata)
    if not paths:
        summary.add_stored(Store(settings.store_path).content_hashes())
        if not summary.content_hashes:
            raise UsageError(f"{settings.store_path} is empty. Name the files or folders to ingest.")
    files = list(walk(paths, settings))
    with _stopping_on_signals(meter):
        with ProgressBar("Archiving", len(files), "files") as bar:
            for count, arrival in enumerate(archive(files, settings), start=1):
                summary.add(arrival)
                bar.show(count)
                if meter.stop.is_set():
                    break
        with backlog(plan, summary.content_hashes) as outstanding:
            if register_only:
                for first, last in outstanding.ranges():
                    print(f"{first}...{last}")
            else:
                bar = ProgressBar("Processing", len(outstanding.content_hashes), "documents")
                # Off the main thread, where Dagster would take over the handling of signals.
                with bar, ThreadPoolExecutor(1) as thread:
                    run = thread.submit(outstanding.materialize, meter)
                    while not wait([run], timeout=0.25).done:
                        bar.show(*meter.read())
                run.result()
        publish(settings, summary.content_hashes)
    summary.finish(meter, is_processed=not register_only)
    return summary


@contextmanager
def _stopping_on_signals(meter: Meter) -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        meter.stop.set()
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
