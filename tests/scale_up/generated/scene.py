"""Work that lacks nodes, with its own namespace, queue and node pools, in a cluster that can grow."""

import signal
from dataclasses import dataclass

from admission.names import Reason
from loadtests.sandbox import autoscaler, scale_up
from loadtests.sandbox.autoscaler import POOL, node_of
from loadtests.sandbox.processes import wait_for
from loadtests.sandbox.scale_up import OPTED_IN, ScaleUp
from tests.builders import CAPACITY_TREE, tiers
from tests.explain.generated import scene as explained
from tests.explain.generated.work import Work

# The label of all the nodes of one scene, and the annotation of those that it began with.
SCENE, GIVEN = "scene", "given"
NODE_CPUS = 8
# What a pod asks of the scene's device. A node has one to spare: where several queues each need all of some
# resource, the proportion plugin rounds each share to just below it.
DEVICES = 4
MAX_PLACEHOLDERS, GIVE_UP_AFTER = 40, 150
KINDS = (
    *("Job", "Job", "PyTorchJob", "MPIJob", "RayCluster", "RayJob"),
    *("Deployment", "StatefulSet", "BatchJob", "PodGroup"),
)


def _with_queue_plugin(plugin):
    node_groups = {"name": "nodegroup", "arguments": {"strict": False}}
    return tiers(
        ["priority", "gang", "conformance"],
        ["overcommit", "drf", "predicates", plugin, "nodeorder", "binpack", node_groups],
    )


class GrowingCluster(explained.SharedCluster):
    """It runs two copies of the controller, and the autoscaler once `offer` has been called."""

    CONFIGURATIONS = {  # noqa: RUF012
        "proportion": _with_queue_plugin("proportion"),
        "capacity": _with_queue_plugin("capacity"),
        "hierarchy": _with_queue_plugin(CAPACITY_TREE),
    }

    def __init__(self, name):
        super().__init__(name)
        self._apiserver_flags = autoscaler.APISERVER_FLAGS
        # The scheduler's period is that of Volcano's chart.
        self._first_scheduler = (*self._first_scheduler, "--schedule-period=1s")
        self.copies, self.autoscaler = [], None

    def _start(self):
        super()._start()
        scale_up.install(self)
        scavenger = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": -100}
        self.create(scavenger | {"metadata": {"name": "scavenger"}})
        self.copies = [self._copy(), self._copy()]

    def _copy(self):
        limits = (
            f"--max-placeholders={MAX_PLACEHOLDERS}",
            f"--give-up-after={GIVE_UP_AFTER}s",
            "--retry-after=1h",
        )
        return ScaleUp(self, f"--volcano-version={self.version}", *limits).__enter__()

    def offer(self, scenes):
        pools = [template for scene in scenes for template in scene.pools.values()]
        self.autoscaler = autoscaler.start(self, pools, *autoscaler.only_for_volcano())

    def replace_leader(self, how=signal.SIGKILL):
        leader = wait_for(lambda: next((c for c in self.copies if c.metric("leader")), None), "a leader")
        leader.process.stop(how)
        self.copies = [*(copy for copy in self.copies if copy is not leader), self._copy()]

    def let_the_autoscaler_look(self, times=3):
        enough = autoscaler.scans(self.autoscaler) + times
        wait_for(lambda: autoscaler.scans(self.autoscaler) >= enough, "the autoscaler's scans", interval=0.5)


@dataclass
class PartlyReserved(Work):
    """Work whose operator leaves one resource out of the PodGroup, as Kubeflow's does with a limit."""

    left_out: str = ""

    def group(self, name, owner=None):
        group = super().group(name, owner)
        group["spec"]["minResources"].pop(self.left_out, None)
        return group


class GrowingScene(explained.Scene):
    """Its gang needs more nodes than it begins with. Its random choices come from the seed alone.

    The cluster has CPUs to spare elsewhere, so only a gang that asks for the scene's device stays Pending.
    """

    def __init__(self, cluster, seed):
        super().__init__(cluster, seed)
        choose, replicas = self.random.choice, self.random.randint(3, 6)
        self.each_node = choose([1, 1, 2])
        self.node_size = {"cpu": NODE_CPUS, self.device: DEVICES * self.each_node + 1}
        size = {"cpu": {1: 5, 2: 3}[self.each_node]} | choose([{}, {self.device: DEVICES}])
        placed = {"nodeSelector": {SCENE: self.name}}
        self.work = PartlyReserved(choose(KINDS), self.name, self.name, replicas, replicas, size, placed)
        self.node_count = self.random.randrange(-(-replicas // self.each_node))
        self.pools, self.parent_spec = {}, None
        self.add_pool("main")

    def without_pods(self, *kinds):
        """Make it work that has no pods until its PodGroup is admitted, which today's nodes keep it from."""
        self.work.kind = self.random.choice(kinds or ("Job", "PyTorchJob"))
        self.work.size[self.device] = DEVICES
        self.node_count = min(self.node_count, 1)

    def add_pool(self, name, size=None, labels=None, taint=None):
        size = self.node_size if size is None else size
        pool = f"{self.name}-{name}"
        node = node_of(pool, f"{pool}-template", {resource: str(amount) for resource, amount in size.items()})
        node["metadata"]["labels"] |= {SCENE: self.name, **(labels or {})}
        node["spec"]["taints"] = [taint | {"effect": "NoSchedule"}] if taint else []
        self.pools[name] = node

    def give_node(self, pool="main"):
        template = self.pools[pool]
        labels, name = template["metadata"]["labels"], f"{self.name}-given-{next(self._numbers)}"
        node = node_of(labels[POOL], name, template["status"]["allocatable"])
        node["metadata"]["labels"] = labels | node["metadata"]["labels"]
        node["metadata"]["annotations"][GIVEN] = "true"
        node["spec"]["taints"] = template["spec"]["taints"]
        return self.create(node)

    def build(self):
        self.cluster.create_namespace(self.name)
        self.add_queue("", **self.queue_spec)
        self.nodes = [self.give_node() for _ in range(self.node_count)]

    def annotate_queue(self, annotations=OPTED_IN["annotations"], suffix=""):
        metadata = {"name": f"{self.name}-{suffix}".rstrip("-"), "annotations": annotations}
        queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": metadata}
        self.api.patch(queue, {"metadata": metadata}).checked()

    def bought(self):
        """The names of the nodes that the autoscaler has added."""
        nodes = self.cluster.items("v1", "Node", query=f"labelSelector={SCENE}={self.name}")
        return {node["metadata"]["name"] for node in nodes if GIVEN not in node["metadata"]["annotations"]}

    def placeholders(self):
        pods = (pod["metadata"] for pod in list(self.cluster.kubelets.pods.values()))
        groups = (pod.get("annotations", {}).get("vc-admission.volcano.sh/pod-group", "") for pod in pods)
        return sum(group.startswith(f"{self.name}/") for group in groups)

    def reports(self):
        """What the controller has said, oldest first."""
        events = self.cluster.items("v1", "Event", self.name, "fieldSelector=source=vc-admission")
        events.sort(key=lambda event: event["metadata"]["name"].rpartition(".")[2])
        return [
            f"{event['reason']}: {event['message']}" for event in events if event["reason"] in tuple(Reason)
        ]
