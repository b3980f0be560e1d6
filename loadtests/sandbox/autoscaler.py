"""Runs the real Cluster Autoscaler in a sandbox. Its kwok provider adds a node by creating a Node object."""

from __future__ import annotations

import os
import secrets
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import orjson

from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import NAMESPACE, Sandbox
from loadtests.sandbox.peers import kubeconfig_for
from loadtests.sandbox.processes import LOOPBACK, Child, free_port

# The variable that names the folder with `cluster-autoscaler`.
VARIABLE = "CLUSTER_AUTOSCALER_BIN"
# The sandbox needs this, since no node controller runs to lift the taint that a new Node gets.
APISERVER_FLAGS = ("--disable-admission-plugins=TaintNodesByCondition",)
# The label that names a node's pool.
POOL = "pool"
_ACCOUNT = "cluster-autoscaler"


def program() -> Path | None:
    """The path of the autoscaler's binary, or None if it is not available."""
    folder = os.environ.get(VARIABLE)
    return Path(folder, _ACCOUNT) if folder and Path(folder, _ACCOUNT).is_file() else None


def node_of(pool: str, name: str, allocatable: Mapping[str, str]) -> Json:
    """A Ready Node that the provider counts as one of a pool. It has no address, so nothing can dial it."""
    resources = {"memory": "16Gi", "pods": "110", **allocatable}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": {POOL: pool, "kubernetes.io/hostname": name},
            "annotations": {"kwok.x-k8s.io/node": "fake", "cluster-autoscaler.kwok.nodegroup/name": pool},
        },
        "spec": {"providerID": f"kwok:{name}"},
        "status": {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }


def start(sandbox: Sandbox, pools: Sequence[Json], *flags: str) -> Child:
    """Start the autoscaler with these pools, each given as one of its nodes. It never removes a node."""
    binary = program()
    assert binary is not None, f"set {VARIABLE}"
    config = {
        "apiVersion": "v1alpha1",
        "readNodesFrom": "configmap",
        "nodegroups": {"fromNodeLabelKey": POOL},
        "nodes": {"skipTaint": True},
        "configmap": {"name": "kwok-provider-templates"},
    }
    templates = {"apiVersion": "v1", "kind": "List", "items": pools}
    for key, content in (("config", config), ("templates", templates)):
        metadata = {"name": f"kwok-provider-{key}", "namespace": NAMESPACE}
        data = {key: orjson.dumps(content).decode()}
        sandbox.api.apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        ).checked()
    kubeconfig = kubeconfig_for(sandbox, _ACCOUNT)
    child = sandbox.spawn(
        f"{_ACCOUNT}-{secrets.token_hex(2)}",
        *("env", "-u", "KUBERNETES_SERVICE_HOST", f"KUBECONFIG={kubeconfig}"),
        *(f"POD_NAMESPACE={NAMESPACE}", "KWOK_PROVIDER_MODE=local"),
        binary,
        f"--kubeconfig={kubeconfig}",
        # Its metrics would listen on every address.
        f"--address={LOOPBACK}:{free_port()}",
        f"--namespace={NAMESPACE}",
        "--cloud-provider=kwok",
        "--leader-elect=false",
        "--scale-down-enabled=false",
        "--scan-interval=2s",
        "--kube-client-qps=100",
        "--v=4",
        *flags,
    )
    child.wait_until(lambda: scans(child))
    return child


def only_for_volcano() -> list[str]:
    """The flag that makes the autoscaler ignore other schedulers' pods, if its release has one."""
    usage = subprocess.run([str(program()), "--help"], capture_output=True, text=True, check=False).stderr
    return ["--allowed-scheduler-names=volcano"] if "--allowed-scheduler-names" in usage else []


def scans(autoscaler: Child) -> int:
    """How many times the autoscaler has begun to look at the cluster."""
    return autoscaler.output().count("Starting main loop")
