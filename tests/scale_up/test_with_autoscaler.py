"""Gangs get their nodes from the real Cluster Autoscaler, with Volcano's real controller and scheduler.

VC_ADMISSION_SCALE_UP_ROUNDS says how often each gang that should run is tried.
"""

import os
import secrets
import signal
from collections import Counter

import pytest

from loadtests import objects
from loadtests.sandbox import autoscaler, scale_up
from loadtests.sandbox.autoscaler import POOL, node_of
from loadtests.sandbox.processes import wait_for
from loadtests.sandbox.scale_up import OPTED_IN, PLACEHOLDER_NAMESPACE, ScaleUp
from tests.builders import GPU, GROUP_NAME, group, job_of, sized, tiers, workers
from tests.scale_up.support import UNSCHEDULABLE, reasons
from tests.with_volcano.harness import NEW, Volcano

pytestmark = pytest.mark.peers

ROUNDS = range(int(os.environ.get("VC_ADMISSION_SCALE_UP_ROUNDS", "1")))
# The plugins that Volcano's Helm chart configures.
CHART = tiers(
    ["priority", {"name": "gang", "enablePreemptable": False}, "conformance"],
    [
        "overcommit",
        {"name": "drf", "enablePreemptable": False},
        "predicates",
        "proportion",
        "nodeorder",
        "binpack",
    ],
)
POOLS = {"cpu": {"cpu": "4"}, "gpu": {"cpu": "4", GPU: "1"}}
ON_CPU, ON_GPU = {"nodeSelector": {POOL: "cpu"}}, {"nodeSelector": {POOL: "gpu"}}
# The autoscaler leaves pods that ask for GPUs alone for their first 30 s.
PATIENCE = 240


class Growing(Volcano):
    def __init__(self):
        # The chart leaves the scheduler's period at its default.
        super().__init__(NEW, scheduler_conf=CHART, scheduler_flags=["--schedule-period=1s"])
        self._apiserver_flags = autoscaler.APISERVER_FLAGS


@pytest.fixture(scope="module")
def cluster():
    if autoscaler.program() is None:
        pytest.skip(
            f"set {autoscaler.VARIABLE} to a folder with a cluster-autoscaler that has the kwok provider"
        )
    with Growing() as volcano:
        scale_up.install(volcano)
        volcano.add_queue("elastic", metadata=OPTED_IN)
        volcano.add_queue("small", metadata=OPTED_IN, capability={"cpu": "8"})
        yield volcano


class Scene:
    """A namespace, some nodes, an autoscaler and a controller that are one test's own."""

    def __init__(self, cluster):
        self.cluster, self.namespace = cluster, f"team-{secrets.token_hex(3)}"
        cluster.create_namespace(self.namespace)
        self.controller = ScaleUp(cluster).__enter__()
        self.autoscaler = None

    def begin(self, nodes):
        for index in range(nodes):
            self.cluster.create(node_of("cpu", f"{self.namespace}-{index}", POOLS["cpu"]))
        self.autoscaler = autoscaler.start(
            self.cluster,
            [node_of(pool, f"{pool}-template", size) for pool, size in POOLS.items()],
            *autoscaler.only_for_volcano(),
        )

    def job(self, *tasks, name="train", queue="elastic"):
        return self.cluster.create(job_of(*tasks, name=name, namespace=self.namespace, queue=queue))

    def nodes(self):
        return Counter(node["metadata"]["labels"][POOL] for node in self.cluster.items("v1", "Node"))

    def placeholders(self):
        return self.cluster.items("v1", "Pod", PLACEHOLDER_NAMESPACE)

    def bound(self):
        return sum(
            bool(pod["spec"].get("nodeName")) for pod in self.cluster.items("v1", "Pod", self.namespace)
        )

    def let_the_autoscaler_look(self, times=3):
        enough = autoscaler.scans(self.autoscaler) + times
        wait_for(lambda: autoscaler.scans(self.autoscaler) >= enough, "the autoscaler's scans", interval=0.3)

    def ends_with(self, pods, **nodes):
        wait_for(lambda: self.bound() == pods, "the gang to be bound", PATIENCE, interval=0.3)
        wait_for(lambda: not self.placeholders(), "the placeholders to go")
        self.let_the_autoscaler_look()
        assert self.nodes() == nodes
        assert not self.placeholders()
        assert not self.controller.metric("api_calls_total", code="403")

    def clear(self):
        for process in filter(None, (self.controller.process, self.autoscaler)):
            process.stop(signal.SIGTERM)
        within = f"namespaces/{self.namespace}"
        for path in (
            f"/apis/batch.volcano.sh/v1alpha1/{within}/jobs",
            f"/apis/scheduling.volcano.sh/v1beta1/{within}/podgroups",
            f"/api/v1/{within}/pods",
            scale_up.PLACEHOLDERS,
            "/api/v1/nodes",
        ):
            self.cluster.api.request("DELETE", f"{path}?gracePeriodSeconds=0").checked()


