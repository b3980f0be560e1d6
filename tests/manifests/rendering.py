"""kustomize, as built into the sandbox's kubectl."""

import os
import subprocess

import yaml

from loadtests.sandbox.binaries import control_plane_binaries
from loadtests.sandbox.cluster import MANIFESTS

# Those that change the server. The two controllers have tests of their own.
COMPONENTS = sorted(
    (
        f"components/{path.name}"
        for path in (MANIFESTS / "components").iterdir()
        if path.name not in ("scale-up", "dispatch")
    ),
    key=lambda name: (name.endswith("shadow"), name),
)


def render(folder, *components, chart=None, flags=()):
    """Our manifests, or else a rendered chart, with these components and further flags for the server."""
    folder = folder.resolve()
    if chart:
        (folder / "chart.yaml").write_bytes(chart.read_bytes())
    added = [
        {"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": flag} for flag in flags
    ]
    kustomization = {
        "resources": ["chart.yaml" if chart else os.path.relpath(MANIFESTS, folder)],
        "components": [os.path.relpath(MANIFESTS / name, folder) for name in components],
        "patches": [{"target": {"kind": "Deployment"}, "patch": yaml.safe_dump(added)}] if flags else [],
    }
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    command = [control_plane_binaries() / "kubectl", "kustomize", folder]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return list(yaml.load_all(result.stdout, yaml.CSafeLoader))


def only(manifests, kind):
    (found,) = (obj for obj in manifests if obj["kind"] == kind)
    return found


def hooks(manifests):
    return [hook for obj in manifests for hook in obj.get("webhooks", ())]


def container(workload):
    (found,) = workload["spec"]["template"]["spec"]["containers"]
    return found
