"""Node fit and guarantees with Volcano's real controller and scheduler: warned work waits, and its twin runs.

Set VC_ADMISSION_FIT_ROUNDS to try more generated Jobs than the one round of 25.
"""

import os
import random
from collections import Counter

import pytest

from loadtests.objects import queue
from loadtests.sandbox.processes import wait_for
from tests.builders import CAPACITY_TREE, GPU, cpus, job_of, own_group, tiers, workers
from tests.rules.capacity.generated_fit import some_job, some_nodes
from tests.rules.capacity.placement import (
    BESIDE,
    GANG,
    GUARANTEE,
    NAMES,
    POD,
    expression,
    guarantee,
    guaranteed,
    machine,
    requiring,
    term,
)
from tests.rules.capacity.scene import await_warning, said
from tests.rules.capacity.test_consequences import FIRST, GROUPS, OVER_QUEUE, STOCK, Scene
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

ROUNDS, JOBS_A_ROUND = int(os.environ.get("VC_ADMISSION_FIT_ROUNDS", "1")), 25
ONE = {"cpu": 1}


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    with Volcano(
        request.param, "--show-all-names", scheduler_conf=STOCK, controller_flags=["--worker-threads=16"]
    ) as cluster:
        cluster.configuration = STOCK
        yield cluster


class FitScene(Scene):
    """One test's namespace, with Nodes and Queues that last only as long as the test."""

    def __init__(self, volcano):
        super().__init__(volcano)
        self.queues = []

    def add_nodes(self, *nodes):
        for node in nodes:
            node["status"]["capacity"] = node["status"]["allocatable"]
            self.volcano.create(node)
            # This drops the not-ready taint that the API server gives a new Node.
            self.api.patch(node, {"spec": {"taints": node["spec"]["taints"] or None}}).checked()
        last = nodes[-1]["metadata"]["name"]
        elsewhere = {"kubernetes.io/hostname": f"not-{last}"}
        probe = self.placed(job_of(workers(nodeSelector=elsewhere)))
        count = len(self.volcano.items("v1", "Node"))
        await_warning(self.api, probe, POD, f"of {count} node")

    def add_queue(self, name, **spec):
        if "guarantee" in spec and self.volcano.version == OLD:
            # That scheduler crashes at a guarantee until it has the Nodes, which a placed pod shows.
            self.starts(self.quiet(job_of(workers())), 1)
        self.queues.append(self.volcano.add_queue(name, **spec))

    def waits(self, job):
        """The scheduler has had all the Job's pods, and has placed none."""
        self.has_pods(job, sum(task["replicas"] for task in job["spec"]["tasks"]))
        self.hears(job, f"{len(self.volcano.pods(job))} Pending")
        assert not self.volcano.scheduled(job)

    def remove_work(self):
        """Delete until nothing is left: the controller may still make pods for a Job that has gone."""

        def gone():
            left = self.volcano.items("v1", "Pod", self.name) + self.volcano.items(*GROUPS, self.name)
            self.clear()
            return not left

        self.clear()
        wait_for(gone, "the work to go")

    def close(self):
        self.remove_work()
        for stored in reversed(self.queues):
            self.api.patch(stored, {"spec": {"guarantee": None, "deserved": None}}).checked()
        self.api.request("DELETE", "/api/v1/nodes").checked()
        # 1.8's scheduler may crash if it sees the Nodes go before the guarantees. The next test restarts it.
        if self.queues and self.volcano.version == OLD:
            self.volcano.configuration = None


@pytest.fixture
def scene(volcano):
    made = FitScene(volcano)
    made.configure(STOCK)
    yield made
    made.close()


