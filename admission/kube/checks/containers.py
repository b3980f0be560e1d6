"""Checks of containers, init containers and sidecars."""

from collections.abc import Collection, Iterator, Mapping

from admission.findings import Finding, Findings, inside
from admission.kube import names
from admission.kube.checks.env import env_findings, env_from_findings
from admission.kube.checks.messages import advisory, bad_name, missing, not_among, repeated
from admission.kube.checks.mounts import device_findings, mount_findings, volumes_by_name
from admission.kube.checks.ports import HostPortKey, port_findings
from admission.kube.checks.probes import hook_findings, probe_findings
from admission.kube.checks.resource_claims import container_claim_findings
from admission.kube.checks.resources import resize_findings, resource_findings
from admission.kube.checks.security import container_security_findings
from admission.kube.model import Container, PodSpec, Volume

_PULL_POLICIES = ("", "Always", "IfNotPresent", "Never")
_MESSAGE_POLICIES = ("", "File", "FallbackToLogsOnError")


def container_findings(spec: PodSpec, is_shape: bool) -> Findings:
    if not spec.containers:
        yield Finding("spec.containers", "is empty", "a pod needs at least one container")
    volumes = volumes_by_name(spec.volumes) if spec.volumes else {}
    claims = {claim.name for claim in spec.resource_claims} if spec.resource_claims else ()
    taken: set[str] = set()
    host_ports: set[HostPortKey] = set()
    for i, container in enumerate(spec.containers):
        for finding in _one_container_findings(
            container, spec, volumes, claims, taken, host_ports, spec.host_network, is_shape
        ):
            yield inside(f"spec.containers[{i}]", finding)
    for i, container in enumerate(spec.init_containers):
        # Kubernetes checks an init container's host ports apart from the other containers', and doesn't apply
        # the hostNetwork restriction to them.
        for finding in _one_container_findings(
            container, spec, volumes, claims, taken, set(), False, is_shape
        ):
            yield inside(f"spec.initContainers[{i}]", finding)
        if container.restart_policy != "Always":
            for field in _sidecar_fields(container):
                yield Finding(
                    f"spec.initContainers[{i}].{field}",
                    "is only for sidecars",
                    "remove it, or set the container's restartPolicy to Always",
                )
    if spec.ephemeral_containers:
        yield Finding("spec.ephemeralContainers", "can only be added to a running pod", "remove them")


def _one_container_findings(
    container: Container,
    spec: PodSpec,
    volumes: Mapping[str, Volume],
    claims: Collection[str],
    taken: set[str],
    host_ports: set[HostPortKey],
    host_network: bool,
    is_shape: bool,
) -> Findings:
    """The problems of one container. Its name is added to `taken`, and its host ports to `host_ports`."""
    name = container.name
    if not names.is_dns_label(name):
        yield bad_name("name", name, names.DNS_LABEL)
    elif name in taken:
        yield repeated("name", name, "container")
    taken.add(name)
    if not (is_shape or container.image):
        yield missing("image", "the image to run")
    if container.image_pull_policy not in _PULL_POLICIES:
        yield not_among("imagePullPolicy", container.image_pull_policy, _PULL_POLICIES)
    if container.termination_message_policy not in _MESSAGE_POLICIES:
        yield not_among("terminationMessagePolicy", container.termination_message_policy, _MESSAGE_POLICIES)
    if container.ports:
        yield from port_findings(container.ports, host_ports, host_network)
    if not is_shape and container.env:
        yield from env_findings(container.env)
    if container.env_from:
        yield from env_from_findings(container.env_from)
    resources = container.resources
    if not is_shape and (resources.limits or resources.requests):
        yield from resource_findings(resources)
    if resources.claims:
        yield from map(advisory, container_claim_findings(resources.claims, claims))
    if container.resize_policy:
        yield from map(advisory, resize_findings(container.resize_policy, spec.restart_policy))
    if container.volume_mounts:
        yield from mount_findings(container, volumes)
    if container.volume_devices:
        yield from device_findings(container, volumes)
        if spec.host_users is False:
            yield advisory(Finding("volumeDevices", "need the node's users", "remove them or hostUsers"))
    if container.liveness_probe or container.readiness_probe or container.startup_probe:
        yield from probe_findings(container)
    if container.lifecycle:
        yield from hook_findings(container.lifecycle, spec.termination_grace_period_seconds)
    if container.security_context:
        for finding in container_security_findings(container.security_context, spec):
            yield inside("securityContext", finding)


def _sidecar_fields(container: Container) -> Iterator[str]:
    """The fields set on this init container that only a sidecar may have."""
    hooks = container.lifecycle
    # Where the feature gate for stopSignal is off, Kubernetes drops a lifecycle that has nothing else.
    if hooks and (hooks.post_start or hooks.pre_stop or hooks.stop_signal is None):
        yield "lifecycle"
    if container.liveness_probe:
        yield "livenessProbe"
    if container.readiness_probe:
        yield "readinessProbe"
    if container.startup_probe:
        yield "startupProbe"
