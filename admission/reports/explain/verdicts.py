"""The server's rules, run on today's cluster, and what each finding is about.

No rule is named here. A finding is matched to a step by the kinds that its rule reads, or by its field.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from admission.cluster import NAMESPACES, Cache
from admission.cluster.stores import resource_of
from admission.config.catalog import RULES
from admission.reports.explain.messages import sentence
from admission.reports.explain.reader import Absent, Reader
from admission.reports.explain.result import Cause
from admission.reports.explain.target import NAMESPACE
from admission.reports.judge import Judge
from admission.reports.kinds import is_namespaced
from admission.reports.outcome import Entry
from admission.request import CREATE
from admission.settings import Settings
from admission.webhooks import WEBHOOKS


async def judge_for(reader: Reader, settings: Settings, namespace: str) -> Judge:
    """A judge that knows one namespace and the cluster-scoped kinds, as far as the user may read them."""
    judge = Judge(settings, complete=True, is_live=True)
    for each in dict.fromkeys([*judge.caches(stored_only=True), *judge.caches()]):
        if not await _fill(reader, judge, each, namespace):
            judge.do_without(each, "forbidden")
    return judge


async def _fill(reader: Reader, judge: Judge, store: Cache[Any], namespace: str) -> bool:
    """Fill one store, and say whether that was allowed. Unlike `live.fill`, it reads no other namespace."""
    if store is NAMESPACES:
        # A tenant may often get its own Namespace, but never list them.
        found = await reader.get(NAMESPACE, "", namespace)
        if not isinstance(found, Absent):
            judge.stores.add(found)
        return found is not Absent.FORBIDDEN
    resource = resource_of(store, judge.settings)
    if is_namespaced(store.api_version, store.kind) and not resource.namespace:
        resource = replace(resource, namespace=namespace)
    return await reader.collect(resource, store.kind, judge.stores.add) is not None


@cache
def _kinds_read() -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = defaultdict(set)
    for webhook in WEBHOOKS.values():
        for check in webhook.checks.get(CREATE, ()):
            kinds[check.rule.id] |= {each.kind for each in check.reads}
    return kinds


def reading(entries: Iterable[Entry], *kinds: str, but_not: Iterable[str] = ()) -> list[Entry]:
    """The findings of rules that need all of these kinds, and none of the others."""
    return [
        entry
        for entry in entries
        if (read := _kinds_read()[entry.rule]).issuperset(kinds) and read.isdisjoint(but_not)
    ]


def at_field(entries: Iterable[Entry], field: str) -> list[Entry]:
    return [entry for entry in entries if entry.finding.path.endswith(field)]


def as_causes(entries: Iterable[Entry], *evidence: str) -> list[Cause]:
    """One cause for each rule, in the words of its first finding. Those that are certain come first."""
    by_rule: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.finding.advisory):
        by_rule[entry.rule].append(entry)
    return [Cause(rule, *_worded(found[0]), evidence, found) for rule, found in by_rule.items()]


def _worded(entry: Entry) -> tuple[str, str]:
    """The problem and the way out. That ends most messages, and otherwise the rule's description has it."""
    problem, _, way_out = entry.finding.message.rpartition("; ")
    if not problem:
        reason_and_advice = " ".join(RULES[entry.rule].doc.partition("\n")[2].split())
        return way_out, reason_and_advice.partition(". ")[2] or reason_and_advice
    if way_out.startswith(("use ", "did you mean ")):
        way_out = f"for {entry.finding.path}, {way_out}"
    return problem, sentence(way_out)
