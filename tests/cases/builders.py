"""The objects and names that cases and generators need, beside those of `loadtests.objects`."""

from loadtests import objects

HIERARCHY, WEIGHTS = "volcano.sh/hierarchy", "volcano.sh/hierarchy-weights"
QUEUE_NAME, GROUP_NAME = "scheduling.volcano.sh/queue-name", "scheduling.k8s.io/group-name"
MIN_AVAILABLE, MAX_UNAVAILABLE = "volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable"
GATE, RESOURCE_GROUP = "scheduling.volcano.sh/queue-allocation-gate", "volcano.sh/resource-group"
SCHEDULER = "system:serviceaccount:volcano-system:volcano-scheduler"
GPU = "nvidia.com/gpu"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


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


def regex(pattern):
    return {"regexMatch": {"pattern": pattern}}


def labelled(obj):
    return obj | {"metadata": obj["metadata"] | {"labels": {"edited": "yes"}}}


def with_spec(obj, **spec):
    return obj | {"spec": obj["spec"] | spec}
