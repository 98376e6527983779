"""When a step tells Dagster of its partitions: a document's as it finishes, a prefix's once published."""

from collections import Counter
from collections.abc import Collection, Sequence

import dagster as dg

from pdf_assets.orchestration import events
from pdf_assets.orchestration.partitions import register
from pdf_assets.orchestration.prefix_events import report_prefixes
from pdf_assets.pipeline.batch import Finished
from pdf_assets.pipeline.plan import Plan


class DocumentReporter:
    def __init__(self, context: dg.OpExecutionContext, plan: Plan, given: Collection[str]) -> None:
        self._context, self._plan, self._given = context, plan, given

    def finished(self, documents: Sequence[Finished]) -> list[dg.DagsterEvent]:
        if members := [key for item in documents if (key := item.document.content_hash) not in self._given]:
            register(self._context.instance, self._plan.settings, members)
        return events.report(self._context, self._plan, documents, members=set(members))

    def published(self, *, is_last: bool = False) -> list[dg.DagsterEvent]:
        return []


class PrefixReporter:
    def __init__(
        self, context: dg.OpExecutionContext, plan: Plan, given: Collection[str], keys: Collection[str]
    ) -> None:
        self._context, self._plan, self._given = context, plan, given
        self._waiting = Counter(map(plan.settings.partition_of, given))
        self._own = {*keys, *self._waiting}
        self._unreported = set(self._own)
        self._with_members: set[str] = set()  # Any of them may gain more, until the step ends.

    def finished(self, documents: Sequence[Finished]) -> list[dg.DagsterEvent]:
        for key in (item.document.content_hash for item in documents):
            if key in self._given:
                self._waiting[self._plan.settings.partition_of(key)] -= 1
            else:
                self._with_members.add(self._plan.settings.partition_of(key))
        return []

    def published(self, *, is_last: bool = False) -> list[dg.DagsterEvent]:
        ready = {prefix for prefix in self._unreported if is_last or self._waiting[prefix] <= 0}
        self._unreported -= ready
        ready |= self._with_members if is_last else set()
        return report_prefixes(self._context, self._plan, ready, beyond=ready - self._own)
