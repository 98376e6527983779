"""Turn what went wrong in a stage into its result."""

import xxhash

from pdf_assets.errors import DocumentError, RunError, is_machine_fault
from pdf_assets.stages.base import StageType
from pdf_assets.store.records import Results, StageResult


def blame_document(error: Exception) -> DocumentError:
    """`error` as a one-line fault of the document. Raises it again if it is the machine's or the run's."""
    if isinstance(error, RunError) or is_machine_fault(error):
        raise error
    if isinstance(error, DocumentError):
        return error
    message = " ".join(f"{type(error).__name__}: {error}".split())[:500]
    is_lasting = not isinstance(error, OSError | MemoryError)
    return DocumentError(message.encode(errors="replace").decode(), is_lasting=is_lasting)


def failure(error: DocumentError) -> StageResult:
    # The digest covers the message, because a stream's footer repeats it.
    digest = xxhash.xxh3_128_hexdigest(f"failed: {error}".encode())
    return StageResult(
        status="failed", digest=digest, error=str(error), trouble=error.trouble, is_lasting=error.is_lasting
    )


def unmet_need(stage: StageType, results: Results) -> StageResult | None:
    """The result of a stage that cannot run because of something it needs; None if it can run."""
    for need in stage.needs:
        result = results[need.name]
        if need in stage.can_do_without or result.has_output:
            continue
        if result.status == "deferred":
            return StageResult(status="deferred")
        return failure(DocumentError(result.error or f"{need.name} failed."))
    return None
