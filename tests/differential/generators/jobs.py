"""Jobs: a valid one, then a few changes that may or may not break it."""

import copy

from loadtests import objects
from tests.builders import CLAIM, defaulted_job
from tests.cases.model import NEW, Ask
from tests.differential.generators import syntax

_EVENTS = "PodFailed PodEvicted Unknown TaskCompleted TaskFailed JobUpdated"
_ALL_EVENTS = f"{_EVENTS} * * PodPending PodRunning OutOfSync CommandIssued"
_ACTIONS = "AbortJob RestartJob RestartTask TerminateJob CompleteJob ResumeJob"
_ALL_ACTIONS = f"{_ACTIONS} RestartPod RestartPartition SyncJob EnqueueJob SyncQueue Nope"
_PLUGINS = "ssh env svc tensorflow mpi mpi mpi pytorch hcclrank ray Nope"
_TEMPLATE_FAULTS = (
    {"containers": []},
    {"restartPolicy": "Sometimes"},
    {"containers": [objects.container("Main")]},
    {"containers": [objects.container(), objects.container()]},
    {"containers": [objects.container(ports=[{"containerPort": 70000}])]},
    {"containers": [objects.container(resources={"requests": {"cpu": "2"}, "limits": {"cpu": "1"}})]},
)
# What Volcano's controller makes of a value when it sends the Job back.
_RESPELLED = {"0.2": "200m", "1024Mi": "1Gi", "1m": "1m0s", "90s": "1m30s", "1.0": "1"}


def topology(dice):
    return {
        "mode": "hard",
        **dice.some(0.6, highestTierAllowed=dice.pick(0, 2), highestTierName=dice.pick("a", "a", "")),
    }


def _container(dice, name="main"):
    requests = dice.some(0.7, cpu=dice.pick("0.2", "1.0", 1), memory="1024Mi")
    security = dice.some(0.4, runAsUser=0, privileged=True)
    fields = dice.some(0.3, resources={"requests": requests}, securityContext=security, args=[], tty=False)
    return objects.container(name, **fields)


def _task(dice, name):
    replicas = dice.pick(0, 1, 1, 2, 4, 6)
    pod = dice.some(
        0.2, hostNetwork=dice.chance(0.8), dnsPolicy="Default", volumes=[{"name": "v", "emptyDir": {}}]
    )
    template = objects.template(containers=[_container(dice)], **pod)
    policy = {
        "event": dice.word(_EVENTS),
        "action": dice.word(_ACTIONS),
        **dice.some(0.5, timeout=dice.word("1m 90s")),
    }
    fields = dice.some(0.3, minAvailable=dice.randint(0, replicas), policies=[policy], maxRetry=5)
    return objects.task(name, replicas, template=template, **fields)


def _valid(dice):
    names = dice.sample(["master", "worker", "head", "ps"], dice.randint(1, 4))
    volumes = [{"mountPath": "/in", "volumeClaimName": "data"}, {"mountPath": "/out", "volumeClaim": CLAIM}]
    fields = dice.some(
        0.25, volumes=volumes, plugins={"env": []}, priorityClassName="high", runningEstimate="90s"
    )
    return copy.deepcopy(defaulted_job(tasks=[_task(dice, name) for name in names], **fields))


