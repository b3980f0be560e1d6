"""One team's part of the cluster: its namespaces, its queues, its running Jobs and what else it has made."""

from dataclasses import dataclass, field

from loadtests import objects
from tests.builders import sized

CLASSES = ("low", "high")
QUOTA_CPUS = 6
_MAX_LEFTOVERS = 3
_MAX_QUEUES = 3


def template(cpu=1, **metadata):
    return objects.template(containers=[sized(requests={"cpu": cpu}, limits={"cpu": cpu})]) | {
        "metadata": metadata
    }


def job(name, namespace, queue, replicas=2, **spec):
    tasks = [objects.task(replicas=replicas, template=template())]
    return objects.job(name, {"namespace": namespace}, **{"queue": queue, "tasks": tasks, **spec})


def key_of(obj):
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


@dataclass
class Scene:
    """The Jobs in `running` have to go on running, whatever is admitted."""

    cluster: object
    name: str
    queues: list = field(default_factory=list)
    # Each is a stored Job, by its namespace and name.
    running: dict = field(default_factory=dict)
    suspended: dict = field(default_factory=dict)
    # The other objects that its writes have stored, oldest first.
    leftovers: list = field(default_factory=list)
    _count: int = 0

    @property
    def lab(self):
        """The namespace for new work. A Job that competes with running ones for a quota can end them."""
        return f"{self.name}-lab"

    def set_up(self):
        for name in (self.name, self.lab):
            self.cluster.create_namespace(name)
        metadata = {"name": "cpus", "namespace": self.name}
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata}
        return self.cluster.create(quota | {"spec": {"hard": {"limits.cpu": QUOTA_CPUS}}})

    def new_name(self, stem):
        self._count += 1
        return f"{self.name}-{stem}{self._count}"

    def _queues_in_use(self):
        return {stored["spec"]["queue"] for stored in (*self.running.values(), *self.suspended.values())}

    def replenish(self, dice):
        """Clear old leftovers away, and see that the team has queues and a Job that runs."""
        while len(self.leftovers) > _MAX_LEFTOVERS:
            self.cluster.api.delete(self.leftovers.pop(0))
        if len(self.queues) > _MAX_QUEUES and dice.chance(0.3):
            name = dice.choice(self.queues)
            if name not in self._queues_in_use() and self.cluster.api.delete(objects.queue(name)).ok:
                self.queues.remove(name)
        if self.running or self.suspended:
            return
        self.queues.append(self.cluster.add_queue(self.new_name("q"))["metadata"]["name"])
        extras = dice.pick(
            {},
            {"minAvailable": 1},
            {"networkTopology": {"mode": "hard"}},
            {"plugins": {"svc": [], "env": []}},
            {"policies": [{"event": "PodEvicted", "action": "RestartJob"}]},
        )
        new = job(self.new_name("job"), self.name, self.queues[-1], maxRetry=10_000, **extras)
        self.running[key_of(new)] = self.cluster.create(new)
