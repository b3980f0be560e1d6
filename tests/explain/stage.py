"""A queue, nodes and gangs for one test on a real API server, as Volcano 1.15.1 would leave them."""

import re
import shlex

from loadtests import objects
from tests.builders import GROUP_NAME, sized
from tests.explain.running import explain
from tests.explain.stored import create, numbers
from tests.rules.capacity.placement import machine

NOW = "--grace=0s"
OF_THE_GANG = "pod group is not ready, 2 Pending, 2 minAvailable; Pending: 2 Unschedulable"


class Stage:
    """A queue and a pool of nodes for one test."""

    def __init__(self, cluster):
        self.cluster, self.name = cluster, f"stage-{next(numbers)}"

    def queue(self, suffix="", **spec):
        return self.cluster.create_queue(self.name + suffix, **spec)

    def node(self, suffix="", cpu=4, **more):
        node = self.cluster.api.create(
            machine(self.name + suffix, {"pool": self.name}, cpu=cpu, **more)
        ).checked()
        return self.cluster.api.patch(node, {"spec": {"taints": None}}).checked()

    def group(self, phase="Inqueue", owner=None, name="", **spec):
        group = objects.pod_group(
            name or f"gang-{next(numbers)}", owned_by(owner), **{"queue": self.name, **spec}
        )
        return create(self.cluster, group, {"phase": phase})

    def pod(self, group, requests=None, said=OF_THE_GANG, status=None, metadata=None, **spec):
        """A pod of the gang. With `nodeName` it runs, and else the scheduler has said something of it."""
        metadata = {"annotations": {GROUP_NAME: name_of(group)}, **(metadata or {})}
        container = sized(
            requests=requests or {"cpu": 1}, limits={k: v for k, v in (requests or {}).items() if "/" in k}
        )
        spec = {"containers": [container], "nodeSelector": {"pool": self.name}, **spec}
        report = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
        usual = {"phase": "Running"} if "nodeName" in spec else {"conditions": [report]}
        return create(
            self.cluster, objects.pod(f"pod-{next(numbers)}", metadata, **spec), usual | (status or {})
        )

    def causes(self, obj, *flags):
        return explain(self.cluster, obj, NOW, "-o=json", *flags).report["causes"]

    def cause(self, obj, id, *flags):
        causes = self.causes(obj, *flags)
        assert [cause["id"] for cause in causes][:1] == [id], causes
        return causes[0]

    def run(self, cause, position=0):
        """Give kubectl the commands of one of the ways out."""
        commands = re.findall(r"`kubectl (.*?)`", cause["wayOut"].split(" Or: ")[position])
        assert commands
        for command in commands:
            ran = self.cluster.kubectl(*shlex.split(command))
            assert ran.returncode == 0, ran.stderr


def name_of(obj):
    return obj["metadata"]["name"]


def owned_by(owner):
    if owner is None:
        return {}
    named = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
    return {"ownerReferences": [named | {key: owner["metadata"][key] for key in ("name", "uid")}]}
