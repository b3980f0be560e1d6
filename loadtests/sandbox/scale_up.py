"""Runs `vc-admission scale-up` in a sandbox, under the shipped roles and in the shipped namespace."""

from __future__ import annotations

from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE, Sandbox
from loadtests.sandbox.controllers import RunningController
from loadtests.sandbox.crds import read_manifests

COMPONENT = MANIFESTS / "components" / "scale-up"
ACCOUNT = "vc-admission-scale-up"
PLACEHOLDER_NAMESPACE = "vc-admission-placeholders"
PLACEHOLDERS = f"/api/v1/namespaces/{PLACEHOLDER_NAMESPACE}/pods"
OPTED_IN = {"annotations": {"vc-admission/scale-up": "true"}}


def install(sandbox: Sandbox) -> None:
    """Create the component's namespace and roles, and its policy where Kubernetes has that kind."""
    has_policies = sandbox.api.request(
        "GET", "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"
    ).ok
    for obj in (*read_manifests(COMPONENT / "placeholders.yaml"), *read_manifests(COMPONENT / "rbac.yaml")):
        if has_policies or not obj["kind"].startswith("ValidatingAdmissionPolicy"):
            sandbox.api.create(obj).checked()


def writes(sandbox: Sandbox) -> list[Json]:
    """The audit log's entries for the controller's writes, apart from those that renew its Lease."""
    return [
        call
        for call in sandbox.calls_by(NAMESPACE, ACCOUNT)
        if call["verb"] not in ("get", "list", "watch") and call["objectRef"]["resource"] != "leases"
    ]


class ScaleUp(RunningController):
    """A running copy of the controller."""

    def __init__(self, sandbox: Sandbox, *flags: str, url: str | None = None) -> None:
        super().__init__(
            sandbox, "scale-up", f"--placeholder-namespace={PLACEHOLDER_NAMESPACE}", *flags, url=url
        )
