"""The objects that capacity rules read. They suit the in-process judge and a real API server alike."""

import orjson

from loadtests import objects

GPU = "nvidia.com/gpu"
ALLOWED, MAX_JOBS = "vc-admission/allowed-namespaces", "vc-admission/max-jobs"
UID = "00000000-0000-4000-8000-000000000001"
CAPACITY_TREE = {"name": "capacity", "enableHierarchy": True}


def sized(name="main", requests=None, limits=None, **fields):
    return objects.container(name, resources={"requests": requests or {}, "limits": limits or {}}, **fields)


def workers(replicas=1, requests=None, limits=None, name="worker", **pod):
    template = objects.template(**{"containers": [sized(requests=requests, limits=limits)], **pod})
    return objects.task(name, replicas, template=template)


def job_of(*tasks, name="train", namespace="default", **spec):
    spec = {"minAvailable": sum(task["replicas"] for task in tasks), "queue": "default", **spec}
    return objects.job(name, {"namespace": namespace}, tasks=list(tasks), **spec)


def cpus(replicas, each=1, **spec):
    return job_of(workers(replicas, {"cpu": each}), **spec)


def gpus(replicas, **spec):
    """Limits only, as most GPU Jobs are written."""
    return job_of(workers(replicas, limits={GPU: 1}), **spec)


def group(name="gang", namespace="default", owner=None, **spec):
    owners = [owner] if owner else []
    references = [
        {"apiVersion": o["apiVersion"], "kind": o["kind"], **{k: o["metadata"][k] for k in ("name", "uid")}}
        for o in owners
    ]
    return objects.pod_group(name, {"namespace": namespace, "ownerReferences": references}, **spec)


def own_group(job, **spec):
    metadata = job["metadata"]
    return group(f"{metadata['name']}-{metadata['uid']}", metadata["namespace"], job, **spec)


def stored(job, phase="Pending", uid=UID, **counts):
    return job | {"metadata": job["metadata"] | {"uid": uid}, "status": {"state": {"phase": phase}, **counts}}


def _core(kind, name, namespace, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}


def quota(hard, used=None, name="team", namespace="default", **spec):
    status = {"hard": hard, "used": dict.fromkeys(hard, 0) | (used or {})}
    return _core("ResourceQuota", name, namespace, spec={"hard": hard, **spec}, status=status)


def by_class(operator, *values):
    """A quota's scopeSelector."""
    return {"matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]}


def limit_range(name="defaults", namespace="default", **item):
    return _core("LimitRange", name, namespace, spec={"limits": [{"type": "Container", **item}]})


def namespace(name, queue=""):
    annotations = {"scheduling.volcano.sh/queue-name": queue} if queue else {}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations}}


def runtime_class(name, **overhead):
    kind = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
    return kind | {"metadata": {"name": name}, "handler": "runc", "overhead": {"podFixed": overhead}}


def node(name="node", ready="True", **allocatable):
    resources = {"pods": "110", **allocatable}
    status = {"allocatable": resources, "conditions": [{"type": "Ready", "status": ready}]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}


def tiers(*each, actions="enqueue, allocate, backfill"):
    """A scheduler's configuration. A tier is a list of plugins, each its name or its whole entry."""
    listed = [{"plugins": [{"name": p} if isinstance(p, str) else p for p in tier]} for tier in each]
    return orjson.dumps({"actions": actions, "tiers": listed}).decode()


def config_map(text, name="volcano-scheduler-configmap", namespace="volcano-system"):
    return _core("ConfigMap", name, namespace, data={"volcano-scheduler.conf": text})


def scheduler(*plugins, **options):
    return config_map(tiers(plugins, **options))


def annotated(key, value):
    return {"annotations": {key: value}}


HIERARCHY = scheduler("gang", CAPACITY_TREE)
