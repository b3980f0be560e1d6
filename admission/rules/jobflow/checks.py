"""The typed view of a JobFlow, and its rules."""

from itertools import islice
from typing import Any

from admission import kinds
from admission.cluster import JOB_TEMPLATES, Cluster
from admission.cluster.disclosure import shows_own_names
from admission.engine import ENFORCE, WARN, Request, rule
from admission.findings import Finding, Findings, Subject, closest, quoted
from admission.kube.model import Model, ObjectMeta
from admission.rules.graph import dependency_findings
from admission.volcano.versions import JOBS_LABELLED_WITH_FLOW

_MAX_LABEL_LENGTH = 63
# A pod is named `<job>-<task>-<index>`.
_SHORTEST_POD_SUFFIX = "-t-0"
# Only the first flows get a "did you mean", from the first templates, so that a review stays quick.
_MAX_HINTS = 20
_MAX_CANDIDATES = 100


class _FlowDependsOn(Model):
    targets: tuple[str, ...] = ()
    probe: Any = None


class _Flow(Model):
    name: str = ""
    depends_on: _FlowDependsOn = _FlowDependsOn()
    patch: Any = None


class _JobFlowSpec(Model):
    flows: tuple[_Flow, ...] = ()
    job_retain_policy: str = ""


class JobFlow(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: _JobFlowSpec = _JobFlowSpec()


@rule("jobflow-dependencies", ENFORCE, added=False, until={(1, 11): WARN})
def dependencies(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """A dependsOn that names no flow, or forms a cycle.

    The waiting flows would never get their Jobs. Name flows of this JobFlow, and break the cycle.
    """
    flows = request.obj.spec.flows
    indexes = {flow.name: index for index, flow in enumerate(flows)}
    # Of flows with one name, the last counts.
    graph = {name: targets for name, index in indexes.items() if (targets := flows[index].depends_on.targets)}
    return dependency_findings(graph, indexes, "flow", "targets")


@rule("jobflow-duplicate-name", WARN)
def duplicate_name(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """Two flows with one name, which keep the JobFlow from succeeding.

    They share one Job, and the controller waits for as many Jobs as there are flows. Remove one.
    """
    first_use: dict[str, int] = {}
    for index, flow in enumerate(request.obj.spec.flows):
        if (first := first_use.setdefault(flow.name, index)) != index:
            problem = f"{quoted(flow.name)} is also the name of spec.flows[{first}]"
            yield Finding(
                f"spec.flows[{index}].name",
                f"{problem}, so the JobFlow never succeeds",
                "remove one",
                fault=f"repeats {flow.name}",
            )


@rule("jobflow-template-exists", WARN, reads=[JOB_TEMPLATES], best_effort=True, warning_waits=True)
def template_exists(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """A flow whose name is that of no JobTemplate in the namespace.

    The controller can't create the flow's Job, and the JobFlow stalls there. Create the JobTemplate first, or
    correct the name.
    """
    if not cluster.complete:
        return
    namespace = request.namespace
    for index, flow in enumerate(request.obj.spec.flows):
        if cluster.job_templates.get(f"{namespace}/{flow.name}") is None:
            if not shows_own_names(cluster):
                way_out = "create it first (see `kubectl get jobtemplates`)"
            elif index < _MAX_HINTS and (meant := _similar_template(flow.name, namespace, cluster)):
                way_out = f"did you mean {quoted(meant)}?"
            else:
                way_out = "create it first"
            yield Finding(
                f"spec.flows[{index}].name",
                f"there is no JobTemplate {quoted(flow.name)} in namespace {quoted(namespace)}, so this flow"
                " gets no Job",
                way_out,
                subject=Subject(kinds.JOB_TEMPLATE, (flow.name,)),
                fault=f"{flow.name} is missing",
            )


def _similar_template(name: str, namespace: str, cluster: Cluster) -> str:
    templates = islice(cluster.job_templates.by("namespace", namespace), _MAX_CANDIDATES)
    known = [template.name for template in templates if len(template.name) < _MAX_LABEL_LENGTH]
    return closest(name[:_MAX_LABEL_LENGTH], known, 0.8)


@rule("jobflow-derived-names", WARN)
def derived_names(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """A JobFlow's or a flow's name that is too long for its Job.

    The Job is named `<jobflow>-<flow>`, and has `<namespace>.<name>` of each as a label. It is refused if one
    of those is too long, and only the controller sees that. Use a shorter name.
    """
    name, namespace = request.obj.metadata.name, request.namespace
    in_label = _MAX_LABEL_LENGTH - len(f"{namespace}.")
    if len(name) > in_label and cluster.settings.volcano.has(JOBS_LABELLED_WITH_FLOW):
        problem = f"has {len(name)} characters, and its Jobs' labels add the namespace"
        yield Finding("metadata.name", problem, f"keep to {in_label}", fault="too long")
    longest = min(in_label, _MAX_LABEL_LENGTH - len(f"{name}-{_SHORTEST_POD_SUFFIX}"))
    for index, flow in enumerate(request.obj.spec.flows):
        if len(flow.name) > longest:
            way_out = f"keep to {longest}" if longest > 0 else "shorten the JobFlow's name"
            problem = f"has {len(flow.name)} characters, too many for its Job's name or labels"
            yield Finding(f"spec.flows[{index}].name", problem, way_out, fault=f"{flow.name} is too long")


@rule("jobflow-ignored-setting", WARN, applies=lambda settings: not settings.volcano.is_newer)
def ignored_setting(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """A flow's patch or probe, which the controller doesn't read.

    The CRD has both fields, but the Job is created from the JobTemplate as it is, once its targets have
    completed. Put the change into a JobTemplate of its own.
    """
    for index, flow in enumerate(request.obj.spec.flows):
        if isinstance(flow.patch, dict) and flow.patch.get("jobSpec"):
            problem = "the controller ignores this, and uses the JobTemplate as it is"
            yield Finding(f"spec.flows[{index}].patch", problem, "remove it")
        if flow.depends_on.probe:
            problem = "the controller ignores this, and waits for the targets to complete"
            yield Finding(f"spec.flows[{index}].dependsOn.probe", problem, "remove it")
