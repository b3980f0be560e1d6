"""A Queue's guards have no way round, and bar new work only."""

import pytest

from admission.cluster import LIMIT_RANGES
from admission.cluster import ledger as ledger_module
from admission.kube.quantity import UNIT
from loadtests.objects import pod
from tests.builders import (
    ALLOWED,
    BUILT_IN,
    CONTROLLER,
    MAX_JOBS,
    UID,
    annotated,
    cpus,
    group,
    job_of,
    limit_range,
    namespace,
    own_group,
    stored,
    stored_queue,
    workers,
)
from tests.reviewing import Judge
from tests.rules.capacity.verdicts import refusal, silent

ACCESS, CAP = "queue-access", "queue-max-jobs"
GROUPS = "/podgroups/validate"
RUNNING = stored(cpus(1, name="running", queue="q"), "Running")


def tree(key, value, guarded="org"):
    parents = {"root": "", "org": "root", "dept": "org", "q": "dept", "sibling": "org", "outside": "root"}
    return [
        stored_queue(name, metadata=annotated(key, value) if name == guarded else None, parent=parent)
        for name, parent in parents.items()
    ]


@pytest.mark.parametrize("work", [cpus, lambda replicas, **spec: group(**spec)], ids=["Job", "PodGroup"])
@pytest.mark.parametrize(("rule", "guard"), [(ACCESS, (ALLOWED, "ml")), (CAP, (MAX_JOBS, "1"))])
def test_a_guard_covers_its_subtree_and_is_named(work, rule, guard):
    cluster = *tree(*guard), stored(cpus(1, name="first", queue="sibling"))
    assert refusal(rule, work(1, queue="q"), *cluster).startswith('queue "org", an ancestor of "q",')
    assert silent(rule, work(1, queue="outside"), *cluster)
    assert silent(rule, work(1, queue="q"), *cluster, volcano_version=(1, 10))
    from_root = refusal(rule, work(1, queue="outside"), *tree(*guard, "root"), cluster[-1])
    assert from_root.startswith('queue "root", an ancestor')
    assert "use a" not in from_root


def test_the_count_follows_a_queue_that_is_moved():
    judge = Judge((*tree(MAX_JOBS, "1"), stored(cpus(1, name="first", queue="outside"))))
    assert judge("/jobs/validate", cpus(1, queue="q")).allowed
    judge.stores.add(stored_queue("outside", parent="org"))
    assert not judge("/jobs/validate", cpus(1, queue="q")).allowed


def test_a_move_is_judged_by_the_cap_and_the_state_of_the_queue_that_it_enters():
    full = *tree(MAX_JOBS, "1"), RUNNING
    away = group(queue="outside")
    assert refusal(CAP, group(queue="q"), *full, away, old=away)
    near = group(queue="sibling")
    assert silent(CAP, group(queue="q"), *full, near, old=near)
    shut = stored_queue("default", "Closed")
    assert "is Closed" in refusal("podgroup-queue-open", group(), shut, old=away)
    assert silent("podgroup-queue-open", group(queue="default", minMember=2), shut, old=group())


def test_a_suspended_job_and_one_whose_group_was_moved_keep_their_places():
    capped = tree(MAX_JOBS, "1")
    assert refusal(CAP, cpus(1, queue="q"), *capped, stored(RUNNING, "Aborted"))
    assert refusal(CAP, cpus(1, queue="q"), *capped, RUNNING, own_group(RUNNING, queue="outside"))


BARRED = [
    tree(ALLOWED, "ml"),
    tree(MAX_JOBS, "0"),
    [stored_queue("q", "Closed")],
    [stored_queue("q", "Closing")],
]


@pytest.mark.parametrize("queues", BARRED)
def test_only_an_unfinished_job_in_the_same_queue_gets_its_group_again(queues):
    def admitted(job):
        return Judge((*queues, job))(GROUPS, own_group(RUNNING, queue="q"), user=CONTROLLER).allowed

    assert admitted(stored(RUNNING, "Restarting"))
    assert admitted(stored(RUNNING, "Aborted"))
    assert not admitted(stored(RUNNING, "Completed"))
    assert not admitted(stored(cpus(1, name="running", queue="outside")))
    # The cache still has an earlier Job of that name.
    earlier = stored(RUNNING, uid=UID.replace("1", "2"))
    assert admitted(earlier)
    assert not Judge((*queues, earlier))(GROUPS, own_group(RUNNING, queue="q")).allowed


