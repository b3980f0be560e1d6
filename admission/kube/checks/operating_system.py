"""Checks of the fields that `spec.os` forbids, and of `windowsOptions`."""

import re
from collections.abc import Iterator

from admission.findings import Finding, Findings
from admission.kube import names
from admission.kube.checks.messages import bad_name, not_among
from admission.kube.model import PodSpec
from admission.kube.model.security import PodSecurityContext, SecurityContext, WindowsSecurityContextOptions

_SYSTEMS = ("linux", "windows")
_MAX_CREDENTIAL_SPEC_LENGTH = 64 * 1024
_USER_NAME = 'USER or DOMAIN\\USER, with no control character and none of "/:;|=,+*?<>@[]'

_domain = re.compile(r'[^\\/:*?"<>|]{1,255}').fullmatch
_user = re.compile(r'[^\x00-\x1f\x7f"/\\:;|=,+*?<>@\[\]]{1,104}').fullmatch


def os_findings(system: str, spec: PodSpec) -> Findings:
    if system not in _SYSTEMS:
        yield not_among("spec.os.name", system, _SYSTEMS)
        return
    problem = f"does not apply when spec.os.name is {system}"
    if system == "windows":
        for field, is_set in (
            ("hostPID", spec.host_pid),
            ("hostIPC", spec.host_ipc),
            ("shareProcessNamespace", spec.share_process_namespace is not None),
        ):
            if is_set:
                yield Finding(f"spec.{field}", problem, "remove it")
    for path, context in _security_contexts(spec):
        foreign = (
            _linux_fields(context) if system == "windows" else {"windowsOptions": context.windows_options}
        )
        for field, value in foreign.items():
            if value is not None:
                yield Finding(f"{path}.securityContext.{field}", problem, "remove it")


def _security_contexts(spec: PodSpec) -> Iterator[tuple[str, PodSecurityContext | SecurityContext]]:
    if spec.security_context:
        yield "spec", spec.security_context
    for field, containers in (("containers", spec.containers), ("initContainers", spec.init_containers)):
        for i, container in enumerate(containers):
            if container.security_context:
                yield f"spec.{field}[{i}]", container.security_context


def _linux_fields(context: PodSecurityContext | SecurityContext) -> dict[str, object]:
    shared = {
        "seLinuxOptions": context.se_linux_options,
        "seccompProfile": context.seccomp_profile,
        "runAsUser": context.run_as_user,
        "runAsGroup": context.run_as_group,
    }
    if isinstance(context, PodSecurityContext):
        return {
            **shared,
            "fsGroup": context.fs_group,
            "fsGroupChangePolicy": context.fs_group_change_policy,
            "sysctls": context.sysctls or None,
            "supplementalGroups": context.supplemental_groups or None,
        }
    return {
        **shared,
        "capabilities": context.capabilities,
        "privileged": context.privileged,
        "readOnlyRootFilesystem": context.read_only_root_filesystem,
        "allowPrivilegeEscalation": context.allow_privilege_escalation,
        "procMount": context.proc_mount,
    }


def windows_option_findings(options: WindowsSecurityContextOptions, spec: PodSpec) -> Findings:
    name, credentials = options.gmsa_credential_spec_name, options.gmsa_credential_spec
    if name is not None and not names.is_dns_subdomain(name):
        yield bad_name("windowsOptions.gmsaCredentialSpecName", name, names.DNS_SUBDOMAIN)
    if credentials is not None and not 1 <= len(credentials) <= _MAX_CREDENTIAL_SPEC_LENGTH:
        yield Finding(
            "windowsOptions.gmsaCredentialSpec",
            f"has {len(credentials)} characters",
            f"give 1 to {_MAX_CREDENTIAL_SPEC_LENGTH}",
        )
    if (account := options.run_as_user_name) is not None:
        domain, slash, user = account.rpartition("\\")
        if (slash and not _domain(domain)) or not _user(user) or not user.strip(". "):
            yield bad_name("windowsOptions.runAsUserName", account, _USER_NAME)
    pod_options = spec.security_context.windows_options if spec.security_context else None
    if options.host_process and not spec.host_network:
        yield Finding("windowsOptions.hostProcess", "true needs the node's network", "set spec.hostNetwork")
    if pod_options and {options.host_process, pod_options.host_process} == {True, False}:
        yield Finding("windowsOptions.hostProcess", "differs from the pod's", "make them equal")
