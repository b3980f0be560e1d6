"""The Pod Security Standards: what the levels `baseline` and `restricted` forbid, in each version.

A finding's path is relative to the pod template.
"""

import re
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec import structs

from admission import kinds
from admission.findings import Finding, Findings, Subject, inside, key_path, listed, quoted
from admission.kube.model import Container, PodSpec, Volume
from admission.kube.model.security import PodSecurityContext, SecurityContext

ENFORCE_LABEL = "pod-security.kubernetes.io/enforce"
VERSION_LABEL = f"{ENFORCE_LABEL}-version"
BASELINE, RESTRICTED = "baseline", "restricted"

# Versions are the minor numbers of Kubernetes 1.x. This is the newest that the tests compare with.
_NEWEST_TESTED = 34
# The first versions of the standards with each control.
_NO_ESCALATION_SINCE = 8
_SECCOMP_FIELD_SINCE = 19
_DROP_ALL_SINCE = 22
_NONZERO_USER_SINCE = 23
_WINDOWS_EXEMPT_SINCE = 25
_NO_PROBE_HOST_SINCE = 34
# The first API servers that keep each field by default. An older one drops it before it judges the pod.
_KEEPS_APP_ARMOR_SINCE = 30
_KEEPS_PROC_MOUNT_SINCE = 33

