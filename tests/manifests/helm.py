"""Helm 3 and 4, with no settings, plugins or cluster of the user's, and values for our chart."""

import os
import subprocess
import tempfile

import pytest
import yaml

from loadtests.sandbox.binaries import helm_binary
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE

CHART = MANIFESTS / "chart"
MAJORS = (3, 4)
# For a test of what the server does once it is installed, which is the same with either Helm.
with_one_helm = pytest.mark.parametrize("reader", [4], indirect=True, ids=["helm-4"])
# A kustomize component -> the values that do the same.
SAME_AS = {
    "dashboard": {"dashboard": {"enabled": True}},
    "hpa": {"autoscaling": {"enabled": True}},
    "kubeflow-training": {"operators": {"kubeflowTraining": True}},
    "kuberay": {"operators": {"kuberay": True}},
    "monitoring": {"monitoring": {"enabled": True}},
    "mpi-operator": {"operators": {"mpiOperator": True}},
    "narrow": {"hooks": {"reviewEverything": False}},
    "network-policy": {"networkPolicy": {"enabled": True}},
    "pods-mutate": {"hooks": {"overrides": {"mutate-pods": {"enabled": True}}}},
    "policy": {"policy": {"version": 1}},
    "dispatch": {"dispatch": {"enabled": True}},
    "scale-up": {"scaleUp": {"enabled": True}},
    "shadow": {"shadow": True},
    "spark-operator": {"operators": {"sparkOperator": True}},
}


def merged(*values):
    """Several sets of values as one, in which the later ones win."""
    result = {}
    for key, value in (item for each in values for item in each.items()):
        result[key] = merged(result.get(key, {}), value) if isinstance(value, dict) else value
    return result


ALL_COMPONENTS = merged(*(values for name, values in SAME_AS.items() if name != "shadow"))


def helm(major, *arguments, values=""):
    """Run Helm, and give the finished process. `values` is a file's text, or what to write as one."""
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [helm_binary(major), *arguments, "--values", "-"],
            input=values if isinstance(values, str) else yaml.safe_dump(values),
            env={"HOME": home, "KUBECONFIG": os.devnull},
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )


def template(values="", *flags, release=NAME, namespace=NAMESPACE, major=4):
    """The objects that the chart renders."""
    result = helm(major, "template", release, CHART, "--namespace", namespace, *flags, values=values)
    assert result.returncode == 0, result.stderr
    return [obj for obj in yaml.load_all(result.stdout, yaml.CSafeLoader) if obj]