def test_a_pod_that_fits_no_node_waits_and_its_twin_starts(scene):
    scene.add_nodes(
        machine("a", {"accelerator": "a100", "cores": "8"}, cpu=16, **{GPU: 1}),
        machine("b", cpu=16, **{GPU: 1}),
        machine("c", {"pool": "ml"}, ["team=ml:NoSchedule"], cpu=16),
        machine("d", {"pool": "spot"}, ["spot:PreferNoSchedule"], cpu=16),
    )

    def pod(**spec):
        return job_of(workers(1, ONE, **spec))

    def more_cores_than(number):
        return pod(affinity=requiring(term(expression("cores", "Gt", number))))

    stuck = [
        scene.warned(job_of(workers(limits={"example.com/npu": 1})), POD, 'with no "example.com/npu"'),
        scene.warned(job_of(workers(limits={"cpu": 17})), POD, "(at most 16)"),
        scene.warned(pod(nodeSelector={"accelerator": "model-x"}), POD, "4 without the label"),
        scene.warned(more_cores_than("8"), POD, "4 outside the required node affinity"),
        scene.warned(pod(nodeSelector={"pool": "ml"}), POD, "1 with the taint"),
    ]
    twins = [
        job_of(workers(limits={GPU: 1})),
        pod(nodeSelector={"accelerator": "a100"}),
        more_cores_than("7"),
        pod(nodeSelector={"pool": "ml"}, tolerations=[{"key": "team", "value": "ml"}]),
        pod(nodeSelector={"pool": "spot"}),
        pod(nodeSelector={"pool": "none"}, nodeName="a"),
    ]
    for twin in [scene.quiet(twin) for twin in twins]:
        scene.starts(twin, 1)
    for job in stuck:
        scene.waits(job)


def test_a_pod_larger_than_any_node_keeps_other_work_from_starting(scene):
    scene.add_nodes(*(machine(name, cpu=8, **{GPU: 1}) for name in "ab"))
    big = scene.warned(job_of(workers(1, {GPU: 2}, {GPU: 2})), POD, "can keep other work from starting")
    scene.waits(big)
    small = scene.quiet(job_of(workers(1, {GPU: 1}, {GPU: 1})))
    wait_for(lambda: scene.volcano.events(own_group(small)), "the scheduler to see the small Job")
    assert not scene.volcano.pods(small)
    scene.api.delete(big).checked()
    scene.api.delete(own_group(big))
    scene.starts(small, 1)


def test_a_gang_that_can_t_be_packed_waits_and_its_twin_starts(scene):
    scene.add_nodes(machine("large", cpu=32), machine("small", cpu=8))
    scene.waits(scene.warned(job_of(workers(2, limits={"cpu": 17})), GANG, "there is room for 1"))
    scene.remove_work()
    scene.starts(scene.quiet(cpus(2, 16)), 2)


def test_without_the_predicates_plugin_a_selector_holds_nothing_back(scene):
    scene.add_nodes(machine(taints=["team=ml:NoSchedule"], cpu=8))
    scene.configure(tiers(FIRST, ["proportion"]))
    scene.starts(scene.quiet(job_of(workers(1, ONE, nodeSelector={"pool": "none"}))), 1)


def test_other_queues_guarantees_hold_a_gang_back_and_its_twin_starts(scene):
    scene.add_nodes(machine(cpu=16))
    assert not said(scene.api.create(guaranteed(cpu=12), dry_run=True), GUARANTEE)
    scene.add_queue("hoard", **guarantee(cpu=12))
    scene.held(scene.warned(cpus(2, 3), BESIDE, '"default" 4 of today\'s 16'), OVER_QUEUE)
    limits_only = scene.warned(job_of(workers(2, limits={"cpu": 3})), BESIDE, "can't start")
    scene.waits(limits_only)
    scene.remove_work()
    scene.starts(scene.quiet(cpus(2, 2)), 2)


def test_a_guarantee_above_the_cluster_stops_the_other_queues(scene, volcano):
    scene.add_nodes(machine(cpu=16))
    consequence = "crashes" if volcano.version == OLD else "without a guarantee gets none"
    if volcano.version == OLD:
        wait_for(
            lambda: consequence in scene.api.create(guaranteed("all", cpu=500), dry_run=True).message,
            "a refusal",
        )
    else:
        await_warning(scene.api, guaranteed("all", cpu=500), GUARANTEE, consequence)
    scene.add_queue("all", **guarantee(cpu=1))
    with volcano.unhooked():
        scene.api.patch(queue("all"), {"spec": guarantee(cpu=500)}).checked()
    job = scene.warned(cpus(1), BESIDE, '"default" 0 of')
    if volcano.version == OLD:
        wait_for(lambda: "panic" in volcano.scheduler.output(), "the scheduler to crash", 30)
        # At start-up it can run a cycle before it has the Nodes, so any guarantee may crash it again.
        scene.api.patch(queue("all"), {"spec": {"guarantee": None}}).checked()
        volcano.start_scheduler(STOCK)
    else:
        scene.held(job, OVER_QUEUE)
        scene.api.patch(queue("all"), {"spec": guarantee(cpu=15)}).checked()
    scene.starts(job, 1)


