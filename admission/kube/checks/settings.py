"""Checks of the pod-level fields that have no file of their own, such as restartPolicy and nodeName."""

from admission.findings import Finding, Findings
from admission.kube import names
from admission.kube.checks.messages import advisory, bad_name, not_among, out_of_range, repeated
from admission.kube.checks.resource_claims import pod_claim_findings
from admission.kube.checks.resources import overhead_findings, pod_resource_findings
from admission.kube.model import PodSpec

_RESTART_POLICIES = ("", "Always", "OnFailure", "Never")
_PREEMPTION_POLICIES = ("PreemptLowerPriority", "Never")
_MAX_DEADLINE_SECONDS = 2**31 - 1


def setting_findings(spec: PodSpec) -> Findings:
    if spec.restart_policy not in _RESTART_POLICIES:
        yield not_among("spec.restartPolicy", spec.restart_policy, _RESTART_POLICIES)
    # The deprecated serviceAccount counts only where serviceAccountName is empty.
    if (account := spec.service_account_name or spec.service_account) and not names.is_dns_subdomain(account):
        path = "spec.serviceAccountName" if spec.service_account_name else "spec.serviceAccount"
        yield bad_name(path, account, names.DNS_SUBDOMAIN)
    if spec.node_name and not names.is_dns_subdomain(spec.node_name):
        yield bad_name("spec.nodeName", spec.node_name, names.DNS_SUBDOMAIN)
    if spec.priority_class_name and not names.is_dns_subdomain(spec.priority_class_name):
        yield bad_name("spec.priorityClassName", spec.priority_class_name, names.DNS_SUBDOMAIN)
    if spec.runtime_class_name is not None and not names.is_dns_subdomain(spec.runtime_class_name):
        yield bad_name("spec.runtimeClassName", spec.runtime_class_name, names.DNS_SUBDOMAIN)
    if spec.preemption_policy is not None and spec.preemption_policy not in _PREEMPTION_POLICIES:
        yield not_among("spec.preemptionPolicy", spec.preemption_policy, _PREEMPTION_POLICIES)
    if (deadline := spec.active_deadline_seconds) is not None and not 1 <= deadline <= _MAX_DEADLINE_SECONDS:
        yield out_of_range("spec.activeDeadlineSeconds", deadline, 1, _MAX_DEADLINE_SECONDS)
    if spec.share_process_namespace and spec.host_pid:
        yield Finding("spec.shareProcessNamespace", "true contradicts hostPID", "remove one of them")
    if spec.host_users is False and (spec.host_pid or spec.host_ipc):
        yield advisory(
            Finding("spec.hostUsers", "false contradicts hostPID and hostIPC", "remove it or them")
        )
    if spec.resources:
        yield from map(advisory, pod_resource_findings(spec.resources))
    if spec.resource_claims:
        yield from map(advisory, pod_claim_findings(spec.resource_claims))
    if spec.overhead:
        yield from overhead_findings(spec.overhead)
    if spec.readiness_gates or spec.scheduling_gates:
        yield from _gate_findings(spec)


def _gate_findings(spec: PodSpec) -> Findings:
    for i, readiness in enumerate(spec.readiness_gates):
        if not names.is_qualified_name(readiness.condition_type):
            yield bad_name(
                f"spec.readinessGates[{i}].conditionType", readiness.condition_type, names.QUALIFIED_NAME
            )
    taken = set()
    for i, gate in enumerate(spec.scheduling_gates):
        if not names.is_qualified_name(gate.name):
            yield bad_name(f"spec.schedulingGates[{i}].name", gate.name, names.QUALIFIED_NAME)
        elif gate.name in taken:
            yield repeated(f"spec.schedulingGates[{i}].name", gate.name, "gate")
        taken.add(gate.name)
