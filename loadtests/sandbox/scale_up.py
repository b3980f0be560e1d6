"""Runs `vc-admission scale-up` in a sandbox, under the shipped roles and in the shipped namespace."""

from __future__ import annotations

import secrets
import signal
import sys
from typing import Self

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE, Sandbox
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import LOOPBACK, free_port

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


class ScaleUp:
    """A running controller, as a context manager. With `url`, it reaches the API server through a proxy."""

    def __init__(self, sandbox: Sandbox, *flags: str, url: str | None = None) -> None:
        name, self._port = f"scale-up-{secrets.token_hex(2)}", free_port()
        kubeconfig = sandbox.write_kubeconfig(name, sandbox.token(NAMESPACE, ACCOUNT), url)
        self.process = sandbox.spawn(
            name,
            *(sys.executable, "-P", "-m", "admission", "scale-up"),
            f"--kubeconfig={kubeconfig}",
            f"--placeholder-namespace={PLACEHOLDER_NAMESPACE}",
            f"--metrics-address={LOOPBACK}:{self._port}",
            *flags,
        )

    def __enter__(self) -> Self:
        self.process.wait_until(self.is_ready)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stop(signal.SIGTERM)

    def get(self, path: str) -> urllib3.BaseHTTPResponse:
        with urllib3.PoolManager(retries=False, timeout=30) as pool:
            return pool.request("GET", f"http://{LOOPBACK}:{self._port}{path}")

    def is_ready(self) -> bool:
        try:
            return self.get("/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of `vc_admission_scale_up_<name>` that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").data.decode())
            for sample in family.samples
            if sample.name == f"vc_admission_scale_up_{name}" and labels.items() <= sample.labels.items()
        )
