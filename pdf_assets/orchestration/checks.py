"""Asset checks. They are steps of their own, so that failing a run does not hold back other assets."""

from collections.abc import Iterator, Sequence

import dagster as dg

from pdf_assets.core.errors import CorruptFileError
from pdf_assets.core.settings import Settings
from pdf_assets.expectations.file import Expectations
from pdf_assets.orchestration.assets import archived
from pdf_assets.orchestration.naming import CATALOG, asset_key, named
from pdf_assets.orchestration.partitions import keys_of_run
from pdf_assets.pipeline.registry import active_stages
from pdf_assets.sdk.best_text import best_text
from pdf_assets.stages.ocr import Ocr
from pdf_assets.store.document import DocumentFolder
from pdf_assets.store.members import with_members
from pdf_assets.store.store import Store, is_content_hash

FAILURES_STEP = "report_failed_documents"
_LISTED, _PAGES_LISTED = 20, 5


def failures_check(settings: Settings) -> dg.AssetChecksDefinition:
    specs = [
        dg.AssetCheckSpec(
            "no_failed_documents",
            asset=asset_key(settings, stage.name),
            description="Every document of the run succeeded, or failed as the expectations say it should.",
        )
        for stage in active_stages(settings)
    ]

    @dg.multi_asset_check(name=named(settings, FAILURES_STEP), specs=specs, can_subset=True)
    def report_failed_documents(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        store = Store(settings)
        checked = {key.asset_key.path[-1] for key in context.selected_asset_check_keys}
        failed, partial = _troubles(store, _scope(context, store), checked, Expectations.load(settings))
        for name in checked:
            lines = failed[name] + partial[name]
            yield dg.AssetCheckResult(
                asset_key=asset_key(settings, name),
                passed=not lines,
                severity=dg.AssetCheckSeverity.ERROR if failed[name] else dg.AssetCheckSeverity.WARN,
                # Not in the description, where the UI would take a file's name for Markdown.
                metadata={
                    "failed": len(failed[name]),
                    "partial": len(partial[name]),
                    "causes": _listing(lines),
                },
            )
        fail_for(
            list(
                dict.fromkeys(
                    line for stage in active_stages(settings) for line in failed.get(stage.name, ())
                )
            )
        )

    return report_failed_documents


def fail_for(documents: Sequence[str]) -> None:
    """Fail the run if any input failed.

    Dagster turns a partition red only if it was not materialized and its run failed.
    """
    if documents:
        raise dg.Failure(f"Some documents failed:\n{_listing(documents)}", allow_retries=False)


def input_lines(store: Store, document: DocumentFolder, message: str) -> list[str]:
    """A line for each input that gave the document. By the hash, `forget` finds them again."""
    return [f"{document.content_hash[:12]} {place}: {message}" for place in store.places(document)]


def legibility_check(settings: Settings) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset=asset_key(settings, Ocr.name),
        description="No page that needs OCR is unread, or was read with less than `ocr_min_confidence`.",
    )
    def pages_are_read(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        store = Store(settings)
        documents = filter(None, (archived(store, key) for key in _scope(context, store)))
        doubtful = {d: doubts for d in documents if (doubts := _doubts(d, settings.ocr_min_confidence))}
        lines = [
            line for document, doubts in doubtful.items() for line in input_lines(store, document, doubts)
        ]
        return dg.AssetCheckResult(
            passed=not lines,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={"documents": len(doubtful), "pages": _listing(lines)},
        )

    return pages_are_read


def expectations_check(settings: Settings) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset=asset_key(settings, CATALOG),
        blocking=True,
        description="Each fixture has the status, pages, text and dates that `pdf-assets expect` recorded.",
    )
    def matches_expectations(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        if not (expectations := Expectations.load(settings)):
            return dg.AssetCheckResult(passed=True, description=f"There is no {settings.expectations.name}.")
        store = Store(settings)
        differences = list(expectations.differences(store, set(_scope(context, store))))
        for difference in differences:
            context.log.error(difference)
        if differences:
            context.log.error("If these changes are right, run `pdf-assets expect` and commit the result.")
        return dg.AssetCheckResult(
            passed=not differences,
            metadata={"differences": len(differences), "first": _listing(differences)},
        )

    return matches_expectations


def _scope(context: dg.AssetCheckExecutionContext, store: Store) -> Sequence[str]:
    """The run's documents and their members; all of them when a check is run by itself."""
    is_partitioned = context.has_partition_key or context.has_partition_key_range
    if is_partitioned and context.job_def.partitions_def:
        keys = keys_of_run(context.op_execution_context)
        return list(dict.fromkeys([*keys, *with_members(store, filter(is_content_hash, keys))]))
    return list(store.content_hashes())


def _troubles(
    store: Store, keys: Sequence[str], stages: set[str], expectations: Expectations | None
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """For each stage, a line for each input that failed, and one for each that partly did."""
    found: dict[str, dict[str, list[str]]] = {s: {name: [] for name in stages} for s in ("failed", "partial")}
    for key in keys:
        if not (document := archived(store, key)):
            for lines in found["failed"].values():
                lines.append(f"{key}: It is not in {store.root}. Check PDF_ASSETS_HOME, or ingest the file.")
            continue
        troubled = {n: r for n, r in document.results().items() if n in stages and r.status in found}
        if troubled and not (expectations and expectations.foresees_trouble(document)):
            for name, result in troubled.items():
                found[result.status][name] += input_lines(store, document, str(result.error))
    return found["failed"], found["partial"]


def _doubts(document: DocumentFolder, min_confidence: float) -> str | None:
    results = document.results()
    if not any(
        result.facts.get(fact) for result in results.values() for fact in ("pages_needing_ocr", "pages_read")
    ):
        return None
    try:
        doubts = [
            f"page {page.page} is unread"
            if page.is_unread
            else f"page {page.page} has confidence {page.ocr_confidence:.0f}"
            for page in best_text(document, results)
            if page.is_unread or (page.ocr_confidence or 100) < min_confidence
        ]
    except CorruptFileError as error:
        return str(error)
    more = f", and {len(doubts) - _PAGES_LISTED} more" if len(doubts) > _PAGES_LISTED else ""
    return ", ".join(doubts[:_PAGES_LISTED]) + more if doubts else None


def _listing(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _LISTED:,} more"] if len(lines) > _LISTED else []
    return "\n".join([*lines[:_LISTED], *more])