@pytest.fixture
def scene(cluster):
    scene = Scene(cluster)
    yield scene
    scene.clear()


@pytest.mark.parametrize("attempt", ROUNDS)
@pytest.mark.parametrize(
    ("nodes", "cpu", "placeholders"),
    [(1, "3", 3), (2, "3", 3), (2, "2500m", 2)],
    ids=["no pods yet", "partial fit", "partial fit under the total"],
)
def test_a_job_gets_the_nodes_that_it_lacks(scene, nodes, cpu, placeholders, attempt):
    scene.begin(nodes)
    job = scene.job(workers(3, {"cpu": cpu}, **ON_CPU))
    scene.ends_with(3, cpu=3)
    wait_for(lambda: "has its nodes" in scene.cluster.events(job), "the Event")
    assert f"room for {placeholders} of the gang's pods" in scene.cluster.events(job)


@pytest.mark.parametrize("attempt", ROUNDS)
def test_a_job_gets_nodes_from_two_pools(scene, attempt):
    scene.begin(1)
    launcher = workers(1, {"cpu": "3"}, name="launcher", **ON_CPU)
    scene.job(launcher, workers(2, {"cpu": "3", GPU: 1}, {GPU: 1}, **ON_GPU))
    scene.ends_with(3, cpu=1, gpu=2)


@pytest.mark.parametrize("attempt", ROUNDS)
def test_a_pod_group_with_its_own_pods(scene, attempt):
    scene.begin(2)
    scene.cluster.create(group(namespace=scene.namespace, queue="elastic", minMember=3))
    metadata = {"namespace": scene.namespace, "annotations": {GROUP_NAME: "gang"}}
    for index in range(3):
        containers = [sized(requests={"cpu": "2500m"})]
        scene.cluster.create(objects.pod(f"worker-{index}", metadata, containers=containers, **ON_CPU))
    scene.ends_with(3, cpu=3)
    assert scene.controller.metric("gangs_total", outcome="asked") == 1


def test_pods_that_keep_apart_get_a_node_each(scene):
    scene.begin(2)
    term = {
        "labelSelector": {"matchLabels": {"volcano.sh/job-name": "train"}},
        "topologyKey": "kubernetes.io/hostname",
    }
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    scene.job(workers(3, {"cpu": "1"}, affinity=apart, **ON_CPU))
    scene.ends_with(3, cpu=3)


def test_no_node_for_a_queue_that_did_not_opt_in_or_above_a_capability(scene):
    scene.begin(1)
    three = workers(3, {"cpu": "3"}, **ON_CPU)
    scene.job(three, name="not-opted-in", queue="default")
    too_large = scene.job(three, name="too-large", queue="small")
    wait_for(lambda: 'the capability of queue "small"' in scene.cluster.events(too_large), "the Event")
    scene.let_the_autoscaler_look()
    scene.ends_with(0, cpu=1)
    assert scene.controller.metric("api_calls_total", verb="patch") == 0


def test_killed_half_way_it_ends_in_the_same_state(scene):
    scene.controller.process.stop(signal.SIGTERM)
    scene.controller = ScaleUp(scene.cluster, "--kube-api-qps=2", "--kube-api-burst=1").__enter__()
    scene.begin(1)
    scene.job(workers(3, {"cpu": "3"}, **ON_CPU))
    wait_for(lambda: UNSCHEDULABLE in reasons(scene.placeholders()), "the first to be marked")
    scene.controller.process.stop()
    assert reasons(scene.placeholders()).count(UNSCHEDULABLE) < 3
    scene.controller = ScaleUp(scene.cluster).__enter__()
    scene.ends_with(3, cpu=3)
