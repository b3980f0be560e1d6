"""The cluster that is measured in, and the reviews that are sent."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import orjson

from admission.cluster.stores import Stores
from admission.engine import Request, patch
from admission.kube.decoding import decode
from admission.kube.pod_security import ENFORCE_LABEL, RESTRICTED
from admission.rules.job.defaults import JobDraft, defaults
from admission.settings import Settings
from loadtests import objects, workloads
from loadtests.bench.generator import PODS, UNIQUE, UNIQUE_DIGITS, WORKERS
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox

TEAM = "vision"
BUILT_IN_QUEUES = 4
NODES = 50
_GROUP = "gang"


def furnish(sandbox: Sandbox) -> None:
    """Give the default rules something to work on.

    That is nodes, a Pod Security level, a quota, a LimitRange, a capability and another queue's guarantee.
    """
    api = sandbox.api
    sandbox.create_namespace(TEAM)
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": TEAM}}
    api.patch(namespace, {"metadata": {"labels": {ENFORCE_LABEL: RESTRICTED}}}).checked()
    sandbox.create_queue("serving", guarantee={"resource": {"cpu": "96", "nvidia.com/gpu": "8"}})
    capability = {"cpu": "8000", "memory": "64Ti", "nvidia.com/gpu": "4096"}
    sandbox.create_queue(TEAM, **workloads.team_queue(TEAM)["spec"] | {"capability": capability})
    api.create(objects.pod_group(_GROUP, {"namespace": TEAM}, queue=TEAM)).checked()
    # The training Job mounts this claim, and would draw a warning without it.
    storage = {"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "1Ti"}}}
    place = {"namespace": TEAM, "name": "datasets"}
    api.create(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": place, "spec": storage}
    ).checked()
    # The JobFlow names these templates.
    for name in ("prepare", "train"):
        template = objects.job(name, {"namespace": TEAM})
        api.create(template | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobTemplate"}).checked()
    create_all(sandbox, map(gpu_node, range(NODES)))
    limit_namespace(sandbox, TEAM)


def gpu_node(number: int) -> Json:
    """A cloud's GPU node. Its host name, instance ID, address and exact memory are its own."""
    name = f"node-{number}"
    labels = {
        "accelerator": "h100",
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
        "kubernetes.io/hostname": name,
        "node.kubernetes.io/instance-type": "gpu-96",
        "topology.kubernetes.io/region": "north",
        "topology.kubernetes.io/zone": f"north-{number % 3}",
        "example.com/rack": f"rack-{number // 16}",
        "example.com/instance-id": f"i-{number:017x}",
        "example.com/address": f"10.0.{number // 250}.{number % 250}",
        "nvidia.com/gfd.timestamp": str(1_700_000_000 + number),
        "nvidia.com/gpu.count": "8",
        "nvidia.com/gpu.memory": "81559",
        **{f"feature.node.kubernetes.io/cpu-cpuid.FLAG{flag}": "true" for flag in range(27)},
    }
    allocatable = {"cpu": "96", "memory": f"{2**30 - 4 * number}Ki", "nvidia.com/gpu": "8", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]},
        "status": {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]},
    }


def reporting_node(number: int) -> Json:
    """A `gpu_node` with all that a kubelet reports of it, which makes it about 15 kB when stored."""
    node, when = gpu_node(number), "2026-01-01T00:00:00Z"
    times = {"lastHeartbeatTime": when, "lastTransitionTime": when}
    pressures = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
    conditions = [{"type": kind, "status": "False"} for kind in pressures] + node["status"]["conditions"]
    # A kubelet lists at most 50 images.
    images = [[f"example.com/ml/image-{n}@sha256:{n:064x}", f"example.com/ml/image-{n}:1"] for n in range(50)]
    node["metadata"]["annotations"] = {"csi.volume.kubernetes.io/nodeid": f'{{"disks":"i-{number:017x}"}}'}
    node["status"] |= {
        "allocatable": node["status"]["allocatable"] | {"ephemeral-storage": "900Gi", "hugepages-2Mi": "0"},
        "capacity": node["status"]["allocatable"],
        "conditions": [each | times | {"reason": "Observed", "message": "as usual"} for each in conditions],
        "images": [{"names": names, "sizeBytes": 2**31} for names in images],
        "nodeInfo": dict.fromkeys(("machineID", "systemUUID", "bootID"), f"{number:032x}"),
    }
    return node