def test_in_a_tree_a_sibling_s_guarantee_counts(scene, volcano):
    if volcano.version == OLD:
        pytest.skip("1.8 has no tree")
    scene.add_nodes(machine(cpu=16))
    scene.configure(tiers(FIRST, ["predicates", CAPACITY_TREE]))
    scene.add_queue("org", capability={"cpu": 8}, **guarantee(cpu=6))
    scene.add_queue("a", parent="org", **guarantee(cpu=6))
    scene.add_queue("b", parent="org")
    scene.held(scene.warned(cpus(3, queue="b"), BESIDE, '"b" 2 of today\'s 8'), OVER_QUEUE)
    scene.starts(scene.quiet(cpus(2, queue="b")), 2)
    scene.starts(scene.quiet(cpus(1, 14)), 1)


def test_a_misspelt_capability_limits_nothing(scene):
    scene.add_nodes(machine(cpu=16, memory="64Gi"))
    for name in ("memroy", "memory"):
        told = said(scene.api.create(queue(name, capability={name: "8Gi"}), dry_run=True), NAMES)
        assert bool(told) == (name == "memroy")
        scene.add_queue(name, capability={name: "8Gi"})
    hungry = workers(1, {"memory": "9Gi"})
    scene.starts(scene.quiet(job_of(hungry, queue="memroy")), 1)
    scene.held(scene.warned(job_of(hungry, queue="memory"), "fits-queue", "never start"), OVER_QUEUE)


def gang_is_bound(volcano, job):
    return len(volcano.scheduled(job)) >= job["spec"]["minAvailable"]


def has_been_tried(volcano, job):
    pods = volcano.pods(job)
    tried = [pod for pod in pods if pod["spec"].get("nodeName") or pod["status"].get("conditions")]
    return len(tried) == sum(task["replicas"] for task in job["spec"]["tasks"]) or gang_is_bound(volcano, job)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_generated_gang_that_is_warned_of_is_bound(scene, volcano, seed, record_property):
    # Each Job has Nodes to itself, and no queue plugin runs, so only the fit can hold it back.
    scene.configure(tiers(FIRST, ["predicates", "nodeorder"]))
    rng, drafts, nodes = random.Random(f"{volcano.version} {seed}"), [], []
    for number in range(JOBS_A_ROUND):
        own = {"example.com/case": f"c{seed}-{number}"}
        nodes += (some := some_nodes(rng, f"c{seed}-{number}", own))
        drafts.append(scene.placed(some_job(rng, some, own)))
    scene.add_nodes(*nodes)
    answers = [scene.api.create(draft) for draft in drafts]
    jobs = [answer.checked() for answer in answers]
    # The scheduler goes through every waiting Job in each cycle, so a later Job's start marks a whole cycle.
    for job in jobs:
        wait_for(lambda job=job: has_been_tried(volcano, job), "the scheduler to try a Job", 60)
    scene.add_nodes(machine("last", {"last": "yes"}, cpu=1))
    scene.starts(scene.quiet(job_of(workers(1, ONE, nodeSelector={"last": "yes"}))), 1)
    outcomes = Counter()
    for answer, job in zip(answers, jobs, strict=True):
        told, bound = (
            next((rule for rule in (POD, GANG) if said(answer, rule)), "nothing"),
            gang_is_bound(volcano, job),
        )
        assert told == "nothing" or not bound, (answer.warnings, job["spec"])
        outcomes[f"told {told}, {'bound' if bound else 'not bound'}"] += 1
    record_property("outcomes", dict(outcomes))
    assert outcomes["told nothing, bound"]
    assert outcomes[f"told {POD}, not bound"] + outcomes[f"told {GANG}, not bound"]
