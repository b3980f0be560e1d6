"""A healthy piece of work with its own namespace, queue and nodes, in a cluster that many scenes share."""

import asyncio
import time
from itertools import count
from random import Random

import orjson

from admission.cli import explain as command
from admission.cli.parser import Parser
from admission.explain.output import explanation_fields
from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import CAPACITY_TREE, tiers, workers
from tests.explain.generated.work import FOREIGN, KINDS, OWN, StandIn, Work, crd
from tests.with_volcano.harness import Volcano
from tests.with_volcano.running import LINGERS, RunningCluster

NODE_CPUS = 8
# Explain's grace, and how long a scene has to stand still before it is looked at.
GRACE, STILL = 1, 2.5


def _with_queue_plugin(plugin):
    """The usual configuration, with preemption, reclaiming, topology and node groups switched on."""
    yields = {"enablePreemptable": False, "enableReclaimable": False}
    return tiers(
        ["priority", {"name": "gang", **yields}, "conformance"],
        [
            *(
                "overcommit",
                {"name": "drf", **yields},
                "predicates",
                plugin,
                "nodeorder",
                "network-topology-aware",
            ),
            {"name": "nodegroup", "arguments": {"strict": False}},
        ],
        actions="enqueue, allocate, preempt, reclaim, backfill",
    )


class SharedCluster(RunningCluster):
    CONFIGURATIONS = {  # noqa: RUF012
        "proportion": _with_queue_plugin("proportion"),
        "capacity": _with_queue_plugin("capacity"),
        "hierarchy": _with_queue_plugin(CAPACITY_TREE),
    }

    def __init__(self, name):
        super().__init__(name, is_patient=True)
        self.name = name

    def hooked(self, port, paths=None, *, components=()):
        return Volcano.hooked(self, port, paths, components=["narrow", "kubeflow-training", "mpi-operator"])

    def install_kinds(self):
        for kind in FOREIGN:
            self.create(crd(kind))
        # It keeps the cluster's total of CPUs from being any scene's limit.
        spare = self.add_node("spare", {"pool": "spare"}, cpu="100000")
        self.api.patch(spare, {"spec": {"taints": [{"key": "spare", "effect": "NoSchedule"}]}}).checked()
        self.create(
            {
                "apiVersion": "scheduling.k8s.io/v1",
                "kind": "PriorityClass",
                "metadata": {"name": "urgent"},
                "value": 1000,
            }
        )


