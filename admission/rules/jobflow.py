"""Rules for JobFlows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from admission.cluster import Cluster
from admission.findings import Finding, quoted
from admission.kube.model import Model
from admission.request import Request
from admission.rules.graph import dependency_findings


class _DependsOn(Model):
    targets: tuple[str, ...] = ()
    probe: Any = None


class _Flow(Model):
    name: str = ""
    depends_on: _DependsOn = _DependsOn()
    patch: Any = None


class _Spec(Model):
    flows: tuple[_Flow, ...] = ()
    job_retain_policy: str = ""


class JobFlow(Model):
    spec: _Spec = _Spec()


def dependencies(request: Request[JobFlow], cluster: Cluster) -> Iterator[Finding]:
    flows = request.obj.spec.flows
    indexes = {flow.name: index for index, flow in enumerate(flows)}
    # Of flows with one name, the last counts.
    graph = {name: targets for name, index in indexes.items() if (targets := flows[index].depends_on.targets)}
    return dependency_findings(graph, indexes, "flow", "targets")


def duplicate_name(request: Request[JobFlow], cluster: Cluster) -> Iterator[Finding]:
    first_use: dict[str, int] = {}
    for index, flow in enumerate(request.obj.spec.flows):
        if (first := first_use.setdefault(flow.name, index)) != index:
            message = f"{quoted(flow.name)} is also the name of spec.flows[{first}]"
            yield Finding(
                f"spec.flows[{index}].name",
                f"{message}, so the JobFlow never succeeds; remove one",
                fault=f"repeats {flow.name}",
            )
