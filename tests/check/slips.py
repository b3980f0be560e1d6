"""Valid objects of every kind, and seeded slips in them of the sorts that people make."""

import copy
import json
from pathlib import Path

import yaml

from loadtests.objects import job, pod, pod_group, queue, task
from tests.builders import CLAIM, cron_job, hyper_node, job_flow, regex

_TEMPLATES = {
    name: each
    for file in sorted((Path(__file__).parents[1] / "kube" / "seeds").glob("*.yaml"))
    for name, each in yaml.safe_load(file.read_bytes()).items()
}
# A bare Pod can't name a PriorityClass or an account that the sandbox lacks.
_POD_SPEC = {
    key: value
    for key, value in _TEMPLATES["pytorch"]["spec"].items()
    if key not in ("priorityClassName", "serviceAccountName")
}
_METADATA = {
    "labels": {"team": "vision"},
    "annotations": {"example.com/owner": "ml"},
    "finalizers": ["a.io/b"],
}
_TOPOLOGY = {"mode": "soft", "highestTierAllowed": 2}
_WRONG_TYPES = ("text", "3", 7, 0.5, True, ["text"], {"a": "b"})
_ODD_NUMBERS = (-1, 0, 65536, 2**31)
_ODD_TEXTS = ("", "Not Valid", "a:b", "x" * 64, "x" * 254)


def _full_job():
    policies = [{"event": "PodEvicted", "action": "RestartJob"}, {"exitCode": 3, "action": "AbortJob"}]
    worker = task(
        replicas=4,
        minAvailable=4,
        maxRetry=2,
        topologyPolicy="none",
        dependsOn={"name": ["master"], "iteration": "any"},
        partitionPolicy={"totalPartitions": 2, "partitionSize": 2, "networkTopology": _TOPOLOGY},
        policies=[{"events": ["TaskCompleted"], "action": "CompleteJob", "timeout": "5m"}],
    )
    return job(
        metadata=_METADATA,
        tasks=[task("master"), worker],
        queue="default",
        schedulerName="volcano",
        minAvailable=5,
        minSuccess=1,
        maxRetry=5,
        ttlSecondsAfterFinished=60,
        runningEstimate="1h",
        priorityClassName="high",
        networkTopology=_TOPOLOGY,
        plugins={"env": [], "svc": ["--publish-not-ready-addresses=true"]},
        policies=policies,
        volumes=[{"mountPath": "/data", "volumeClaim": CLAIM}, {"mountPath": "/in", "volumeClaimName": "in"}],
    )


def _deployment():
    labels = {"app": "web"}
    spec = _POD_SPEC | {"restartPolicy": "Always"}
    pods = {"metadata": {"labels": labels}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web"},
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": pods},
    }


def valid_objects():
    """Each kind -> objects that the latest Volcano takes. The slips are spread evenly over the kinds."""
    amounts = {"cpu": "4", "memory": "8Gi"}
    flow = job_flow(["a"], ["b", "a"])
    flow["spec"]["jobRetainPolicy"] = "delete"
    flow["spec"]["flows"][1]["dependsOn"]["probe"] = {"tcpSocketList": [{"taskName": "a", "port": 80}]}
    flow["spec"]["flows"][1]["patch"] = {"jobSpec": {"maxRetry": 2, "queue": "default"}}
    rack = hyper_node(
        {"exactMatch": {"name": "n1"}}, regex("^n"), {"labelMatch": {"matchLabels": {"a": "b"}}}
    )
    rack["spec"]["tierName"] = "rack"
    team = queue(
        "team",
        _METADATA,
        parent="root",
        priority=1,
        reclaimable=True,
        dequeueStrategy="fifo",
        capability=amounts,
        deserved=amounts,
        guarantee={"resource": {"cpu": 1}},
        affinity={"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["gpu"]}},
    )
    gang = pod_group(
        metadata=_METADATA,
        queue="default",
        priorityClassName="high",
        minResources=amounts,
        minTaskMember={"worker": 1},
        networkTopology=_TOPOLOGY,
        subGroupPolicy=[{"name": "part", "subGroupSize": 1, "matchLabelKeys": ["part"]}],
    )
    limits = {"successfulJobsHistoryLimit": 2, "startingDeadlineSeconds": 60, "suspend": False}
    jobs = [job(tasks=[task(template=each)]) for each in _TEMPLATES.values()]
    return {
        "Job": [_full_job()] * 4 + jobs,
        "CronJob": [cron_job(concurrencyPolicy="Forbid", timeZone="Etc/UTC", **limits)],
        "JobTemplate": [_full_job() | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobTemplate"}],
        "JobFlow": [flow],
        "HyperNode": [rack],
        "Queue": [team],
        "PodGroup": [gang],
        "Deployment": [_deployment()],
        "Pod": [pod(metadata=_METADATA, **_POD_SPEC)],
    }


def _places(value, steps=()):
    for step, part in value.items() if isinstance(value, dict) else enumerate(value):
        if steps or step not in ("apiVersion", "kind"):
            yield (*steps, step)
            if isinstance(part, dict | list):
                yield from _places(part, (*steps, step))


def _at(value, steps):
    for step in steps:
        value = value[step]
    return value


def _misspelt(word, dice):
    at = dice.randrange(len(word))
    return dice.choice([word + "s", word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:]]) or "x"


def slipped(valid, dice):
    """A copy of the object with one slip, and a description of the slip."""
    while True:
        # Unlike deepcopy, this also separates the parts that the builders share.
        obj = json.loads(json.dumps(valid))
        places = list(_places(obj))
        *parents, key = dice.choice(places)
        holder = _at(obj, parents)
        value = holder[key]
        sort = dice.choice(["misspelt", "recased", "moved", "dropped", "type", "range"])
        if sort == "dropped":
            del holder[key]
        elif sort == "type":
            holder[key] = copy.copy(
                dice.choice([each for each in _WRONG_TYPES if type(each) is not type(value)])
            )
        elif sort == "range" and type(value) in (int, str):
            holder[key] = dice.choice(_ODD_NUMBERS if type(value) is int else _ODD_TEXTS)
        elif sort in ("misspelt", "recased") and isinstance(key, str):
            new = _misspelt(key, dice) if sort == "misspelt" else dice.choice([key.lower(), key.title()])
            holder[new] = holder.pop(key)
        elif sort == "moved" and isinstance(key, str):
            near = [
                _at(obj, steps)
                for steps in [(), *places]
                if abs(len(steps) - len(parents)) <= 2
                and list(steps[: len(parents)]) == parents[: len(steps)]
                and steps[: len(parents) + 1] != (*parents, key)
            ]
            if homes := [each for each in near if isinstance(each, dict) and key not in each]:
                dice.choice(homes)[key] = holder.pop(key)
        if obj != valid:
            return obj, f"{valid['kind']}: {sort} at {'.'.join(map(str, (*parents, key)))}"


def dry_run(sandbox, obj, valid):
    """The API server's answer to what `kubectl apply --dry-run=server` sends. `valid` gives the URL."""
    path = f"{sandbox.api.collection_path(valid)}?dryRun=All&fieldValidation=Strict"
    return sandbox.api.request("POST", path, obj)