class _Changes:
    """Each public method is one change to the Job."""

    def __init__(self, dice, scene, version, job):
        self.dice, self.scene, self.is_new = dice, scene, version == NEW
        self.job, self.spec = job, job["spec"]
        self.task = dice.choice(self.spec["tasks"])
        self.pod = self.task["template"]["spec"]
        self.names = [task["name"] for task in self.spec["tasks"]]

    def count(self):
        total = sum(task["replicas"] for task in self.spec["tasks"])
        holder, field, near = self.dice.choice(
            [
                *[(self.spec, "minAvailable", total), (self.task, "minAvailable", self.task["replicas"])] * 2,
                *[(self.task, "replicas", self.task["replicas"])] * 2,
                *[(holder, "maxRetry", 3) for holder in (self.spec, self.task)],
                (self.spec, "ttlSecondsAfterFinished", 1),
            ]
        )
        holder[field] = self.dice.pick(-1, 0, near - 1, near, near + 1, near + 1, near + 5)

    def queue(self):
        self.spec["queue"] = self.dice.choice([*self.scene.stored("Queue"), "absent"])

    def job_name(self):
        lengths = [63, 64, *(60 - len(self.task["name"]) + more for more in (0, 1))]
        self.job["metadata"]["name"] = self.dice.pick("a.b", "7up", *("j" * length for length in lengths))

    def task_name(self):
        self.task["name"] = self.dice.pick(*self.names, "Upper", "a_b", "a.b", "a-", "t" * 55, "t" * 56, "0")

    def policies(self):
        dice = self.dice

        def policy():
            events = dice.times(0, 3, lambda: dice.word(_ALL_EVENTS))
            event, code = {"event": dice.word(_ALL_EVENTS)}, {"exitCode": dice.pick(0, 1, 1, 137, -1)}
            trigger = dice.pick(
                event, event, event, code, code, {"events": events}, event | {"events": events}
            )
            action = dice.word(_ALL_ACTIONS if dice.chance(0.4) else _ACTIONS)
            return (
                trigger
                | dice.some(0.95, action=action)
                | dice.some(0.1, exitCode=3, timeout=syntax.duration(dice))
            )

        dice.choice([self.spec, self.task])["policies"] = dice.times(1, 3, policy)

    def plugins(self):
        names = self.dice.times(1, 2, lambda: self.dice.word(_PLUGINS))
        self.spec["plugins"] = {n: syntax.plugin_arguments(self.dice, [*self.names, "absent"]) for n in names}

    def volumes(self):
        def volume():
            name = {"volumeClaimName": self.dice.pick("data", "a.b", "data", "Data", "d" * 253, "")}
            claim = {"volumeClaim": self.dice.pick(CLAIM, {})}
            return {"mountPath": self.dice.pick(*["/a", "/b", "/c", "/a/", "d"], "")} | self.dice.pick(
                name, name, claim, claim, name | claim
            )

        self.spec["volumes"] = self.dice.times(1, 3, volume)

    def dependencies(self):
        for index, task in enumerate(self.spec["tasks"]):
            allowed = self.names[:index] if self.dice.chance(0.8) else [*self.names, "absent"]
            if self.dice.chance(0.7):
                targets = self.dice.sample(allowed, min(len(allowed), self.dice.randint(0, 2)))
                task["dependsOn"] = {"name": targets * self.dice.pick(*[1] * 9, 2), "iteration": "any"}

    def partitions(self):
        if not self.is_new:
            return
        total, size, least = (self.dice.pick(0, 1, 2, 2, 3, 3) for _ in range(3))
        policy = {"totalPartitions": total, "partitionSize": size, "minPartitions": least}
        self.task["partitionPolicy"] = policy | self.dice.some(0.3, networkTopology=topology(self.dice))
        self.task["replicas"] = total * size + self.dice.chance(0.15)
        self.task["minAvailable"] = least * size + self.dice.chance(0.15)
        if self.dice.chance(0.2):
            del self.task["minAvailable"]
        self.spec["minAvailable"] = 1

    def network_topology(self):
        if self.is_new:
            self.spec["networkTopology"] = topology(self.dice)

    def topology_policy(self):
        def container(name):
            cpu = self.dice.pick(1, "2", "2000m", "1", "4", "1500m", "0", "0.9999", "1.0001", "100m")
            amounts = self.dice.pick({"cpu": cpu}, {"cpu": cpu}, {"cpu": cpu}, {"memory": "1Gi"}, {})
            shapes = ({"requests": amounts}, {"limits": amounts}, {"requests": amounts, "limits": {"cpu": 8}})
            return objects.container(name, resources=self.dice.pick(*shapes))

        self.task["topologyPolicy"] = self.dice.word("none best-effort restricted single-numa-node")
        self.pod |= {
            "containers": [container("main")],
            **self.dice.some(0.3, initContainers=[container("init")]),
        }

    def template_fault(self):
        self.pod |= self.dice.pick(*_TEMPLATE_FAULTS)

    def estimate(self):
        self.spec["runningEstimate"] = syntax.duration(self.dice)

    def zero_or_absent(self):
        container = self.pod["containers"][0] if self.pod["containers"] else {}
        holder, field, value = self.dice.choice(
            [
                (self.pod, "automountServiceAccountToken", False),
                (self.pod, "terminationGracePeriodSeconds", 0),
                (self.pod, "securityContext", {}),
                (self.pod, "hostPID", False),
                (self.pod, "nodeSelector", {}),
                (self.pod, "tolerations", []),
                (self.pod, "affinity", {}),
                (
                    container,
                    "securityContext",
                    self.dice.pick({}, {"runAsUser": 0}, {"allowPrivilegeEscalation": False}),
                ),
                (container, "workingDir", ""),
                (
                    self.task["template"],
                    "metadata",
                    self.dice.pick({}, {"labels": {"a": ""}}, {"labels": {}}),
                ),
                (self.task, "dependsOn", {}),
                (self.spec, "policies", []),
                (self.spec, "minSuccess", 1),
            ]
        )
        holder[field] = value

    def priority(self):
        self.spec["priorityClassName"] = "low"

    def claim_name(self):
        for volume in self.spec.get("volumes", ()):
            if "volumeClaim" in volume or self.dice.chance(0.2):
                volume["volumeClaimName"] = "train-pvc-abc"

    def task_list(self):
        tasks = self.spec["tasks"]
        self.spec["tasks"] = self.dice.pick(tasks[::-1], tasks[:-1], [*tasks, objects.task("extra")])


