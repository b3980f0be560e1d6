"""Validation of a pod template, as the API server would validate a pod made from it.

Where Kubernetes versions or feature gates differ, the most lenient one decides: see docs/compatibility.md. A
valid template is the hot path, so an empty field costs one test, and paths are built only for findings.
"""

from admission.findings import Findings, inside
from admission.kube.checks.affinity import affinity_findings
from admission.kube.checks.containers import container_findings
from admission.kube.checks.dns import dns_findings
from admission.kube.checks.metadata import annotation_findings, label_findings
from admission.kube.checks.operating_system import os_findings
from admission.kube.checks.pod_annotations import pod_annotation_findings
from admission.kube.checks.security import pod_security_findings
from admission.kube.checks.settings import setting_findings
from admission.kube.checks.spread import spread_findings
from admission.kube.checks.tolerations import toleration_findings
from admission.kube.checks.volumes import volume_findings
from admission.kube.model import PodTemplate


def template_findings(template: PodTemplate, *, is_shape: bool = False) -> Findings:
    """Each problem, with its path in the template. What only newer Kubernetes refuses is advisory.

    With `is_shape`, the labels, images, variables, requests and limits are not looked at.
    """
    metadata, spec = template.metadata, template.spec
    if not is_shape and metadata.labels:
        yield from label_findings(metadata.labels, "metadata.labels")
    if metadata.annotations:
        yield from annotation_findings(metadata.annotations, "metadata.annotations")
        yield from pod_annotation_findings(metadata.annotations, spec)
    yield from container_findings(spec, is_shape)
    yield from setting_findings(spec)
    if spec.volumes:
        yield from volume_findings(spec.volumes)
    if spec.node_selector:
        yield from label_findings(spec.node_selector, "spec.nodeSelector")
    if spec.affinity:
        yield from affinity_findings(spec.affinity)
    if spec.tolerations:
        yield from toleration_findings(spec.tolerations)
    if spec.topology_spread_constraints:
        yield from spread_findings(spec.topology_spread_constraints)
    if spec.security_context:
        for finding in pod_security_findings(spec.security_context, spec):
            yield inside("spec.securityContext", finding)
    if spec.dns_policy or spec.dns_config or spec.hostname or spec.subdomain or spec.host_aliases:
        yield from dns_findings(spec)
    if spec.os:
        yield from os_findings(spec.os.name, spec)
