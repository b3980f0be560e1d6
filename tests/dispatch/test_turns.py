"""Whose turn it is, on a cluster in memory."""

import random
from collections import Counter
from itertools import count

import pytest

from admission.cluster import POD_GROUPS
from admission.cluster.stores import Stores
from admission.holding.caches import CHARGED_PODS, TRACKED_JOBS
from admission.holding.turns import turns
from admission.kube.objects import timestamp
from admission.names import HELD, PARKING_QUEUE, SUBMITTED_BY
from admission.settings import Settings
from loadtests import objects
from loadtests.sandbox.dispatch import limits
from tests.builders import (
    BUILT_IN,
    WITH_HIERARCHY,
    by_class,
    group,
    job_of,
    limit_range,
    namespace,
    own_group,
    quota,
    sized,
    stored,
    stored_queue,
    workers,
)
from tests.scale_up.support import priority_class


class Line:
    def __init__(self, *objs):
        self.stores, self.jobs, self._numbers = Stores(Settings(), is_live=True), {}, count()
        self._tracked, self._pods = self.stores[TRACKED_JOBS], self.stores[CHARGED_PODS]
        self.put(*BUILT_IN, WITH_HIERARCHY, stored_queue("q"), priority_class("high", 10), *objs)

    def put(self, *objs):
        for obj in objs:
            self.stores.add(obj)

    def submit(self, name, user="ann", where="default", cpus=1, tasks=None, **spec):
        number = next(self._numbers)
        job = job_of(
            *tasks or [workers(cpus, {"cpu": 1})], name=name, namespace=where, **{"queue": "q", **spec}
        )
        job["metadata"] |= {
            "creationTimestamp": timestamp(number),
            "annotations": {SUBMITTED_BY: user, HELD: "true"},
        }
        self.jobs[name] = job = stored(job, uid=f"{number:036}")
        self.put(job, own_group(job, queue=PARKING_QUEUE))

    def enter(self, name, phase):
        self.jobs[name]["status"]["state"]["phase"] = phase
        self.put(self.jobs[name])

    def turns(self, **known):
        groups, cluster = self.stores[POD_GROUPS].values(), self.stores.cluster
        return turns(
            self._tracked.values(), groups, lambda name: self._pods.by("namespace", name), cluster, **known
        )

    def release(self):
        """Make the dispatcher's writes, and give the names of the Jobs that start."""
        due = self.turns().releases
        for each in due:
            job = self.jobs[each.job.name]
            job["metadata"]["annotations"].pop(HELD, None)
            self.put(job, own_group(job, queue=each.queue))
        return [each.job.name for each in due]

    def hold(self, name):
        return next(hold for hold in self.turns().holds.values() if hold.job.name == name)


def pod(name, cpus, **metadata):
    return objects.pod(name, {"namespace": "default", **metadata}, containers=[sized(requests={"cpu": cpus})])


def test_the_order_is_by_priority_and_age_and_a_user_at_their_limit_blocks_no_other():
    line = Line(stored_queue("q", metadata=limits(3, user=2)))
    for name, user in [("a1", "ann"), ("a2", "ann"), ("a3", "ann"), ("b1", "bob"), ("b2", "bob")]:
        line.submit(name, user)
    line.submit("urgent", "ann", priorityClassName="high")
    assert line.release() == ["urgent", "a1", "b1"]
    assert [(line.hold(name).line.whose, line.hold(name).place) for name in ("a2", "a3", "b2")] == [
        ("ann", 1),
        ("ann", 2),
        ("", 1),
    ]
    line.enter("b1", "Completed")
    assert line.release() == ["b2"]


def test_a_parents_limit_covers_its_children_and_a_namespace_routes():
    children = (stored_queue(name, parent="q") for name in "ab")
    line = Line(stored_queue("q", metadata=limits(1)), *children, namespace("routed", "b"))
    line.submit("first", where="routed", queue="default")
    line.submit("second", queue="a")
    assert [(due.job.name, due.queue) for due in line.turns().releases] == [("first", "b")]


@pytest.mark.parametrize(
    ("phase", "is_free"),
    [
        (phase, phase in ("Completed", "Failed", "Terminated"))
        for phase in (
            "Restarting",
            "Completing",
            "Terminating",
            "Aborting",
            "Aborted",
            "Completed",
            "Failed",
            "Terminated",
        )
    ],
)
def test_a_slot_is_free_once_its_job_has_ended(phase, is_free):
    line = Line(stored_queue("q", metadata=limits(1)))
    for name in ("first", "second"):
        line.submit(name)
    line.release()
    line.enter("first", phase)
    assert [job.name for job in line.turns().to_hold] == ["first"] * (phase == "Aborted")
    assert line.release() == ["second"] * is_free