class Scene:
    """Its random choices come from the seed alone."""

    def __init__(self, cluster, seed, kind=None):
        self.cluster, self.api, self.random = cluster, cluster.api, Random(seed)
        self.name, self.device = f"s{seed}", f"example.com/s{seed}"
        choose = self.random.choice
        kind, replicas = kind or choose(list(KINDS)), self.random.randint(2, 4)
        gang = (
            1
            if kind == "SparkApplication"
            else choose([replicas, replicas, 1])
            if kind == "Deployment"
            else replicas
        )
        self.work = Work(
            kind,
            self.name,
            self.name,
            replicas,
            gang,
            {"cpu": choose([1, 2])},
            {"nodeSelector": {"pool": self.name}},
        )
        # What the plants may change before anything is created.
        self.node_count, self.node_size, self.node_labels = self.random.randint(2, 3), {"cpu": NODE_CPUS}, {}
        self.queue_spec, self.parent_spec = (
            {},
            {} if cluster.name == "hierarchy" and choose([True, False]) else None,
        )
        self.nodes, self.subject, self.warnings = [], None, []
        self._made, self._stand_in, self._numbers = [], None, count()

    def build(self):
        """Create the namespace, the queues and the nodes."""
        self.cluster.create_namespace(self.name)
        if self.parent_spec is not None:
            self.queue_spec["parent"] = self.add_queue("top", **self.parent_spec)
        self.add_queue("", **self.queue_spec)
        for _ in range(self.node_count):
            self.add_node(self.node_labels, self.node_size)

    def add_queue(self, suffix, **spec):
        name = f"{self.name}-{suffix}".rstrip("-")
        self.cluster.add_queue(name, **{"reclaimable": False, **spec})
        return name

    def add_node(self, labels, size):
        name = f"{self.name}-{next(self._numbers)}"
        labels = {"pool": self.name, "kubernetes.io/hostname": name, **labels}
        node = self.cluster.add_node(name, labels, **{key: str(value) for key, value in size.items()})
        self.nodes.append(node)
        self._made.append(node)
        return node

    def create(self, obj):
        """Create an object, which is removed with the scene."""
        if self.api.collection_path(obj).count("/namespaces/"):
            obj = obj | {"metadata": obj["metadata"] | {"namespace": self.name}}
        answer = self.api.create(obj)
        self._made.append(answer.checked())
        self.warnings += answer.warnings
        return answer.body

    def other_job(self, name, replicas, requests=None, limits=None, *, labels=None, pod=None, **spec):
        """A bystander's Job for the scene's nodes."""
        task = workers(replicas, requests, limits, **{"nodeSelector": {"pool": self.name}, **(pod or {})})
        task["template"]["metadata"] = {"labels": labels or {}}
        return self.create(objects.job(name, tasks=[task], **{"queue": self.name, **spec}))

    def await_running(self, job):
        wanted = job["spec"]["tasks"][0]["replicas"]
        wait_for(
            lambda: sum(map(is_running, self.cluster.kubelets.of_job(job))) == wanted, "a bystander to run"
        )

    def submit(self):
        self.warnings = []
        manifests = self.work.manifests()
        # A PodGroup comes before its pods.
        stored = [
            self.create(obj) for obj in (reversed(manifests) if self.work.kind == "PodGroup" else manifests)
        ]
        self.subject = stored[0 if self.work.kind == "PodGroup" else -1]
        self._stand_in = StandIn(self.api, self.work, self.subject) if self.work.kind in FOREIGN else None

    def all_pods(self):
        pods = list(self.cluster.kubelets.pods.values())
        return {
            pod["metadata"]["name"]: pod | _POD for pod in pods if pod["metadata"]["namespace"] == self.name
        }

    def pods(self):
        """The pods of the work as it was last submitted."""
        own = str(self.work.revision)
        return [pod for pod in self.all_pods().values() if pod["metadata"].get("labels", {}).get(OWN) == own]

    def has_started(self, count=None):
        pods = [pod for pod in self.pods() if "deletionTimestamp" not in pod["metadata"]]
        return all(map(is_running, pods)) and len(pods) >= (count or self.work.replicas)

    def passes(self, seconds, until):
        """Play the work's operator until something holds, and say whether it did in time."""
        deadline = time.monotonic() + seconds
        while not until():
            if time.monotonic() > deadline:
                return False
            if self._stand_in is not None:
                self._stand_in.reconcile(self.all_pods())
            time.sleep(0.3)
        return True

    def settle(self):
        """Wait until no pod or PodGroup has changed its phase, node or report for a while."""
        last = {"seen": None, "at": 0}

        def is_still():
            groups = self.cluster.items("scheduling.volcano.sh/v1beta1", "PodGroup", self.name)
            seen = [(each["metadata"]["uid"], each.get("status", {}).get("phase")) for each in groups]
            for pod in self.all_pods().values():
                reports = [c.get("reason") for c in pod["status"].get("conditions", ())]
                seen.append((pod["metadata"]["uid"], pod["status"].get("phase"), reports, is_running(pod)))
            if seen != last["seen"]:
                last.update(seen=seen, at=time.monotonic())
            return time.monotonic() - last["at"] > STILL

        self.passes(30, is_still)

    def release_lingering(self):
        for pod in self.all_pods().values():
            if LINGERS in pod["metadata"].get("labels", ()):
                self.api.patch(pod, {"metadata": {"labels": {LINGERS: None}}})

    def explain(self, obj):
        """The JSON that the command prints."""
        group = obj["apiVersion"].rpartition("/")[0]
        word = f"{obj['kind']}.{group}".rstrip(".")

        parser = Parser("explain", "")
        command.add_arguments(parser)
        flags = [f"--kubeconfig={self.cluster.kubeconfig}", f"--grace={GRACE}s", f"--namespace={self.name}"]
        # The command's own printing would mix the output of the scenes' threads.
        (found,), _, _ = asyncio.run(
            command.explanations_for(parser.parse_args([word, obj["metadata"]["name"], *flags]))
        )
        return orjson.loads(orjson.dumps(explanation_fields(found)))

    def stop_operator(self):
        self._stand_in = None

    def remove(self):
        self.stop_operator()
        for obj in reversed(self._made):
            self.delete(obj)
        self.release_lingering()

    def delete(self, obj):
        self.api.request("DELETE", self.api.path(obj), {"propagationPolicy": "Background"})


_POD = {"apiVersion": "v1", "kind": "Pod"}


def is_running(pod):
    return pod["status"].get("phase") == "Running" and "deletionTimestamp" not in pod["metadata"]
