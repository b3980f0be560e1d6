"""What the server writes into new and updated work: the stamp, a held Job's mark, and the parking queue."""

import pytest

from admission.cluster import CRON_JOB_STAMPS, JOBS, POD_GROUPS
from admission.names import HELD, PARKING_QUEUE, SUBMITTED_BY
from loadtests import objects
from loadtests.sandbox.dispatch import limits
from tests.builders import (
    BUILT_IN,
    CONTROLLER,
    UID,
    WITH_HIERARCHY,
    cron_job,
    group,
    job_flow,
    job_of,
    namespace,
    own_group,
    quota,
    stored,
    stored_queue,
    workers,
)
from tests.dispatch.tenants import annotations, is_marked
from tests.reviewing import Judge

HOLDING = {"dispatcher": "dispatcher"}
LIMITED = (*BUILT_IN, namespace("default"), stored_queue("q", metadata=limits(1)))
JOB = job_of(workers(1, {"cpu": 1}), queue="q")
KINDS = {
    "/jobs/mutate": JOB,
    "/podgroups/mutate": group(queue="q"),
    "/jobflows/mutate": job_flow(),
    "/cronjobs/mutate": cron_job(),
}


def with_metadata(obj, **fields):
    return obj | {"metadata": obj["metadata"] | fields}


def having(obj, written):
    return with_metadata(obj, annotations=written)


@pytest.mark.parametrize("path", KINDS)
@pytest.mark.parametrize("written", [None, {}, {"a/b": "c"}, {SUBMITTED_BY: "bob", "a/b": "c"}])
def test_new_work_is_stamped_with_its_sender_and_no_update_changes_that(path, written):
    judge, others = Judge(LIMITED), {"a/b": "c"} if written else {}
    created = judge(path, having(KINDS[path], written), user="ann").obj
    assert annotations(created) == others | {SUBMITTED_BY: "ann"}
    updated = judge(path, having(created, written), created, user="bob")
    assert (updated.allowed, annotations(updated.obj)) == (True, others | {SUBMITTED_BY: "ann"})
    # Work from before the stamp doesn't get one by an update.
    assert annotations(judge(path, having(created, written), having(created, {}), user="bob").obj) == others
    for untouched in (
        Judge(LIMITED, stamps_submitter=False)(path, having(created, written)),
        judge(path, having(created, written), user=""),
    ):
        assert annotations(untouched.obj) == (written or {})


@pytest.mark.parametrize("owner", [job_flow(), cron_job()], ids=["JobFlow", "CronJob"])
def test_only_the_controllers_jobs_get_their_owners_stamp(owner):
    owner = with_metadata(owner, namespace="default", uid=UID, annotations={SUBMITTED_BY: "ann"})
    judge = Judge((*LIMITED, owner))

    def made(user, uid=UID):
        reference = {"kind": owner["kind"], "name": owner["metadata"]["name"], "uid": uid}
        judged = judge("/jobs/mutate", with_metadata(JOB, ownerReferences=[reference]), user=user)
        return annotations(judged.obj)[SUBMITTED_BY], [cache.kind.kind for cache in judged.verdict.rests_on]

    assert made(CONTROLLER) == ("ann", [])
    assert made("bob") == ("bob", [])
    assert made(CONTROLLER, "another") == (CONTROLLER, [owner["kind"]])


def test_no_cron_jobs_are_watched_on_a_release_without_them():
    assert CRON_JOB_STAMPS in Judge().evaluator.caches()
    assert CRON_JOB_STAMPS not in Judge(volcano_version=(1, 12)).evaluator.caches()


@pytest.mark.parametrize(
    ("queue", "objs", "settings", "is_held"),
    [
        ("q", [], HOLDING, True),
        ("child", [stored_queue("child", parent="q")], HOLDING, True),
        ("default", [namespace("default", "q")], HOLDING, True),
        ("default", [quota({"cpu": 9})], HOLDING, True),
        ("default", [quota({"secrets": 9})], HOLDING, False),
        ("default", [], HOLDING, False),
        ("q", [], HOLDING | {"cannot_hold": "so"}, False),
        ("q", [quota({"cpu": 9})], {}, False),
    ],
)
def test_a_job_under_a_limit_or_a_quota_is_marked_and_its_pod_group_parked(queue, objs, settings, is_held):
    judge = Judge((*LIMITED, *objs), **settings)
    job = stored(judge("/jobs/mutate", job_of(workers(), queue=queue)).obj)
    made = judge(
        "/podgroups/mutate", having(own_group(job, queue=queue), annotations(job)), user=CONTROLLER
    ).obj
    assert (is_marked(job), made["spec"]["queue"] == PARKING_QUEUE, is_marked(made)) == (
        is_held,
        is_held,
        False,
    )
    assert (job["spec"]["queue"], annotations(made)[SUBMITTED_BY]) == (queue, "admin")
    assert judge("/podgroups/validate", made, user=CONTROLLER).allowed