def test_a_deleted_job_keeps_its_slot_while_a_finalizer_keeps_its_pods():
    line = Line(stored_queue("q", metadata=limits(1)))
    for name in ("first", "second"):
        line.submit(name)
    line.release()
    line.jobs["first"]["metadata"]["deletionTimestamp"] = timestamp(9)
    line.enter("first", "Running")
    assert line.release() == []


def test_other_pod_groups_count_and_a_deployments_count_once():
    def revision(number):
        owner = {
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "metadata": {"name": f"web-{number}", "uid": str(number)},
        }
        return group(f"podgroup-{number}", owner=owner, queue="q")

    ended = group("ended", queue="q") | {"status": {"phase": "Completed"}}
    line = Line(stored_queue("q", metadata=limits(3)), group(queue="q"), revision(1), revision(2), ended)
    for name in "ab":
        line.submit(name)
    assert line.release() == ["a"]


def test_a_write_in_doubt_keeps_its_slot_and_a_refused_one_makes_way():
    line = Line(stored_queue("q", metadata=limits(1)))
    line.submit("first")
    line.submit("second", priorityClassName="high")
    uid = {name: job["metadata"]["uid"] for name, job in line.jobs.items()}
    for known in ({"released": {uid["first"]}}, {"passed_over": {uid["second"]}}):
        assert [due.job.name for due in line.turns(**known).releases] == ["first"]


@pytest.mark.parametrize(
    ("objs", "why"),
    [
        ([stored_queue("q", "Closed")], "not open"),
        ([stored_queue("child", parent="q")], "stop the scheduler"),
    ],
)
def test_nothing_is_released_into_a_queue_that_cannot_run_it(objs, why):
    line = Line(*objs)
    line.submit("first")
    assert why in line.hold("first").line


def test_a_quota_is_promised_to_a_released_job_before_its_pods_exist_and_is_not_charged_twice():
    line = Line(quota({"cpu": 5}))
    for name, cpus in (("a", 3), ("b", 2), ("c", 1)):
        line.submit(name, cpus=cpus)
    assert line.release() == ["a", "b"]
    owner = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "controller": True}
    owned = [owner | {"uid": line.jobs["a"]["metadata"]["uid"]}]
    line.put(*(pod(f"a-{n}", 1, ownerReferences=owned) for n in range(3)), quota({"cpu": 5}, {"cpu": 3}))
    assert line.release() == []
    line.enter("b", "Completed")
    assert line.release() == ["c"]


def test_room_is_kept_for_a_large_job_unless_other_pods_would_never_leave_it_enough():
    line = Line(quota({"cpu": 4}))
    for name, cpus in (("running", 1), ("large", 4), ("small", 1)):
        line.submit(name, cpus=cpus)
    assert line.release() == ["running"]
    assert line.hold("small").shortage.kept_for.name == "large"
    line.put(pod("notebook", 1))
    assert line.release() == ["small"]


def test_a_job_that_the_quota_could_never_hold_waits_and_blocks_no_other():
    line = Line(quota({"cpu": 4}))
    line.submit("huge", cpus=5)
    line.submit("elastic", cpus=5, minAvailable=2)
    assert (line.release(), line.hold("huge").shortage.is_hopeless) == (["elastic"], True)


def test_scopes_and_limit_ranges_count_as_for_the_api_server():
    line = Line(
        quota({"cpu": 2}, scopeSelector=by_class("In", "high")), limit_range(defaultRequest={"cpu": 2})
    )
    for name in ("a", "b"):
        line.submit(name, tasks=[workers(1)], priorityClassName="high")
    line.submit("outside", cpus=9)
    assert line.release() == ["a", "outside"]


@pytest.mark.parametrize("seed", range(20))
def test_no_limit_is_exceeded_and_every_job_gets_its_turn(seed):
    dice = random.Random(seed)
    in_all, user, where, hard = (dice.randint(1, 5) for _ in range(4))
    line = Line(stored_queue("q", metadata=limits(in_all, user, where)), quota({"cpu": hard}, namespace="a"))
    plans = {f"j{n}": (dice.choice("xyz"), dice.choice("ab"), dice.randint(1, hard)) for n in range(30)}
    unsent, running, ended = list(plans), [], 0
    while ended < len(plans):
        if unsent and (not running or dice.random() < 0.6):
            name = unsent.pop()
            line.submit(name, *plans[name], priorityClassName=dice.choice(["", "high"]))
        else:
            line.enter(running.pop(dice.randrange(len(running))), "Completed")
            ended += 1
        running += line.release()
        assert len(running) <= in_all
        assert all(n <= user for n in Counter(plans[name][0] for name in running).values())
        assert all(n <= where for n in Counter(plans[name][1] for name in running).values())
        assert sum(plans[name][2] for name in running if plans[name][1] == "a") <= hard
