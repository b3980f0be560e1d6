"""Checks of the security contexts of a pod and its containers. Privileged containers are allowed."""

import re
from collections.abc import Sequence

from admission.findings import Finding, Findings, quoted
from admission.kube.checks.messages import advisory, bad_name, missing, not_among, out_of_range, repeated
from admission.kube.checks.operating_system import windows_option_findings
from admission.kube.checks.paths import escapes, escaping
from admission.kube.model import PodSpec
from admission.kube.model.security import PodSecurityContext, SecurityContext, SecurityProfile, Sysctl

_MAX_ID = 2**31 - 1
_PROC_MOUNTS = ("Default", "Unmasked")
_GROUP_POLICIES = ("Merge", "Strict")
_RELABEL_POLICIES = ("Recursive", "MountOption")
_PROFILE_TYPES = ("RuntimeDefault", "Unconfined", "Localhost")
_CHANGE_POLICIES = ("OnRootMismatch", "Always")
_IPC_SYSCTLS = frozenset(
    f"kernel.{name}"
    for name in ("sem", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msgmax", "msgmnb", "msgmni")
)
_SYSCTL_NAME = "at most 253 lower-case letters, digits, '-' and '_', in parts joined by '.' or '/'"

_PART = r"[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"
_sysctl_name = re.compile(rf"{_PART}(?:[./]{_PART})*").fullmatch


def pod_security_findings(context: PodSecurityContext, spec: PodSpec) -> Findings:
    yield from _shared_findings(context, spec)
    if context.fs_group and not 0 <= context.fs_group <= _MAX_ID:
        yield out_of_range("fsGroup", context.fs_group, 0, _MAX_ID)
    for i, group in enumerate(context.supplemental_groups):
        if not 0 <= group <= _MAX_ID:
            yield out_of_range(f"supplementalGroups[{i}]", group, 0, _MAX_ID)
    if (policy := context.fs_group_change_policy) is not None and policy not in _CHANGE_POLICIES:
        yield not_among("fsGroupChangePolicy", policy, _CHANGE_POLICIES)
    if (policy := context.supplemental_groups_policy) is not None and policy not in _GROUP_POLICIES:
        yield advisory(not_among("supplementalGroupsPolicy", policy, _GROUP_POLICIES))
    if (policy := context.se_linux_change_policy) is not None and policy not in _RELABEL_POLICIES:
        yield advisory(not_among("seLinuxChangePolicy", policy, _RELABEL_POLICIES))
    if context.sysctls:
        yield from _sysctl_findings(context.sysctls, spec)


def container_security_findings(context: SecurityContext, spec: PodSpec) -> Findings:
    yield from _shared_findings(context, spec)
    if context.proc_mount is not None and context.proc_mount not in _PROC_MOUNTS:
        offered = _PROC_MOUNTS if spec.host_users is False else ("Default",)
        yield advisory(not_among("procMount", context.proc_mount, offered))
    elif context.proc_mount == "Unmasked" and spec.host_users is not False:
        yield advisory(
            Finding("procMount", '"Unmasked" needs a user namespace', "set spec.hostUsers to false")
        )
    if context.allow_privilege_escalation is False:
        if context.privileged:
            yield Finding("allowPrivilegeEscalation", "false contradicts privileged", "remove one of them")
        if context.capabilities and "CAP_SYS_ADMIN" in context.capabilities.add:
            yield Finding("allowPrivilegeEscalation", "false contradicts CAP_SYS_ADMIN", "remove one of them")


def _shared_findings(context: PodSecurityContext | SecurityContext, spec: PodSpec) -> Findings:
    """The problems in the fields that a pod's and a container's security contexts both have."""
    if context.run_as_user and not 0 <= context.run_as_user <= _MAX_ID:
        yield out_of_range("runAsUser", context.run_as_user, 0, _MAX_ID)
    if context.run_as_group and not 0 <= context.run_as_group <= _MAX_ID:
        yield out_of_range("runAsGroup", context.run_as_group, 0, _MAX_ID)
    if context.seccomp_profile and (finding := _bad_seccomp(context.seccomp_profile)):
        yield finding
    if context.app_armor_profile and (finding := _bad_app_armor(context.app_armor_profile)):
        yield advisory(finding)
    if context.windows_options:
        yield from windows_option_findings(context.windows_options, spec)


def _bad_profile(field: str, profile: SecurityProfile) -> Finding | None:
    file = profile.localhost_profile
    if profile.type not in _PROFILE_TYPES:
        offered = (kind for kind in _PROFILE_TYPES if (kind == "Localhost") == (file is not None))
        return not_among(f"{field}.type", profile.type, offered)
    if file is None and profile.type == "Localhost":
        return missing(f"{field}.localhostProfile", "a profile that the node has")
    if file is not None and profile.type != "Localhost":
        return Finding(
            f"{field}.localhostProfile",
            f"{quoted(file)} means nothing with {profile.type}",
            "remove it, or use Localhost",
        )
    return None


def _bad_seccomp(profile: SecurityProfile) -> Finding | None:
    if profile.type == "Localhost" and profile.localhost_profile and escapes(profile.localhost_profile):
        return escaping("seccompProfile.localhostProfile", profile.localhost_profile)
    return _bad_profile("seccompProfile", profile)


def _bad_app_armor(profile: SecurityProfile) -> Finding | None:
    name = profile.localhost_profile
    if profile.type == "Localhost" and name is not None and (not name or name != name.strip()):
        return bad_name("appArmorProfile.localhostProfile", name, "a name with no space at either end")
    return _bad_profile("appArmorProfile", profile)


def _sysctl_findings(sysctls: Sequence[Sysctl], spec: PodSpec) -> Findings:
    taken = set()
    for i, sysctl in enumerate(sysctls):
        name = sysctl.name
        if len(name) > 253 or not _sysctl_name(name):
            yield bad_name(f"sysctls[{i}].name", name, _SYSCTL_NAME)
        elif name in taken:
            yield repeated(f"sysctls[{i}].name", name, "sysctl")
        elif spec.host_network and name.startswith(("net.", "net/")):
            yield Finding(
                f"sysctls[{i}].name", f"{quoted(name)} would change the node", "remove it or hostNetwork"
            )
        elif spec.host_ipc and _is_ipc(name):
            yield Finding(
                f"sysctls[{i}].name", f"{quoted(name)} would change the node", "remove it or hostIPC"
            )
        taken.add(name)


def _is_ipc(name: str) -> bool:
    return name.replace("/", ".") in _IPC_SYSCTLS or name.startswith(("fs.mqueue.", "fs/mqueue/"))
