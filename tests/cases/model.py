"""A request, the scene that it is made in, and what came of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from tests.reviewing import Judge

NEW, OLD = "1.15.1", "1.8.2"
BOTH = (NEW, OLD)
VERSIONS = {NEW: (1, 15), OLD: (1, 8)}

_FLAGS = {
    "max_queue_depth": "--max-queue-depth=",
    "root_queue_protection": "--enable-root-queue-protection=",
    "queue_allocated_pods_check": "--enable-queue-allocated-pods-check=",
    "queue_allocation_gate": "--feature-gates=SchedulingGatesQueueAdmission=",
}


@dataclass(frozen=True, eq=False)
class Scene:
    # Namespaces, Queues with their status, and PodGroups.
    objects: tuple
    # Fields of `Settings`.
    settings: dict = field(default_factory=dict)
    resource_groups: list | None = None

    @property
    def flags(self):
        """The settings, as both servers take them."""
        names = [f"--scheduler-name={name}" for name in self.settings.get("scheduler_names", ())]
        return names + [f + str(self.settings[k]).lower() for k, f in _FLAGS.items() if k in self.settings]

    @property
    def rule_flags(self):
        """The rules' modes, which only our server takes."""
        return [f"--rule={rule}={mode}" for rule, mode in self.settings.get("rule_overrides", {}).items()]

    @property
    def conf(self):
        """The content for `--admission-conf`, if the scene has one."""
        if self.resource_groups is None:
            return None
        return yaml.safe_dump({"resourceGroups": self.resource_groups}).encode()

    def judge(self, version):
        judge = Judge(self.objects, volcano_version=VERSIONS[version], **self.settings)
        judge.steer(self.conf or b"")
        return judge

    def stored(self, kind):
        return {obj["metadata"]["name"]: obj for obj in self.objects if obj["kind"] == kind}


class Ask(NamedTuple):
    """A create, an update (both objects) or a delete (only `old`)."""

    path: str
    obj: dict | None
    old: dict | None = None
    user: str = "admin"

    @property
    def operation(self):
        return "CREATE" if self.old is None else "DELETE" if self.obj is None else "UPDATE"


class Outcome(NamedTuple):
    allowed: bool
    # The object after the patch, if it is admitted.
    obj: dict | None = None
    # For whoever reads a failure. It is never compared or recorded.
    message: str = ""


class Case(NamedTuple):
    name: str
    ask: Ask
    scene: Scene
    versions: tuple
    # The ID of the listed difference that the case shows, on the versions that have it.
    differs: str = ""
