"""Helm 3 and 4, with no settings, plugins or cluster of the user's."""

import os
import subprocess
import tempfile

import yaml

from loadtests.sandbox.binaries import helm_binary
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE

CHART = MANIFESTS / "chart"
MAJORS = (3, 4)


def helm(major, *arguments, values="", kubeconfig=os.devnull):
    """Run Helm, and give the finished process. `values` is a file's text, or what to write as one."""
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [helm_binary(major), *arguments, "--values", "-"],
            input=values if isinstance(values, str) else yaml.safe_dump(values),
            env={"HOME": home, "KUBECONFIG": str(kubeconfig)},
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
