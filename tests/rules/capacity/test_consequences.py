"""What each message predicts, and the remedy that it names, with Volcano's real controller and scheduler."""

import secrets

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import (
    CAPACITY_TREE,
    GPU,
    config_map,
    cpus,
    gpus,
    group,
    job_of,
    node,
    own_group,
    quota,
    sized,
    tiers,
    workers,
)
from tests.rules.capacity.scene import await_warning, put_quota, said
from tests.with_volcano.harness import NEW, Volcano

pytestmark = pytest.mark.peers

FIRST = ["priority", "gang"]
STOCK = tiers(FIRST, ["overcommit", "predicates", "proportion"])
TREE = tiers(FIRST, ["predicates", CAPACITY_TREE])
SCALE_UP, HEADROOM = "gang-needs-scale-up", "quota-headroom"
OVER_QUEUE, OVER_NODES = "queue resource quota insufficient", "resource in cluster is overused"
GROUPS = ("scheduling.volcano.sh/v1beta1", "PodGroup")


def unheard(plugin):
    return {"name": plugin, "enableJobEnqueued": False}


@pytest.fixture(scope="module")
def volcano():
    # With 9 retries the controller gives up on a Job in about 3 s, where its default of 15 takes minutes.
    impatient = ("--max-requeue-num=9", "--worker-threads=16")
    flag = "--enable-root-queue-protection=false"
    with Volcano(NEW, flag, scheduler_conf=STOCK, controller_flags=impatient) as cluster:
        cluster.add_node(cpu="10", **{GPU: "16"})
        cluster.configuration = STOCK
        yield cluster


class Scene:
    """One test's namespace."""

    def __init__(self, volcano):
        self.volcano, self.api, self.name = volcano, volcano.api, f"t-{secrets.token_hex(4)}"
        volcano.create_namespace(self.name)

    def configure(self, text):
        """Give the scheduler and our server one configuration."""
        self.api.apply(config_map(text)).checked()
        if text != self.volcano.configuration:
            self.volcano.configuration = text
            self.volcano.start_scheduler(text)

    def placed(self, obj):
        return obj | {"metadata": {"namespace": self.name, "name": f"w-{secrets.token_hex(4)}"}}

    def warned(self, obj, rule, text):
        await_warning(self.api, obj := self.placed(obj), rule, text)
        answer = self.api.create(obj)
        assert text in said(answer, rule)
        return answer.checked()

    def quiet(self, obj):
        obj = self.placed(obj)
        wait_for(lambda: not self.api.create(obj, dry_run=True).warnings, "no warning", 30)
        return self.volcano.create(obj)

    def quota(self, hard, used=None):
        put_quota(self.api, quota(hard, used, namespace=self.name))
        probe = objects.pod(
            "probe", {"namespace": self.name}, containers=[sized(limits={"cpu": 99, "memory": 1})]
        )
        wait_for(lambda: "exceeded quota" in self.api.create(probe, dry_run=True).message, "the quota")

    def capability(self, queue, capability):
        return self.api.patch(objects.queue(queue), {"spec": {"capability": capability}})

    def hears(self, work, reason):
        group = own_group(work) if work["kind"] == "Job" else work
        wait_for(lambda: reason in self.volcano.events(group), f"the scheduler to say {reason!r}", 30)
        return self.volcano.status(group).get("phase", "Pending")

    def held(self, work, reason):
        assert (self.hears(work, reason), self.volcano.pods(work)) == ("Pending", [])

    def has_pods(self, job, count):
        wait_for(lambda: len(self.volcano.pods(job)) == count, f"{count} pods", 30)

    def starts(self, job, count):
        wait_for(lambda: len(self.volcano.scheduled(job)) == count, f"{count} pods on a node", 30)

    def terminated(self, *jobs):
        ends = ("Terminating", "Terminated")
        wait_for(lambda: all(self.volcano.phase(job) in ends for job in jobs), "the controller to give up")
        assert all("quota" in self.volcano.events(job) for job in jobs)

    def clear(self):
        for version, kind in (("batch.volcano.sh/v1alpha1", "Job"), GROUPS, ("v1", "Pod")):
            of_kind = {"apiVersion": version, "kind": kind, "metadata": {"namespace": self.name}}
            self.api.request("DELETE", self.api.collection_path(of_kind), {"gracePeriodSeconds": 0}).checked()


@pytest.fixture
def scene(volcano):
    made = Scene(volcano)
    yield made
    made.clear()


def test_a_gang_above_its_queue_starts_only_once_the_capability_is_raised(scene, volcano):
    scene.configure(STOCK)
    volcano.add_queue("own", capability={"cpu": 2, GPU: 4})
    big = scene.warned(gpus(5, queue="own"), "fits-queue", "it will never start")
    uneven = job_of(workers(1, {"cpu": 3}, name="big"), workers(1, {"cpu": 1}), minAvailable=1, queue="own")
    oversized = scene.warned(uneven, "fits-queue", "Volcano sizes this gang at cpu=3")
    alone = scene.warned(group(queue="own", minResources={"cpu": 3}), "fits-queue", "it will never start")
    scene.held(oversized, OVER_QUEUE)
    scene.held(alone, OVER_QUEUE)
    (minimum,) = (g["spec"]["minResources"] for g in volcano.owned_by(oversized))
    assert minimum["cpu"] == "3"
    scene.has_pods(big, 5)
    scene.hears(big, "5 Pending, 5 minAvailable")
    assert not volcano.scheduled(big)
    scene.capability("own", {"cpu": 8, GPU: 5}).checked()
    scene.starts(big, 5)
    scene.starts(oversized, 2)