@pytest.mark.parametrize("queues", BARRED)
def test_without_the_jobs_the_controllers_account_decides(queues):
    judge = Judge(queues)
    assert judge(GROUPS, own_group(RUNNING, queue="q"), user=CONTROLLER).allowed
    assert not judge(GROUPS, own_group(RUNNING, queue="q")).allowed
    assert not judge(
        GROUPS, own_group(RUNNING, queue="q"), user="system:serviceaccount:ml:a-controllers"
    ).allowed
    # The controller makes this for a pod that claims a Job named "podgroup" as its owner.
    lured = own_group(stored(cpus(1, name="podgroup")), queue="q")
    assert not judge(GROUPS, lured, user=CONTROLLER).allowed
    lured = own_group(stored(cpus(1, name="podgroup"), uid="any-text"), queue="q")
    assert not judge(GROUPS, lured, user=CONTROLLER).allowed


def revision(number, deployment="web"):
    uid = UID.replace("1", str(number))
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": f"{deployment}-{number}"}}
    owner["metadata"]["uid"] = uid
    return group(f"podgroup-{uid}", owner=owner, queue="q")


def test_the_revisions_of_a_deployment_count_once():
    full = Judge((*tree(MAX_JOBS, "1"), revision(1)))
    assert full(GROUPS, revision(2), user=CONTROLLER).allowed
    assert not full(GROUPS, revision(2, "other"), user=CONTROLLER).allowed
    assert not full(GROUPS, revision(2)).allowed
    rolling = Judge((*tree(MAX_JOBS, "2"), revision(1), revision(2)))
    assert rolling("/jobs/validate", cpus(1, queue="q")).allowed
    assert not rolling(GROUPS, revision(3)).allowed


def test_a_routed_job_is_told_of_the_queue_that_it_will_get():
    routed = namespace("default", "q")
    said = refusal("job-queue-open", cpus(1), routed)
    assert 'of namespace "default" sends this Job to "q", and queue "q" does not exist' in said
    assert "is Closed" in refusal("job-queue-open", cpus(1), routed, stored_queue("q", "Closed"))
    assert "has children" in refusal("job-leaf-queue", cpus(1), namespace("default", "org"), *tree("a", ""))
    assert silent("job-queue-open", cpus(1), routed, stored_queue("q"), stored_queue("default", "Closed"))
    assert silent("job-queue-open", cpus(1), routed, namespace_queues=False)
    assert not Judge([routed, stored_queue("q")])("/jobs/validate", cpus(1)).allowed
    assert not Judge([routed], namespace_queues=False, stamps_submitter=False)(
        "/podgroups/mutate", group(queue="default")
    ).verdict.patch


def test_a_limit_range_recounts_waiting_jobs_in_steps(monkeypatch):
    monkeypatch.setattr(ledger_module, "_RECOUNT_STEP", 4)
    stores = Judge((*BUILT_IN, *(stored(job_of(workers(), name=f"j{n}")) for n in range(10)))).stores
    ledger, totals = stores.cluster.ledger, []
    stores[LIMIT_RANGES].put("default/defaults", LIMIT_RANGES.project(limit_range(default={"cpu": 1})))
    for more in (True, True, True, False):
        totals.append(ledger.waiting("default", (), None)["cpu"] // UNIT)
        assert ledger.catch_up() is more
    assert [*totals, ledger.waiting("default", (), None)["cpu"] // UNIT] == [2, 4, 6, 8, 10]


def test_a_pod_group_is_sized_when_it_grows_or_moves():
    small = stored_queue("q", capability={"cpu": 4})

    def sized(cpus, queue="q"):
        return group(queue=queue, minResources={"cpu": cpus})

    assert refusal("fits-queue", sized(5), small, old=sized(4))
    assert refusal("fits-queue", sized(5), small, old=sized(6, "default"))
    assert silent("fits-queue", sized(5), small, old=sized(6))


def test_a_closed_queue_takes_the_pods_of_a_job_that_it_has():
    judge = Judge((stored_queue("q", "Closing"), own_group(RUNNING, queue="q")), volcano_version=(1, 8))
    member = pod(metadata=annotated("scheduling.k8s.io/group-name", f"running-{UID}"))
    assert judge("/pods/validate", member, user=CONTROLLER).allowed
    assert not judge("/pods/validate", member).allowed