def test_the_mark_orders_the_jobs_of_one_second():
    judge = Judge(LIMITED, **HOLDING)
    judge.stores.cluster.now = lambda: 0.25
    assert (
        annotations(judge("/jobs/mutate", having(JOB, {HELD: "0"})).obj)[HELD]
        == "1970-01-01T00:00:00.250000Z"
    )


def test_only_the_dispatcher_changes_the_mark():
    judge = Judge(LIMITED, **HOLDING)
    marked = judge("/jobs/mutate", JOB).obj
    free = having(marked, {SUBMITTED_BY: "admin"})
    for user, may in (("admin", False), (CONTROLLER, False), ("dispatcher", True)):
        assert is_marked(judge("/jobs/mutate", free, marked, user=user).obj) is not may
        assert is_marked(judge("/jobs/mutate", marked, free, user=user).obj) is may
    assert not is_marked(judge("/jobs/mutate", having(job_of(workers()), {HELD: "true"})).obj)


def queue_given(judge, job, user=CONTROLLER):
    return judge("/podgroups/mutate", having(own_group(job, queue="q"), annotations(job)), user=user).obj[
        "spec"
    ]["queue"]


MARKED, RELEASED = stored(having(JOB, {HELD: "true"})), stored(JOB)


def test_the_controllers_copy_of_the_job_counts_and_not_our_cache():
    assert queue_given(Judge((*LIMITED, MARKED), **HOLDING), RELEASED) == "q"
    assert queue_given(Judge(LIMITED, **HOLDING), MARKED) == PARKING_QUEUE


def test_a_pod_group_that_a_tenant_makes_in_the_controllers_place_is_parked_too():
    assert queue_given(Judge((*LIMITED, MARKED), **HOLDING), RELEASED, "eve") == PARKING_QUEUE
    assert queue_given(Judge((*LIMITED, RELEASED), **HOLDING), MARKED, "eve") == "q"
    assert Judge(LIMITED, **HOLDING)("/podgroups/mutate", own_group(MARKED), user="eve").verdict.rests_on == (
        JOBS,
    )


def test_a_job_whose_pod_group_slipped_in_is_not_parked_until_it_is_marked_anew():
    judge = Judge((*LIMITED, MARKED, own_group(MARKED, queue="q")), **HOLDING)
    judge.stores[POD_GROUPS].remove(f"default/train-{UID}")
    assert queue_given(judge, MARKED) == "q"
    for job in (RELEASED, MARKED):
        judge.stores.add(job)
    assert queue_given(judge, MARKED) == PARKING_QUEUE


def test_nothing_is_parked_in_a_queue_that_exists():
    assert queue_given(Judge((*LIMITED, stored_queue(PARKING_QUEUE)), **HOLDING), MARKED) == "q"


def test_held_work_counts_in_its_real_queue():
    capped = stored_queue("q", metadata={"annotations": {"vc-admission/max-jobs": "1"}})
    judge = Judge(
        (*BUILT_IN, WITH_HIERARCHY, capped, MARKED, own_group(MARKED, queue=PARKING_QUEUE)), **HOLDING
    )

    def rules(*review):
        return [problem.rule for problem in judge(*review).verdict.refusals]

    assert rules("/queues/validate", None, capped) == ["queue-delete-unfinished"]
    assert rules("/queues/validate", objects.queue("child", parent="q")) == ["queue-parent-has-work"]
    assert rules("/jobs/validate", job_of(workers(), name="next", queue="q")) == ["queue-max-jobs"]


def test_the_submitter_is_not_told_of_another_users_held_jobs():
    def job(name, user, held=True):
        marks = {SUBMITTED_BY: user} | ({HELD: "true"} if held else {})
        return with_metadata(JOB, name=name, annotations=marks)

    anns = [stored(job(f"a{n}", "ann", held=n > 0), uid=f"{UID[:-1]}{n}") for n in range(5)]
    judge = Judge((*BUILT_IN, stored_queue("q", metadata=limits(3, user=1)), *anns), **HOLDING)
    assert (
        "at most 1 job for each user, and 5 run or are ahead"
        in judge("/jobs/validate", job("new", "ann")).warnings[0]
    )
    assert judge("/jobs/validate", job("new", "bob")).warnings == []