_CHANGES = [name for name in vars(_Changes) if not name.startswith("_")]
_ON_CREATE = [*_CHANGES, *["policies", "plugins", "queue", "count"] * 2]
_ON_UPDATE = [*_CHANGES, *["count", "count", "zero_or_absent", "priority", "claim_name"] * 3]


def _changed(dice, scene, version, job, changes, most=2):
    for change in dice.times(0 if dice.chance(0.1) else 1, most, lambda: dice.choice(changes)):
        if job["spec"]["tasks"]:
            getattr(_Changes(dice, scene, version, job), change)()
    return job


def _re_encoded(value, key=""):
    if isinstance(value, list):
        return [_re_encoded(item, key) for item in value]
    if isinstance(value, dict):
        members = {
            k: _re_encoded(v, k) for k, v in value.items() if key == "plugins" or not (v == [] or k == "tty")
        }
        return {"containers": {"resources": {}}, "template": {"metadata": {}}}.get(key, {}) | members
    return (
        _RESPELLED.get(str(value), str(value))
        if key in ("cpu", "memory", "timeout", "runningEstimate")
        else value
    )


def validate(dice, scene, version):
    job = _valid(dice)
    if dice.chance(0.6):
        return Ask("/jobs/validate", _changed(dice, scene, version, job, _ON_CREATE))
    if dice.chance(0.3):
        _changed(
            dice,
            scene,
            version,
            job,
            ["partitions", "network_topology", "queue", "zero_or_absent", "count"],
            1,
        )
    new = _changed(dice, scene, version, copy.deepcopy(job), _ON_UPDATE, dice.pick(1, 1, 2))
    if dice.chance(0.1):
        for task in new["spec"]["tasks"]:
            task.pop(dice.word("maxRetry minAvailable"), None)
    return Ask("/jobs/validate", _re_encoded(new) if dice.chance(0.5) else new, job)


def mutate(dice, scene, version):
    job = _changed(dice, scene, version, _valid(dice), [*_CHANGES, *["plugins", "partitions"] * 4])
    spec = job["spec"]
    holders = [(spec, ("queue", "schedulerName", "maxRetry", "minAvailable"))]
    holders += [(task, ("name", "maxRetry", "minAvailable", "replicas")) for task in spec["tasks"]]
    for holder, fields in holders:
        for field in fields:
            if dice.chance(0.4):
                holder.pop(field, None)
            elif field in holder and dice.chance(0.15):
                holder[field] = dice.pick(None, type(holder[field])())
    if dice.chance(0.05):
        spec |= dice.pick(
            {"maxRetry": "3"}, {"tasks": {}}, {"queue": 1}, {"minAvailable": 1.5}, {"plugins": []}
        )
    if dice.chance(0.1):
        job["metadata"] = {"generateName": "train-"}
    return Ask("/jobs/mutate", job)
