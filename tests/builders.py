"""The objects that tests are made of, beside those of `loadtests.objects`.

They suit the in-process judge and a real API server alike.
"""

import orjson

from loadtests import objects

HIERARCHY, WEIGHTS = "volcano.sh/hierarchy", "volcano.sh/hierarchy-weights"
QUEUE_NAME, GROUP_NAME = "scheduling.volcano.sh/queue-name", "scheduling.k8s.io/group-name"
MIN_AVAILABLE, MAX_UNAVAILABLE = "volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable"
GATE, RESOURCE_GROUP = "scheduling.volcano.sh/queue-allocation-gate", "volcano.sh/resource-group"
SCHEDULER = "system:serviceaccount:volcano-system:volcano-scheduler"
GPU = "nvidia.com/gpu"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
ALLOWED, MAX_JOBS = "vc-admission/allowed-namespaces", "vc-admission/max-jobs"
UID = "00000000-0000-4000-8000-000000000001"
CAPACITY_TREE = {"name": "capacity", "enableHierarchy": True}
CONTROLLER = "system:serviceaccount:volcano-system:volcano-controllers"


def _object(api_version, kind, name, spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def namespace(name, queue=None):
    annotations = {} if queue is None else {QUEUE_NAME: queue}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations}}


def defaulted_job(name="train", **spec):
    """A Job as the validating path sees it."""
    job = objects.job(name, **{"queue": "default", "schedulerName": "volcano", "maxRetry": 3, **spec})
    tasks = [{"minAvailable": task["replicas"], "maxRetry": 3, **task} for task in job["spec"]["tasks"]]
    job["spec"] = {"minAvailable": sum(t["minAvailable"] for t in tasks), **job["spec"], "tasks": tasks}
    return job


def cron_job(name="nightly", schedule="0 2 * * *", **spec):
    spec = {"schedule": schedule, "jobTemplate": {"spec": objects.job()["spec"]}, **spec}
    return _object("batch.volcano.sh/v1alpha1", "CronJob", name, spec)


def job_flow(*flows):
    """Each flow is its name, then those that it depends on."""
    listed = [{"name": name} | ({"dependsOn": {"targets": after}} if after else {}) for name, *after in flows]
    return _object("flow.volcano.sh/v1alpha1", "JobFlow", "pipeline", {"flows": listed})


def hyper_node(*selectors):
    members = [{"type": "Node", "selector": selector} for selector in selectors]
    return _object("topology.volcano.sh/v1alpha1", "HyperNode", "rack-1", {"tier": 1, "members": members})


def command(action, stored):
    """The Command by which `vcctl` closes or opens a Queue, or suspends or resumes a Job."""
    target = {key: stored[key] for key in ("apiVersion", "kind")}
    target |= {key: stored["metadata"][key] for key in ("name", "uid")}
    metadata = {"generateName": "command-", "namespace": stored["metadata"].get("namespace", "default")}
    kind = {"apiVersion": "bus.volcano.sh/v1alpha1", "kind": "Command"}
    return kind | {"metadata": metadata, "action": action, "target": target}


def regex(pattern):
    return {"regexMatch": {"pattern": pattern}}


def labelled(obj):
    return obj | {"metadata": obj["metadata"] | {"labels": {"edited": "yes"}}}


def with_spec(obj, **spec):
    return obj | {"spec": obj["spec"] | spec}


def stored_queue(name, state="Open", metadata=None, allocated=None, **spec):
    return objects.queue(name, metadata, **spec) | {"status": {"state": state, "allocated": allocated}}


BUILT_IN = (stored_queue("root"), stored_queue("default"))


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


WITH_HIERARCHY = scheduler("gang", CAPACITY_TREE)
