"""`check --cluster` on changed limits and `audit` on the set-up, against the demo's busy cluster."""

from itertools import permutations
from random import Random

import orjson
import pytest

from admission.check.write_order import Change, find_order
from admission.judge.objects import Judge
from admission.settings import Settings
from loadtests import busy_cluster, objects
from loadtests.busy_cluster import NAMESPACE
from loadtests.sandbox.cluster import Sandbox
from tests import builders
from tests.builders import BUILT_IN, CAPACITY_TREE, GPU, WITH_HIERARCHY
from tests.views.generated.trees import reshape
from tests.views.running import run

OPEN = {"status": {"state": "Open"}}


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        busy_cluster.furnish(sandbox)
        yield sandbox


def check(cluster, *objs, flags=("-o=json",)):
    file = cluster.write("change.json", orjson.dumps({"apiVersion": "v1", "kind": "List", "items": objs}))
    return run(cluster, "check", "--cluster", *flags, file)


def effects(cluster, *objs):
    return {(each["name"], each["effect"]) for each in check(cluster, *objs).report["effects"]}


def gpus(name, **limits):
    return objects.queue(name, **{limit: {GPU: amount} for limit, amount in limits.items()})


@pytest.mark.api_server
def test_a_smaller_capability_strands_waiting_work_and_keeps_running_work_from_restarting(cluster):
    smaller = gpus("vision", capability=3, deserved=3)
    assert effects(cluster, smaller) == {
        ("sweep-2", "stranded"),
        *((name, "could-not-restart") for name in ("pretrain", "sweep-1")),
    }
    ran = check(cluster, smaller, flags=())
    assert ran.status == 0
    assert (
        f'Could no longer start:\n  - Job ml/sweep-2: it needs {GPU}=4, and queue "vision" would allow 3'
        in ran.out
    )


@pytest.mark.api_server
def test_less_deserved_makes_running_work_reclaimable_unless_its_guarantee_holds(cluster):
    unguaranteed = objects.queue("speech", deserved={GPU: 2}, guarantee={"resource": {GPU: 0}})
    assert effects(cluster, unguaranteed) == {("asr", "reclaimable")}
    assert effects(cluster, gpus("speech", deserved=4)) == set()


@pytest.mark.api_server
def test_a_larger_capability_lets_start_only_what_the_nodes_have_room_for(cluster):
    larger = gpus("lab", capability=19), gpus("vision", capability=15)
    assert effects(cluster, *larger) == set()
    node = cluster.api.create(builders.node("more", **{GPU: 8})).checked()
    cluster.api.patch(node, {"spec": {"taints": None}}).checked()
    try:
        assert effects(cluster, *larger) == {("hotfix", "could-start")}
    finally:
        cluster.api.delete(node)


@pytest.mark.api_server
def test_a_quota_and_the_schedulers_configuration(cluster):
    quota = builders.quota({f"requests.{GPU}": 3}, namespace=NAMESPACE)
    assert ("sweep-2", "stranded") in effects(cluster, quota)
    assert ("hotfix", "stranded") not in effects(cluster, quota)
    assert ("hotfix", "stranded") in effects(
        cluster, builders.scheduler("gang", CAPACITY_TREE, actions="enqueue")
    )


@pytest.mark.api_server
def test_inputs_that_change_no_limit_get_no_report(cluster):
    assert {"effects", "order"}.isdisjoint(
        check(cluster, gpus("vision", capability=12), objects.job()).report
    )


@pytest.mark.api_server
def test_the_order_of_writes_or_why_there_is_none(cluster):
    parent_first = gpus("lab", capability=10, deserved=10), gpus("vision", capability=10, deserved=2)
    assert check(cluster, *parent_first).report["order"] == ["vision", "lab"]
    assert (
        "the inputs' own would be refused:\n  1. vision\n  2. lab"
        in check(cluster, *parent_first, flags=()).out
    )
    # The parent can't shrink until its child has, and that child's deserved amount can't grow until then.
    each_waits = (
        gpus("lab", capability=10, deserved=10),
        gpus("vision", capability=10, deserved=9),
        gpus("speech", deserved=9),
    )
    ran = check(cluster, *each_waits)
    assert (ran.status, ran.report["order"]) == (1, None)
    assert ran.report["whyNoOrder"].startswith("no order exists")


def admitted_in_turn(before, changes):
    judge = Judge(Settings(), complete=True)
    for obj in (*BUILT_IN, WITH_HIERARCHY, *before):
        judge.stores.add(obj)
    for old, new in changes:
        if any(entry.refuses for entry in judge.validate(new, old)):
            return judge, False
        judge.stores.add(new)
    return judge, True


@pytest.mark.slow
def test_the_search_finds_an_order_exactly_if_one_exists():
    outcomes = set()
    for seed in range(60):
        before, after, _ = reshape(Random(seed), "top")
        stored = {q["metadata"]["name"]: q | {"spec": q["spec"] | {"weight": 1}} | OPEN for q in before}
        changes = [
            Change(stored.get(q["metadata"]["name"]), q | {"spec": q["spec"] | {"weight": 1}} | OPEN)
            for q in after
        ]
        changes = [each for each in changes if each.old != each.new]
        if len(changes) > 5:
            continue
        order = find_order(admitted_in_turn(stored.values(), [])[0], changes)
        outcomes.add(found := len(order.writes) == len(changes))
        assert admitted_in_turn(stored.values(), order.writes)[1]
        assert found == (not order.refusals)
        assert found or not any(admitted_in_turn(stored.values(), each)[1] for each in permutations(changes))
    assert outcomes == {True, False}


@pytest.mark.api_server
def test_audit_finds_settings_that_nothing_reads_and_gpus_outside_the_queues(cluster):
    def found():
        return {
            (each["rule"], each["name"])
            for each in run(cluster, "audit", "-o=json").report["findings"]
            if each["kind"] != "Job"
        }

    assert found() == set()
    gpu = builders.sized(limits={GPU: 1})
    for name, spec in (("notebook", {"nodeName": "gpu-0"}), ("unplaced", {})):
        cluster.api.create(
            objects.pod(name, schedulerName="default-scheduler", containers=[gpu], **spec)
        ).checked()
    cluster.configure_scheduler(builders.tiers(["gang", "proportion"], actions="allocate, reclaim"))
    assert found() == {
        ("devices-outside-queues", "notebook"),
        ("eviction-cannot-happen", "volcano-scheduler-configmap"),
        *(("queue-setting-unread", name) for name in ("lab", "speech", "vision")),
    }
