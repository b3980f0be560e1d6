"""The ways in which people and tools send a file again."""

import os
import subprocess
from contextlib import contextmanager

import yaml

from loadtests.sandbox.binaries import fetched

KUBECTL_WAYS = {
    "apply": ("apply",),
    "server-side": ("apply", "--server-side"),
    "forced": ("apply", "--server-side", "--force-conflicts"),
    "replace": ("replace",),
}
HELM_WAYS = {"helm-3": ("3", ()), "helm-4": ("4", ()), "helm-4-forced": ("4", ("--force-conflicts",))}
CONFIGURATION = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "MutatingWebhookConfiguration",
    "metadata": {"name": "vc-admission"},
}


def send(sandbox, way, *objects, first=False):
    """Send the objects as one file, and give the finished process."""
    text = yaml.safe_dump_all(objects)
    if way in KUBECTL_WAYS:
        verb = ("create",) if first and way == "replace" else KUBECTL_WAYS[way]
        return sandbox.kubectl(*verb, "-f", "-", stdin=text)
    major, flags = HELM_WAYS[way]
    release = objects[0]["metadata"]["name"]
    chart = sandbox.write(f"{release}/Chart.yaml", b"{apiVersion: v2, name: work, version: 1.0.0}").parent
    sandbox.write(f"{release}/templates/work.yaml", text.encode())
    helm = fetched(f"helm-{major}", [f"kubernetes-helm {major}.*"]) / "helm"
    environment = os.environ | {"KUBECONFIG": str(sandbox.kubeconfig), "HOME": str(sandbox.folder)}
    command = [helm, "upgrade", "--install", release, chart, *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)


@contextmanager
def mutating_on(sandbox, *operations):
    """Call the mutating paths for these operations only. Volcano's stock chart has CREATE alone."""
    shipped = sandbox.api.get(CONFIGURATION).checked()["webhooks"]
    narrowed = [hook | {"rules": [r | {"operations": operations} for r in hook["rules"]]} for hook in shipped]
    try:
        _set_hooks(sandbox, narrowed)
        yield
    finally:
        _set_hooks(sandbox, shipped)


def _set_hooks(sandbox, hooks):
    sandbox.api.patch(CONFIGURATION, {"webhooks": hooks}).checked()
    sandbox.await_configurations()
