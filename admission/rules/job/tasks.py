"""Rules for a Job's tasks: their names, dependencies, pod templates and topology policies."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from admission.cluster import Cluster
from admission.findings import Finding, inside, quoted
from admission.kube import names, quantity
from admission.kube.model import Container, Model
from admission.kube.template import template_findings
from admission.kube.unknown_kinds import without_unknown_kinds
from admission.request import SOURCE_JSON, Request, parse
from admission.rule import ENFORCE, rule
from admission.rules.graph import dependency_findings
from admission.rules.job.model import Job


@rule("job-names", ENFORCE)
def task_names(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """No task, two tasks with one name, or a name that pods can't carry.

    Pods are named `<job>-<task>-<index>`, and carry both names as labels. Give each task a short name of its
    own, of lower-case letters, digits and '-'.
    """
    job, tasks = request.obj.metadata.name, request.obj.spec.tasks
    job_is_valid = names.is_qualified_name(job)
    if not job_is_valid:
        yield Finding("metadata.name", f"{quoted(job)} must be {names.LABEL_VALUE}")
    if not tasks:
        yield Finding("spec.tasks", "there is no task; add at least one")
    first_use: dict[str, int] = {}
    for index, task in enumerate(tasks):
        if (first := first_use.setdefault(task.name, index)) != index:
            problem = f"{quoted(task.name)} is also the name of spec.tasks[{first}]; rename one"
        elif task.name and not names.is_dns_label(task.name):
            problem = f"{quoted(task.name)} must be {names.DNS_LABEL}"
        elif job_is_valid and len(pod := f"{job.rpartition('/')[2]}-{task.name}-{index}") > 63:
            # Volcano checks the length with the task's index, although pods are numbered by replica.
            problem = f"pod names like {quoted(pod)} are over 63 characters; shorten the Job's or task's name"
            yield Finding(f"spec.tasks[{index}].name", problem, fault="too long", excess=len(pod) - 63)
            continue
        else:
            continue
        yield Finding(f"spec.tasks[{index}].name", problem)


@rule("job-dependencies", ENFORCE)
def dependencies(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A dependsOn that names no task, or forms a cycle.

    The waiting tasks would never get their pods. Name tasks of this Job, and break the cycle.
    """
    tasks = request.obj.spec.tasks
    graph = {task.name: task.depends_on.name for task in tasks if task.depends_on is not None}
    if graph:
        indexes = {task.name: index for index, task in enumerate(tasks)}
        yield from dependency_findings(graph, indexes, "task", "name")


@rule("job-pod-template", ENFORCE)
def templates(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A task's template that Kubernetes would refuse.

    The API server would refuse every pod of the task, and the controller would then terminate the Job. Mend
    the field that the message names.
    """
    findings = _template_findings(request.obj)
    if SOURCE_JSON not in request.derived:
        return findings
    return without_unknown_kinds(findings, request.obj, lambda: _document(request))


class _SpecOnly(Model):
    spec: Any


def _document(request: Request[Job]) -> Any:
    """The Job as plain JSON, without its metadata, whose managedFields can be huge."""
    if "document" not in request.derived:
        request.derived["document"] = {"spec": parse(_SpecOnly, request.derived[SOURCE_JSON]).spec}
    return request.derived["document"]


def _template_findings(job: Job) -> Iterator[Finding]:
    for index, task in enumerate(job.spec.tasks):
        for finding in template_findings(task.template):
            yield inside(f"spec.tasks[{index}].template", finding)


@rule("job-topology-policy", ENFORCE)
def topology_policy(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A topologyPolicy on containers without whole CPUs.

    NUMA placement pins whole CPUs. Ask for a whole number of CPUs in every container of the task, or remove
    the policy.
    """
    for index, task in enumerate(request.obj.spec.tasks):
        if task.topology_policy in ("", "none"):
            continue
        pod = task.template.spec
        for field, containers in (("containers", pod.containers), ("initContainers", pod.init_containers)):
            for position, container in enumerate(containers):
                if (cpu := _cpu(container)) <= 0 or not quantity.is_whole(cpu):
                    whole = max(1, -(-cpu // quantity.UNIT))
                    yield Finding(
                        f"spec.tasks[{index}].template.spec.{field}[{position}].resources",
                        f"topologyPolicy {quoted(task.topology_policy)} needs a whole number of CPUs above 0,"
                        f" and this asks for {quantity.show(cpu)}; set its cpu request and limit to {whole}",
                        fault="no whole CPUs",
                    )


def _cpu(container: Container) -> int:
    resources = container.resources
    return quantity.parse((resources.requests or resources.limits).get("cpu", 0)) or 0
