"""Rules for JobFlows."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding, quoted
from admission.request import Request
from admission.rule import ENFORCE, WARN, rule
from admission.rules.graph import dependency_findings
from admission.rules.jobflow.model import JobFlow


@rule("jobflow-dependencies", ENFORCE, until={(1, 11): WARN})
def dependencies(request: Request[JobFlow], cluster: Cluster) -> Iterator[Finding]:
    """A dependsOn that names no flow, or forms a cycle.

    The waiting flows would never get their Jobs. Name flows of this JobFlow, and break the cycle.
    """
    flows = request.obj.spec.flows
    indexes = {flow.name: index for index, flow in enumerate(flows)}
    # Of flows with one name, the last counts.
    graph = {name: targets for name, index in indexes.items() if (targets := flows[index].depends_on.targets)}
    return dependency_findings(graph, indexes, "flow", "targets")


@rule("jobflow-duplicate-name", WARN, added=True)
def duplicate_name(request: Request[JobFlow], cluster: Cluster) -> Iterator[Finding]:
    """Two flows with one name, which keep the JobFlow from succeeding.

    They share one Job, and the controller waits for as many Jobs as there are flows. Remove one.
    """
    first_use: dict[str, int] = {}
    for index, flow in enumerate(request.obj.spec.flows):
        if (first := first_use.setdefault(flow.name, index)) != index:
            message = f"{quoted(flow.name)} is also the name of spec.flows[{first}]"
            yield Finding(
                f"spec.flows[{index}].name",
                f"{message}, so the JobFlow never succeeds; remove one",
                fault=f"repeats {flow.name}",
            )