def test_an_elastic_gang_starts_with_what_its_queue_allows(scene, volcano):
    scene.configure(STOCK)
    volcano.add_queue("four", capability={GPU: 4})
    scene.starts(scene.quiet(gpus(8, queue="four", minAvailable=4)), 4)


def test_by_default_a_job_over_its_quota_is_terminated(scene):
    scene.configure(STOCK)
    scene.quota({"cpu": 2}, {"cpu": 1})
    scene.terminated(
        scene.warned(cpus(1, 2), HEADROOM, "the controller terminates the Job"),
        scene.warned(cpus(1, 3), "fits-quota", "allows 2"),
        scene.warned(gpus(1), "fits-quota", "refuses pods unless every container"),
    )


def test_a_gang_above_today_s_nodes_has_no_pods_until_the_named_plugins_are_off(scene):
    scene.configure(STOCK)
    near = scene.warned(cpus(11), SCALE_UP, "enableJobEnqueued: false on proportion")
    far = scene.warned(cpus(13), SCALE_UP, "enableJobEnqueued: false on overcommit and proportion")
    scene.held(near, OVER_QUEUE)
    scene.held(far, OVER_NODES)
    scene.configure(tiers(FIRST, ["overcommit", "predicates", unheard("proportion")]))
    scene.has_pods(near, 11)
    scene.held(far, OVER_NODES)
    scene.configure(tiers(FIRST, [unheard("overcommit"), "predicates", unheard("proportion")]))
    scene.has_pods(far, 13)


def test_a_limits_only_gang_gets_pods_and_so_does_one_that_counts_on_an_unready_node(scene, volcano):
    scene.configure(STOCK)
    scene.has_pods(scene.warned(gpus(20), "gang-fits-nodes", "room for 16"), 20)
    down = volcano.create(node("down", "False", cpu=10))
    scene.has_pods(scene.quiet(cpus(15)), 15)
    volcano.api.delete(down).checked()


def test_the_quota_plugin_holds_back_only_what_it_can_see(scene):
    scene.configure(tiers(FIRST, ["resourcequota", "predicates", "proportion"]))
    scene.quota({"cpu": 3, "limits.memory": "2Gi"}, {"cpu": 2})
    memory = {"memory": "1Mi"}
    written = scene.warned(job_of(workers(1, {"cpu": 2}, memory)), HEADROOM, "should hold it back")
    scene.held(written, "resource quota insufficient")
    scene.terminated(
        scene.warned(job_of(workers(1, limits={"cpu": 2, **memory})), HEADROOM, "terminates the Job"),
        scene.warned(
            job_of(workers(4, {"cpu": 1}, memory), minAvailable=1), HEADROOM, "may terminate the Job"
        ),
    )
    assert scene.volcano.phase(written) == "Pending"
    scene.api.patch(quota({}, namespace=scene.name), {"status": {"used": {"cpu": 0}}}, "status").checked()
    scene.starts(written, 1)


def test_the_quota_plugin_is_not_asked_in_a_later_tier(scene):
    scene.configure(tiers(FIRST, ["predicates", "proportion"], ["resourcequota"]))
    scene.quota({"cpu": 2}, {"cpu": 1})
    scene.terminated(scene.warned(cpus(1, 2), HEADROOM, "terminates the Job"))


def test_a_capability_is_inherited(scene, volcano):
    scene.configure(TREE)
    volcano.add_queue("org", capability={"cpu": 2})
    volcano.add_queue("team", parent="org")
    job = scene.warned(cpus(3, queue="team"), "fits-queue", 'allows 2 (the capability of its ancestor "org")')
    scene.held(job, OVER_QUEUE)
    scene.capability("org", {"cpu": 3}).checked()
    scene.starts(job, 3)


def test_an_unlimited_root_lets_in_all_but_a_device_that_no_node_has(scene):
    scene.configure(TREE)
    device = {"example.com/tpu": 1}
    scene.held(scene.warned(job_of(workers(1, device, device)), SCALE_UP, "false on capacity"), OVER_QUEUE)
    scene.has_pods(scene.warned(cpus(2, 50), "pod-fits-node", "at most 10"), 2)


def test_a_partial_root_and_a_child_above_root(scene, volcano):
    scene.configure(TREE)
    rule, root = "queue-root-capability", {"cpu": 4}
    # Only with the hierarchy is this Job's size no matter, so the server has the configuration by then.
    wait_for(
        lambda: not said(scene.api.create(scene.placed(cpus(11)), dry_run=True), SCALE_UP), "the hierarchy"
    )
    assert 'leaves out "memory"' in said(scene.capability("root", root), rule)
    child = objects.queue("wide", capability={"cpu": 8})
    await_warning(scene.api, child, rule, "8 is more than root's 4")
    volcano.add_queue("wide", **child["spec"])
    above = scene.warned(
        cpus(5, queue="wide"), "fits-queue", 'allows 4 (the capability of its ancestor "root")'
    )
    scene.held(above, OVER_QUEUE)
    hungry = volcano.create(scene.placed(job_of(workers(1, {"memory": "1Mi"}))))
    scene.held(hungry, OVER_QUEUE)
    assert not said(scene.capability("root", {"cpu": 8, "memory": "1Gi", GPU: 16}), rule)
    scene.starts(hungry, 1)
    scene.starts(above, 5)
    scene.capability("root", None).checked()
