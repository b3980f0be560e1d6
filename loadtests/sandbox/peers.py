"""Runs Volcano's own programs in a sandbox. Environment variables say where their binaries are."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import NAME, NAMESPACE, Sandbox
from loadtests.sandbox.processes import Child
from loadtests.sandbox.webhook import Webhook

# A version -> the variable that names the folder with its vc-webhook-manager, vc-controller-manager
# and vc-scheduler.
VARIABLES = {"1.15.1": "VOLCANO_1_15_BIN", "1.8.2": "VOLCANO_1_8_BIN"}
ACCOUNT = "volcano-admission"
_OLDEST_PATHS = (
    *("/jobs/mutate", "/jobs/validate", "/podgroups/mutate", "/queues/mutate", "/queues/validate"),
    *("/pods/mutate", "/pods/validate"),
)
# A version -> the paths that its webhook serves.
PATHS_OF = {
    "1.15.1": (
        *_OLDEST_PATHS,
        "/podgroups/validate",
        "/cronjobs/validate",
        "/jobflows/validate",
        "/hypernodes/validate",
    ),
    "1.8.2": _OLDEST_PATHS,
}
# A version -> the paths that its chart hooks by default.
CHART_PATHS_OF = {
    "1.15.1": (
        *("/jobs/mutate", "/jobs/validate", "/podgroups/validate", "/queues/mutate", "/queues/validate"),
        *("/hypernodes/validate", "/cronjobs/validate"),
    ),
    "1.8.2": PATHS_OF["1.8.2"],
}
CONTROLLER, SCHEDULER = "vc-controller-manager", "vc-scheduler"
# A program -> its service account in Volcano's chart.
_ACCOUNTS = {CONTROLLER: "volcano-controllers", SCHEDULER: "volcano-scheduler"}


def program(version: str, name: str = "vc-webhook-manager") -> Path | None:
    """The path of one of Volcano's binaries, or None if it is not available."""
    folder = os.environ.get(VARIABLES[version])
    return Path(folder, name) if folder and Path(folder, name).is_file() else None


def crds(version: str) -> Path | None:
    """The folder with this version's CRDs, or None unless its controller and scheduler are there too."""
    controller, scheduler = program(version, CONTROLLER), program(version, SCHEDULER)
    if controller and scheduler and (folder := scheduler.parent / "crds").is_dir():
        return folder
    return None


def start_program(sandbox: Sandbox, version: str, name: str, *flags: str) -> Child:
    """Start Volcano's `CONTROLLER` or `SCHEDULER`. Neither listens on a port."""
    binary = program(version, name)
    assert binary is not None, f"set {VARIABLES[version]}"
    kubeconfig = kubeconfig_for(sandbox, _ACCOUNTS[name])
    # 1.8's GPU code makes a client of its own, from the pod's identity or the user's kubeconfig. The
    # scheduler also opens a Unix socket for log levels.
    environment = (
        "-u",
        "KUBERNETES_SERVICE_HOST",
        f"KUBECONFIG={kubeconfig}",
        f"DEBUG_SOCKET_DIR={sandbox.folder}",
    )
    always = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--enable-healthz=false"]
    if name == SCHEDULER:
        always += ["--enable-metrics=false", "--cache-dumper=false"]
    return sandbox.spawn(_ACCOUNTS[name], "env", *environment, binary, *always, *flags)


def chart_hooks(sandbox: Sandbox, paths: Sequence[str]) -> list[Json]:
    """Our hooks for these paths, changed to fire when those of Volcano's chart do."""
    configurations = sandbox.webhook_configurations(["pods-mutate"], paths)
    for configuration in configurations:
        # The chart hooks no update of a PodGroup, mutates only on create, and has no conditions.
        hooks = configuration["webhooks"]
        hooks[:] = [hook for hook in hooks if not hook["name"].startswith(("move.", "own."))]
        for hook in hooks:
            hook.pop("matchConditions", None)
            if hook["name"].startswith("mutate."):
                hook["rules"][0]["operations"] = ["CREATE"]
    return configurations


def kubeconfig_for(sandbox: Sandbox, account: str) -> Path:
    """A kubeconfig for a service account in our namespace, which is made cluster-admin."""
    binding = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": f"peer-{account}"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": account}],
    }
    sandbox.api.apply(binding).checked()
    return sandbox.write_kubeconfig(account, sandbox.token(NAMESPACE, account))


def start_volcano_webhook(sandbox: Sandbox, version: str, *flags: str, prefix: Sequence[str] = ()) -> Webhook:
    """Start Volcano's webhook with our certificate, so that `Sandbox.hooked` works for it too."""
    binary = program(version)
    assert binary is not None, f"set {VARIABLES[version]}"
    # Volcano's webhook listens only after it has put its CA into the chart's configurations. Empty ones will
    # do.
    for path in PATHS_OF[version]:
        kind = "Mutating" if path.endswith("mutate") else "Validating"
        configuration = {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": f"{kind}WebhookConfiguration",
            "metadata": {"name": f"volcano-admission-service{path.replace('/', '-')}"},
        }
        sandbox.api.create(configuration)
    return sandbox.start_webhook(
        f"--kubeconfig={kubeconfig_for(sandbox, ACCOUNT)}",
        f"--ca-cert-file={sandbox.ca_file}",
        f"--webhook-service-name={NAME}",
        f"--enabled-admission={','.join(PATHS_OF[version])}",
        *flags,
        program=[*prefix, binary],
    )
