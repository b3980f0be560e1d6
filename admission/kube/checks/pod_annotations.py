"""Checks of the pod annotations that Kubernetes itself reads."""

import re
from collections.abc import Mapping

from admission.findings import Finding, Findings, key_path, quoted
from admission.kube.checks.messages import bad_name
from admission.kube.checks.paths import escapes
from admission.kube.model import PodSpec

_MIRROR = "kubernetes.io/config.mirror"
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_PROFILES = ("runtime/default", "unconfined")
_PROFILE_FORM = "runtime/default, unconfined or localhost/<profile>"

_cost = re.compile(r"0|[1-9][0-9]{0,9}|-0*([0-9]{1,10})").fullmatch


def pod_annotation_findings(annotations: Mapping[str, str], spec: PodSpec) -> Findings:
    containers: set[str] | None = None
    for key, value in annotations.items():
        if "kubernetes.io/" not in key:
            continue
        path = "metadata.annotations"
        if key == _MIRROR and not spec.node_name:
            yield Finding(key_path(path, key), "marks a mirror pod", "remove it, or set spec.nodeName")
        elif key == _DELETION_COST and not _is_deletion_cost(value):
            yield bad_name(key_path(path, key), value, "a 32-bit integer with no '+' or leading zero")
        elif (key == _POD_SECCOMP or key.startswith(_SECCOMP)) and not _is_seccomp_profile(value):
            yield bad_name(key_path(path, key), value, _PROFILE_FORM)
        elif key.startswith(_APPARMOR):
            if containers is None:
                containers = {container.name for container in spec.init_containers + spec.containers}
            if (name := key.removeprefix(_APPARMOR)) not in containers:
                yield Finding(
                    key_path(path, key), f"no container is named {quoted(name)}", "name one that is"
                )
            if value and value not in _PROFILES and not value.startswith("localhost/"):
                yield bad_name(key_path(path, key), value, _PROFILE_FORM)


def _is_deletion_cost(text: str) -> bool:
    if (match := _cost(text)) is None:
        return False
    return int(match[1]) <= 2**31 if match[1] else int(text) < 2**31


def _is_seccomp_profile(text: str) -> bool:
    if text.startswith("localhost/"):
        return not escapes(text.removeprefix("localhost/"))
    return text in _PROFILES or text == "docker/default"