def limit_namespace(sandbox: Sandbox, namespace: str) -> None:
    """Create a quota and a LimitRange, each with the namespace's name."""
    api, place = sandbox.api, {"namespace": namespace, "name": namespace}
    # So large that the Jobs of a whole run fit in it together, and none draws a warning.
    hard = {"requests.cpu": "1G", "requests.memory": "7Ei", "requests.nvidia.com/gpu": "1G"}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": place, "spec": {"hard": hard}}
    api.create(quota).checked()
    api.patch(quota, {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}, "status").checked()
    limits = [{"type": "Container", "default": {"cpu": "1", "memory": "1Gi"}, "max": {"memory": "1Ti"}}]
    api.create(
        {"apiVersion": "v1", "kind": "LimitRange", "metadata": place, "spec": {"limits": limits}}
    ).checked()


def create_all(sandbox: Sandbox, all_objects: Iterable[Json]) -> None:
    with ThreadPoolExecutor(8) as pool:
        for answer in pool.map(sandbox.api.create, all_objects):
            answer.checked()


def with_new_sizes(review: bytes) -> bytes:
    """A Job's or CronJob's review in which each request has a memory size of its own."""
    return review.replace(b'"memory":"64Gi"', f'"memory":"6{UNIQUE_DIGITS}"'.encode())


def with_new_counts(review: bytes) -> bytes:
    """A Job's or CronJob's review in which each request has another number of workers."""
    for field, count, mark in (
        ("replicas", 3, WORKERS),
        ("minAvailable", 3, WORKERS),
        ("minAvailable", 4, PODS),
    ):
        review = review.replace(f'"{field}":{count}'.encode(), f'"{field}":{mark}'.encode())
    return review


def cold(path: str, review: bytes) -> bytes:
    """One of `reviews`, in which names, images, commands, sizes and counts all differ for each request."""
    if path.startswith("/podgroups/"):
        return review.replace(b'"memory":"32Gi"', f'"memory":"3{UNIQUE_DIGITS}"'.encode())
    if path.startswith("/queues/"):
        return review.replace(b'"memory":"32Ti"', f'"memory":"3200{UNIQUE_DIGITS}"'.encode())
    return with_new_counts(with_new_sizes(review)).replace(b"train.py", f"{UNIQUE}.py".encode())


def with_new_volumes(review: bytes) -> bytes:
    """A Job's or CronJob's review in which each request has its own mount path, so the memo never helps."""
    return review.replace(b'"mountPath":"/data"', f'"mountPath":"/{UNIQUE}"'.encode())


def sweep(review: bytes) -> bytes:
    """One of `reviews` for one run, in which each request has its own arguments and number of workers."""
    return with_new_counts(review).replace(b"--epochs=90", f"--seed={UNIQUE}".encode())


def reviews(sandbox: Sandbox, run: str = UNIQUE) -> dict[str, bytes]:
    """A body for each path. A dry run gives each object the defaults and managedFields of a real one."""
    job = workloads.training_job(run, TEAM, TEAM)
    job["metadata"]["name"] = f"train-{UNIQUE}"
    defaulted = orjson.loads(orjson.dumps(job))
    patch.apply(defaulted, defaults(Request(decode(JobDraft, orjson.dumps(job))), Stores(Settings()).cluster))
    pod = workloads.training_pod(run, TEAM, _GROUP)
    # These Queues are never stored, so each would be held back for the one before if their names differed.
    queue = workloads.team_queue("team-new")
    flows = [{"name": "prepare"}, {"name": "train", "dependsOn": {"targets": ["prepare"]}}]
    members = [{"type": "Node", "selector": {"regexMatch": {"pattern": f"^rack-{run}-[0-9]+$"}}}]
    by_path = {
        "/jobs/mutate": job,
        "/jobs/validate": defaulted,
        # For the queue `default`, Volcano reads the namespace live, and its rate limiter would be all we saw.
        "/podgroups/mutate": workloads.spark_group(run, TEAM, TEAM),
        "/podgroups/validate": workloads.spark_group(run, TEAM, TEAM),
        "/queues/mutate": queue,
        "/queues/validate": queue,
        "/pods/mutate": pod,
        "/pods/validate": pod,
        "/cronjobs/validate": job
        | {"kind": "CronJob", "spec": {"schedule": "0 3 * * *", "jobTemplate": {"spec": job["spec"]}}},
        "/jobflows/validate": job
        | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobFlow", "spec": {"flows": flows}},
        "/hypernodes/validate": queue
        | {"apiVersion": "topology.volcano.sh/v1alpha1", "kind": "HyperNode"}
        | {"spec": {"tier": 1, "members": members}},
    }
    return {
        path: orjson.dumps(objects.review(sandbox.api.create(obj, dry_run=True).checked()))
        for path, obj in by_path.items()
    }