_RESTRICTED_CAPABILITIES = frozenset({"NET_BIND_SERVICE"})
_BASELINE_CAPABILITIES = _RESTRICTED_CAPABILITIES | {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL"),
    *("MKNOD", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
# An allowed value -> the first version that allows it.
_SELINUX_TYPES = {
    "": 0,
    "container_t": 0,
    "container_init_t": 0,
    "container_kvm_t": 0,
    "container_engine_t": 31,
}
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}
_RESTRICTED_VOLUMES = {
    *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
}
# The kinds of volume that `restricted` forbids: each one's name in Python and in JSON.
_OTHER_VOLUMES = [
    (field.name, field.encode_name)
    for field in structs.fields(Volume)
    if field.encode_name not in ("name", *_RESTRICTED_VOLUMES)
]
_other_sources = attrgetter(*(name for name, _ in _OTHER_VOLUMES))
_CONFINED = ("RuntimeDefault", "Localhost")
_APP_ARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/"
_POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
_SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/"
_NO_CONTEXT, _NO_POD_CONTEXT = SecurityContext(), PodSecurityContext()

_version = re.compile(r"v1\.(0|[1-9][0-9]{0,8})").fullmatch


class Standard(NamedTuple):
    """The standard that a namespace enforces."""

    level: str
    version: int
    # The API server's own version.
    server: int

    @property
    def restricted(self) -> bool:
        return self.level == RESTRICTED

    def forbids(self, path: str, what: str, way_out: str = "remove it") -> Finding:
        return Finding(
            path,
            f"the namespace's Pod Security level, {self.level}, forbids {what}",
            way_out,
            subject=Subject(kinds.NAMESPACE),
        )


def enforced_standard(labels: Mapping[str, str], kubernetes: tuple[int, int] | None) -> Standard | None:
    """The standard that a Namespace's labels enforce, if any. An unknown Kubernetes counts as a new one."""
    level = labels.get(ENFORCE_LABEL)
    if level is None or level not in (BASELINE, RESTRICTED):
        return None
    server = _NEWEST_TESTED + 1 if kubernetes is None else kubernetes[1]
    pinned = _version(str(labels[VERSION_LABEL])) if VERSION_LABEL in labels else None
    return Standard(level, min(int(pinned[1]), server) if pinned else server, server)


def violations(pod: PodSpec, annotations: Mapping[str, str], standard: Standard) -> Findings:
    """Each reason for which the API server would refuse the pod under the standard."""
    yield from _pod_violations(pod, standard)
    if annotations:
        yield from _annotation_violations(pod, annotations, standard)
    for field, containers in (("initContainers", pod.init_containers), ("containers", pod.containers)):
        for index, container in enumerate(containers):
            for finding in _container_violations(container, pod, standard):
                yield inside(f"spec.{field}[{index}]", finding)


def _may_be_root(pod: PodSpec, standard: Standard) -> bool:
    """Whether the pod has its own user namespace, for which newer servers relax some controls."""
    return pod.host_users is False and standard.server > _NEWEST_TESTED


def _pod_violations(pod: PodSpec, standard: Standard) -> Findings:
    for field, shared in (
        ("hostNetwork", pod.host_network),
        ("hostPID", pod.host_pid),
        ("hostIPC", pod.host_ipc),
    ):
        if shared:
            yield standard.forbids(f"spec.{field}", "sharing the node's namespaces")
    for index, volume in enumerate(pod.volumes):
        if not any(_other_sources(volume)):
            continue
        for name, spelled in _OTHER_VOLUMES if standard.restricted else (("host_path", "hostPath"),):
            if getattr(volume, name) is not None:
                way_out = "mount it through a persistentVolumeClaim"
                yield standard.forbids(f"spec.volumes[{index}].{spelled}", f"{spelled} volumes", way_out)
    if (context := pod.security_context) is None:
        return
    for finding in _context_violations(context, pod, standard):
        yield inside("spec.securityContext", finding)
    for index, sysctl in enumerate(context.sysctls):
        # Every sysctl that has been added to the list is of this family, so a newer list may hold more.
        if standard.version > _NEWEST_TESTED and sysctl.name.startswith("net.ipv4."):
            continue
        if not _allows(_SYSCTLS, sysctl.name, standard):
            yield standard.forbids(
                f"spec.securityContext.sysctls[{index}]", f"the sysctl {quoted(sysctl.name)}"
            )


def _allows(allowed_since: Mapping[str, int], value: str, standard: Standard) -> bool:
    return value in allowed_since and allowed_since[value] <= standard.version


def _annotation_violations(pod: PodSpec, annotations: Mapping[str, str], standard: Standard) -> Findings:
    seccomp_keys = set()
    if standard.version < _SECCOMP_FIELD_SINCE:
        containers = (*pod.init_containers, *pod.containers)
        seccomp_keys = {_POD_SECCOMP, *(_SECCOMP_PREFIX + container.name for container in containers)}
    for key, value in annotations.items():
        if value == "runtime/default" or value.startswith("localhost/"):
            continue
        if (key.startswith(_APP_ARMOR_PREFIX) and value) or (
            key in seccomp_keys and value != "docker/default"
        ):
            yield standard.forbids(key_path("metadata.annotations", key), f"the profile {quoted(value)}")


def _context_violations(
    context: SecurityContext | PodSecurityContext, pod: PodSpec, standard: Standard
) -> Findings:
    """The violations in the fields that a pod's and a container's security context both have."""
    if context.windows_options is not None and context.windows_options.host_process:
        yield standard.forbids("windowsOptions.hostProcess", "host processes")
    if (options := context.se_linux_options) is not None:
        for field, value in (("user", options.user), ("role", options.role), ("type", options.type)):
            if value and not (field == "type" and _allows(_SELINUX_TYPES, value, standard)):
                yield standard.forbids(f"seLinuxOptions.{field}", f"the SELinux {field} {quoted(value)}")
    for field, profile, applies in (
        ("appArmorProfile", context.app_armor_profile, standard.server >= _KEEPS_APP_ARMOR_SINCE),
        ("seccompProfile", context.seccomp_profile, standard.version >= _SECCOMP_FIELD_SINCE),
    ):
        if applies and profile is not None and profile.type not in _CONFINED:
            yield standard.forbids(
                f"{field}.type", f"the profile {quoted(profile.type)}", "use RuntimeDefault"
            )
    if standard.restricted and not _may_be_root(pod, standard):
        if context.run_as_non_root is False:
            yield standard.forbids("runAsNonRoot", "running as root", "set it to true")
        if context.run_as_user == 0 and standard.version >= _NONZERO_USER_SINCE:
            yield standard.forbids("runAsUser", "running as root", "use another user, such as 1000")


def _container_violations(container: Container, pod: PodSpec, standard: Standard) -> Findings:
    for index, port in enumerate(container.ports):
        if port.host_port:
            yield standard.forbids(f"ports[{index}].hostPort", f"host ports, such as {port.host_port}")
    has_probe = container.liveness_probe or container.readiness_probe or container.startup_probe
    if (has_probe or container.lifecycle) and standard.version >= _NO_PROBE_HOST_SINCE:
        yield from _probe_violations(container, standard)
    context = container.security_context
    if context is not None:
        for finding in _context_violations(context, pod, standard):
            yield inside("securityContext", finding)
        if context.privileged:
            yield standard.forbids("securityContext.privileged", "privileged containers")
        judges_proc_mount = standard.server >= _KEEPS_PROC_MOUNT_SINCE and (
            standard.restricted or not _may_be_root(pod, standard)
        )
        if judges_proc_mount and context.proc_mount not in (None, "Default"):
            yield standard.forbids(
                "securityContext.procMount", f"a /proc that is {quoted(context.proc_mount)}"
            )
        if context.capabilities is not None:
            drops_all = standard.restricted and standard.version >= _DROP_ALL_SINCE
            allowed = _RESTRICTED_CAPABILITIES if drops_all else _BASELINE_CAPABILITIES
            if added := [name for name in context.capabilities.add if name not in allowed]:
                yield standard.forbids("securityContext.capabilities.add", f"adding {listed(added)}")
    if standard.restricted and (lacking := _lacking(context or _NO_CONTEXT, pod, standard)):
        # One finding for all of them, since a plain container lacks every one.
        yield standard.forbids("securityContext", "this container as it is", f"set {', '.join(lacking)}")


def _probe_violations(container: Container, standard: Standard) -> Findings:
    hooks = container.lifecycle
    for field, handler in (
        ("livenessProbe", container.liveness_probe),
        ("readinessProbe", container.readiness_probe),
        ("startupProbe", container.startup_probe),
        ("lifecycle.postStart", hooks.post_start if hooks else None),
        ("lifecycle.preStop", hooks.pre_stop if hooks else None),
    ):
        if handler is None:
            continue
        for name, action in (("httpGet", handler.http_get), ("tcpSocket", handler.tcp_socket)):
            if action is not None and action.host:
                yield standard.forbids(f"{field}.{name}.host", f"calling the host {quoted(action.host)}")


def _lacking(context: SecurityContext, pod: PodSpec, standard: Standard) -> list[str]:
    """The settings that `restricted` demands, and that the container neither has nor inherits."""
    inherited, version, lacking = pod.security_context or _NO_POD_CONTEXT, standard.version, []
    if (
        context.run_as_non_root is None
        and inherited.run_as_non_root is None
        and not _may_be_root(pod, standard)
    ):
        lacking.append("runAsNonRoot: true")
    if version >= _WINDOWS_EXEMPT_SINCE and pod.os is not None and pod.os.name == "windows":
        return lacking
    if version >= _NO_ESCALATION_SINCE and context.allow_privilege_escalation is not False:
        lacking.append("allowPrivilegeEscalation: false")
    if version >= _DROP_ALL_SINCE and not (context.capabilities and "ALL" in context.capabilities.drop):
        lacking.append("capabilities: {drop: [ALL]}")
    if version >= _SECCOMP_FIELD_SINCE and not (context.seccomp_profile or inherited.seccomp_profile):
        lacking.append("seccompProfile: {type: RuntimeDefault}")
    return lacking
