"""What the API server would say against the pods of a Pod, a Deployment, or a batch/v1 Job or CronJob."""

from typing import Any

import msgspec

from admission.findings import Finding, Findings, inside, key_path, quoted
from admission.kube.checks.messages import missing, out_of_range
from admission.kube.checks.metadata import selector_findings
from admission.kube.model import LabelSelector, PodTemplate
from admission.kube.template import template_findings
from admission.kube.unknown_kinds import without_unknown_kinds

# Each kind -> the path of its pod template, and the restart policies that it takes. A StatefulSet is left
# out, because its template mounts volumes that only the controller adds.
_TEMPLATES = {
    ("apps/v1", "Deployment"): ("spec.template", ("Always",)),
    ("batch/v1", "Job"): ("spec.template", ("Never", "OnFailure")),
    ("batch/v1", "CronJob"): ("spec.jobTemplate.spec.template", ("Never", "OnFailure")),
}


def pod_findings(obj: dict[str, Any]) -> Findings:
    """The problems of a new object. There are none for another kind, or past a field of the wrong type."""
    kind = obj["apiVersion"], obj["kind"]
    try:
        if kind == ("v1", "Pod"):
            # A Pod's labels are its own metadata, which is checked as that of any object is.
            yield from (found for found in _of_template(obj) if not found.path.startswith("metadata.labels"))
        elif kind in _TEMPLATES:
            path, policies = _TEMPLATES[kind]
            template: Any = obj
            for step in path.split("."):
                template = template[step]
            yield from (inside(path, found) for found in _of_template(template))
            if (policy := template["spec"].get("restartPolicy") or "Always") not in policies:
                problem = f"a {obj['kind']} can't have {quoted(policy)}"
                yield Finding(f"{path}.spec.restartPolicy", problem, f"use {' or '.join(policies)}")
            if obj["kind"] == "Deployment":
                yield from _of_deployment(obj["spec"])
    except (KeyError, TypeError, msgspec.ValidationError):
        return


def _of_template(written: object) -> Findings:
    template = msgspec.convert(written, PodTemplate)
    return without_unknown_kinds(template_findings(template), template, lambda: written)


def _of_deployment(spec: dict[str, Any]) -> Findings:
    if spec.get("replicas", 0) < 0:
        yield out_of_range("spec.replicas", spec["replicas"], 0)
    selector = msgspec.convert(spec.get("selector", {}), LabelSelector)
    if not (selector.match_labels or selector.match_expressions):
        yield missing("spec.selector", "matchLabels with the labels of the pod template")
    yield from (inside("spec.selector", found) for found in selector_findings(selector))
    labels = spec["template"].get("metadata", {}).get("labels", {})
    for key, value in selector.match_labels.items():
        if labels.get(key) != value:
            problem = f"the pod template has no such label with the value {quoted(value)}"
            yield Finding(key_path("spec.selector.matchLabels", key), problem, "make them agree")
