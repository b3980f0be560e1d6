"""Rules for a Job's tasks: their dependencies, pod templates and topology policies."""

from admission.cluster import Cluster
from admission.cluster.unseen import UNSEEN, OutOfSight
from admission.engine import ENFORCE, Request, once, rule
from admission.findings import Finding, Findings, Stage, inside, quoted
from admission.kube import quantity
from admission.kube.decoding import Json, spec_in
from admission.kube.model import Container
from admission.kube.template import template_findings
from admission.kube.unknown_kinds import without_unknown_kinds
from admission.rules.graph import dependency_findings
from admission.volcano.job import Job


@rule("job-dependencies", ENFORCE, added=False, blocks=Stage.PODS)
def dependencies(request: Request[Job], cluster: Cluster) -> Findings:
    """A dependsOn that names no task, or forms a cycle.

    The waiting tasks would never get their pods. Name tasks of this Job, and break the cycle.
    """
    tasks = request.obj.spec.tasks
    graph = {task.name: task.depends_on.name for task in tasks if task.depends_on is not None}
    if graph:
        indexes = {task.name: index for index, task in enumerate(tasks)}
        yield from dependency_findings(graph, indexes, "task", "name")


@rule("job-topology-policy", ENFORCE, added=False)
def topology_policy(request: Request[Job], cluster: Cluster) -> Findings:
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
                        f" and this asks for {quantity.show(cpu)}",
                        f"set its cpu request and limit to {whole}",
                        fault="no whole CPUs",
                    )


def _cpu(container: Container) -> int:
    resources = container.resources
    return quantity.parse((resources.requests or resources.limits).get("cpu", 0)) or 0


@rule("job-pod-template", ENFORCE, added=False, blocks=Stage.PODS)
def templates(request: Request[Job], cluster: Cluster) -> Findings:
    """A task's template that Kubernetes would refuse.

    The API server would refuse every pod of the task, and the controller would then terminate the Job. Mend
    the field that the message names.
    """
    findings = _template_findings(request.obj)
    if request.json is not UNSEEN and not request.json:
        return findings
    return without_unknown_kinds(findings, request.obj, lambda: _document(request, cluster))


@once
def _document(request: Request[Job], cluster: Cluster) -> Json:
    if request.json is UNSEEN:
        raise OutOfSight
    return {"spec": spec_in(request.json)}


def _template_findings(job: Job) -> Findings:
    for index, task in enumerate(job.spec.tasks):
        for finding in template_findings(task.template, is_shape=task.template.metadata.labels is UNSEEN):
            yield inside(f"spec.tasks[{index}].template", finding)
