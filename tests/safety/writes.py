"""A seeded generator of what tenants and operators write. It knows nothing of our rules."""

from collections.abc import Callable
from dataclasses import dataclass

from loadtests import objects
from tests import builders
from tests.builders import CLAIM, MAX_JOBS, MAX_UNAVAILABLE, MIN_AVAILABLE, QUEUE_NAME
from tests.safety.scene import CLASSES, job, key_of, template
from tests.safety.values import QUANTITIES, RESOURCES
from tests.with_volcano.running import FINISHES

BUDGETS = ("0", "1", "50%", "100%", "-1", "many")


@dataclass
class Write:
    """One call to the API server. `then` runs if it is admitted, with the stored object."""

    what: str
    send: Callable
    then: Callable = lambda stored: None
    # For a write whose purpose is to limit a queue: the write that lifts the limit. Until then, the team's
    # Jobs may wait for room, but none may end.
    undo: Callable | None = None


class Writer:
    """Makes the next write of one scene. `fields` has the `Fields` of each of Volcano's kinds."""

    def __init__(self, dice, scene, fields, nodes):
        self.dice, self.scene, self.fields, self.nodes = dice, scene, fields, nodes
        self.cluster, self.api = scene.cluster, scene.cluster.api

    def next(self):
        makers = {
            self.new_work: 10,
            self.new_pod: 3,
            self.new_workload: 1,
            self.edit_leftover: 3,
            self.delete_leftover: 1,
            self.scale: 3,
            self.reprioritize: 2,
            self.annotate: 2,
            self.edit_running: 2,
            self.edit_own_group: 2,
            self.suspend_or_resume: 3,
            self.stop: 1,
            self.new_queue: 4,
            self.edit_queue: 3,
            self.guarantee: 2,
            self.move_queue: 2,
            self.close_queue: 1,
            self.delete_queue: 2,
            self.hyper_node: 1,
        }
        while True:
            (maker,) = self.dice.choices([*makers], [*makers.values()])
            if (write := maker()) is not None:
                return write

    def _queue(self):
        return self.dice.choice([*self.scene.queues * 3, "root", "default", "absent"])

    def _running(self):
        jobs = [self.scene.running[key] for key in sorted(self.scene.running)]
        return self.api.get(self.dice.choice(jobs)).checked() if jobs else None

    def _create(self, obj, edge=0.0, then=None):
        what = ""
        if self.dice.chance(edge):
            obj, what = self.fields[obj["kind"]].with_edge_value(self.dice, obj)
        keep = then or self.scene.leftovers.append
        return Write(
            f"create {obj['kind']} {obj['metadata']['name']}: {what or obj['spec']}",
            lambda: self.api.create(obj),
            keep,
        )

    def _patch(self, obj, change, **more):
        what = f"patch {obj['kind']} {obj['metadata']['name']} {change}"
        return Write(what, lambda: self.api.patch(obj, change), **more)

    def _edit(self, obj):
        """A change to one field of a stored object, as a merge patch of the part that holds it."""
        stored = self.api.get(obj)
        if not stored.ok or obj["kind"] not in self.fields:
            return None
        changed, what = self.fields[obj["kind"]].with_edge_value(self.dice, stored.body)
        part = what.partition(".")[0]
        write = self._patch(obj, {part: changed[part]})
        write.what = f"edit {obj['kind']} {obj['metadata']['name']} {what}"
        return write

    def _job_spec(self):
        dice = self.dice
        labels = {FINISHES: ""} if dice.chance(0.4) else {}
        tasks = [objects.task(replicas=dice.pick(1, 2), template=template("100m", labels=labels))]
        volumes = [{"mountPath": "/data", "volumeClaim": CLAIM}]
        policies = [{"event": "PodPending", "action": "RestartJob", "timeout": dice.pick("1h", "1h", "1d")}]
        optional = dice.some(0.15, volumes=volumes, policies=policies, plugins={"svc": []})
        return job("", "", self._queue(), tasks=tasks, **optional)["spec"]

    def new_work(self):
        dice, scene = self.dice, self.scene
        kinds = ("Job", "Job", "PodGroup", "PodGroup", "CronJob", "JobTemplate", "JobFlow")
        kind = dice.choice([kind for kind in kinds if kind in self.fields])
        if kind == "PodGroup":
            obj = objects.pod_group(queue=self._queue(), minResources={"cpu": "100m"})
            obj |= dice.some(0.3, status={"phase": dice.pick("Completed", "Running", "Inqueue")})
        elif kind == "CronJob":
            schedule = dice.pick("@every 2s", "@hourly", "0 0 30 2 *")
            obj = builders.cron_job(schedule=schedule, jobTemplate={"spec": self._job_spec()})
        elif kind == "JobFlow":
            names = [each["metadata"]["name"] for each in scene.leftovers if each["kind"] == "JobTemplate"]
            obj = builders.job_flow(*([name] for name in names or ["absent"]))
        else:
            api_version = "batch.volcano.sh/v1alpha1" if kind == "Job" else "flow.volcano.sh/v1alpha1"
            obj = {"apiVersion": api_version, "kind": kind, "spec": self._job_spec()}
        annotations = dice.some(0.1, **dict.fromkeys((MIN_AVAILABLE, MAX_UNAVAILABLE), dice.choice(BUDGETS)))
        metadata = {"name": scene.new_name("x"), "namespace": scene.lab, "annotations": annotations}
        return self._create(obj | {"metadata": metadata}, edge=0.7)

    def _pod_template(self):
        dice = self.dice
        annotations = dice.some(0.8, **{QUEUE_NAME: self._queue()})
        annotations |= dice.some(0.1, **{MIN_AVAILABLE: dice.choice(BUDGETS)})
        pod = template("100m", annotations=annotations, labels=dice.some(0.4, **{FINISHES: ""}))
        # The API server decodes a pod itself, and would take minutes over the longest exponents.
        amounts = {dice.choice(RESOURCES): dice.choice([q for q in QUANTITIES if "9" * 9 not in str(q)])}
        if dice.chance(0.4):
            pod["spec"]["containers"][0]["resources"] = {"requests": amounts, "limits": amounts}
        pod["spec"]["schedulerName"] = "volcano"
        return pod

    def new_pod(self):
        pod = self._pod_template()
        pod["metadata"] |= {"name": self.scene.new_name("pod"), "namespace": self.scene.lab}
        return self._create({"apiVersion": "v1", "kind": "Pod", **pod})

    def new_workload(self):
        name, pod = self.scene.new_name("app"), self._pod_template()
        kind = self.dice.pick("Deployment", "StatefulSet", "Job")
        spec = {"template": pod}
        if kind != "Job":
            pod["metadata"]["labels"], pod["spec"]["restartPolicy"] = {"app": name}, "Always"
            spec["selector"] = {"matchLabels": {"app": name}}
        metadata = {"name": name, "namespace": self.scene.lab}
        api_version = "batch/v1" if kind == "Job" else "apps/v1"
        return self._create({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})

    def edit_leftover(self):
        ours = [each for each in self.scene.leftovers if ".volcano.sh/" in each["apiVersion"]]
        return self._edit(self.dice.choice(ours)) if ours else None

    def delete_leftover(self):
        if not self.scene.leftovers:
            return None
        obj = self.dice.choice(self.scene.leftovers)
        return Write(f"delete {obj['kind']}", lambda: self.api.delete(obj))

    def scale(self):
        if (stored := self._running()) is None:
            return None
        replicas = self.dice.pick(1, 2, 3, 4, 5, 6, 7, 9, 2**31 - 1, 2**31, -1)
        (task,) = stored["spec"]["tasks"]
        minimum = self.dice.pick(1, replicas)
        tasks = [task | {"replicas": replicas, "minAvailable": minimum}]
        write = self._patch(stored, {"spec": {"minAvailable": minimum, "tasks": tasks}})
        write.what = f"scale Job {stored['metadata']['name']} to {replicas}, at least {minimum}"
        return write

    def reprioritize(self):
        name = self.dice.choice([*CLASSES, "absent", None])
        return (stored := self._running()) and self._patch(stored, {"spec": {"priorityClassName": name}})

    def annotate(self):
        key = self.dice.pick(
            MIN_AVAILABLE, MAX_UNAVAILABLE, MIN_AVAILABLE, "volcano.sh/preemptable", QUEUE_NAME
        )
        change = {"metadata": {"annotations": {key: self.dice.choice(BUDGETS)}}}
        return (stored := self._running()) and self._patch(stored, change)

    def edit_running(self):
        write = (stored := self._running()) and self._edit(stored)
        return None if write and write.what.endswith("replicas = 0") else write

    def edit_own_group(self):
        groups = (stored := self._running()) and self.cluster.owned_by(stored)
        if not groups:
            return None
        if self.dice.chance(0.2):
            return Write(f"delete the PodGroup of {key_of(stored)}", lambda: self.api.delete(groups[0]))
        if self.dice.chance(0.25):
            return self._patch(groups[0], {"spec": {"queue": self._queue()}})
        return self._edit(groups[0])

    def _command(self, action, stored, **more):
        what = f"{action} {stored['metadata']['name']}"
        return Write(what, lambda: self.api.create(builders.command(action, stored)), **more)

    def suspend_or_resume(self):
        scene = self.scene
        if scene.suspended:
            key = self.dice.choice(sorted(scene.suspended))
            resumed = lambda _: scene.running.update({key: scene.suspended.pop(key)})  # noqa: E731
            return self._command("ResumeJob", scene.suspended[key], then=resumed)
        if (stored := self._running()) is None:
            return None
        key = key_of(stored)
        return self._command(
            "AbortJob", stored, then=lambda _: scene.suspended.update({key: scene.running.pop(key)})
        )

    def stop(self):
        if (stored := self._running()) is None:
            return None

        def forget(_):
            self.scene.running.pop(key_of(stored))
            self.scene.leftovers.append(stored)

        if self.dice.chance(0.5):
            return Write(f"delete Job {key_of(stored)}", lambda: self.api.delete(stored), forget)
        tasks = [task | {"replicas": 0, "minAvailable": 0} for task in stored["spec"]["tasks"]]
        return self._patch(stored, {"spec": {"minAvailable": 0, "tasks": tasks}}, then=forget)

    def new_queue(self):
        queue = objects.queue(self.scene.new_name("q"), **self.dice.some(0.7, parent=self._queue()))
        write = self._create(
            queue, edge=0.5, then=lambda stored: self.scene.queues.append(stored["metadata"]["name"])
        )
        return self._as_limit(write, queue)

    def _as_limit(self, write, queue):
        if write is not None and "spec.capability" in write.what:
            write.undo = lambda: self.api.patch(queue, {"spec": {"capability": None}})
        return write

    def _own_queue(self):
        return objects.queue(self.dice.choice(self.scene.queues))

    def edit_queue(self):
        queue = self._own_queue()
        if self.dice.chance(0.15):
            return self._patch(
                queue, {"metadata": {"annotations": {MAX_JOBS: self.dice.pick("0", "1", None)}}}
            )
        return self._as_limit(self._edit(queue), queue)

    def guarantee(self):
        resource = self.dice.pick("cpu", "cpu", "memory", "pods", "nvidia.com/gpu")
        amount = self.dice.pick(1, self.nodes.get(resource, 0), 2 * self.nodes.get(resource, 1))
        amounts = {resource: amount}
        return self._patch(
            self._own_queue(), {"spec": {"guarantee": {"resource": amounts}, "deserved": amounts}}
        )

    def move_queue(self):
        return self._patch(self._own_queue(), {"spec": {"parent": self._queue()}})

    def close_queue(self):
        stored = self.api.get(self._own_queue()).checked()
        reopen = lambda: self.api.create(builders.command("OpenQueue", stored))  # noqa: E731
        return self._command("CloseQueue", stored, undo=reopen)

    def delete_queue(self):
        queue = self._own_queue()
        name = queue["metadata"]["name"]
        return Write(
            f"delete Queue {name}", lambda: self.api.delete(queue), lambda _: self.scene.queues.remove(name)
        )

    def hyper_node(self):
        if "HyperNode" not in self.fields:
            return None
        name = self.scene.new_name("rack")
        others = [each["metadata"]["name"] for each in self.scene.leftovers if each["kind"] == "HyperNode"]
        selector = self.dice.pick(
            {"regexMatch": {"pattern": self.dice.pick("node", "", "(")}},
            {"exactMatch": {"name": self.dice.choice(["node-0", name, *others])}},
        )
        obj = builders.hyper_node(selector) | {"metadata": {"name": name}}
        obj["spec"]["members"][0]["type"] = self.dice.pick("Node", "HyperNode")
        return self._create(obj, edge=0.5)
