"""An old fault never blocks a change that doesn't worsen it, and a new fault is always found."""

import pytest

from admission.settings import Mode
from loadtests.objects import container, job, pod_group, queue, task, template
from tests.builders import BUILT_IN, HIERARCHY, SCHEDULER, cron_job, hyper_node, job_flow, stored_queue
from tests.reviewing import Judge


def refusals(new, old, *cluster, **settings):
    return Judge((*BUILT_IN, *cluster), **settings)(f"/{new['kind'].lower()}s/validate", new, old).refusals


def firing(*tasks, **spec):
    cron = cron_job()
    cron["spec"]["jobTemplate"] = {"spec": {"tasks": list(tasks) or [task()], **spec}}
    return cron


@pytest.mark.parametrize(
    "gained",
    [
        firing(plugins={"tensorflw": []}),
        firing(volumes=[{}]),
        firing(policies=[{"exitCode": 0}]),
        firing(task(template=template(nodeSelector={"a b": ""}))),
        firing(task(partitionPolicy={})),
    ],
)
def test_a_cron_job_is_judged_on_a_new_key_with_an_empty_value(gained):
    assert refusals(gained, firing())
    assert not refusals(gained, gained)


def test_a_cron_job_keeps_an_old_fault_through_other_edits():
    bad = task("bad", template=template(containers=[container("Main")]))
    suspended = firing(bad)
    suspended["spec"] |= {"suspend": True}
    assert not refusals(suspended, firing(bad))
    assert not refusals(firing(task("first"), bad), firing(bad))
    assert len(refusals(firing(bad, bad | {"name": "twin"}), firing(bad))) == 1


def test_a_new_fault_is_found_behind_any_number_of_old_ones():
    old = [task(f"t{n}", minAvailable=2) for n in range(1500)]
    (found,) = refusals(job(tasks=[*old, task(minAvailable=2)]), job(tasks=[*old, task(minAvailable=1)]))
    assert found.startswith("spec.tasks[1500].minAvailable")


def test_mending_one_task_does_not_excuse_the_same_fault_in_another():
    new, old = (
        job(tasks=[task("a", minAvailable=a), task("b", minAvailable=b)]) for a, b in ((1, 2), (2, 1))
    )
    assert len(refusals(new, old)) == 1


def test_a_fault_whose_figures_move_does_not_block_a_scale_down():
    def long_named(replicas):
        return job("j" * 54, plugins={"svc": []}, tasks=[task(replicas=replicas)])

    assert not refusals(long_named(12), long_named(20))
    assert refusals(long_named(11), long_named(10))
    enforced = {"rule_overrides": {"job-cannot-finish": Mode.ENFORCE}}
    new, old = (job(minSuccess=9, tasks=[task(replicas=n)]) for n in (2, 3))
    assert not refusals(new, old, **enforced)


def test_an_overcommitted_queue_may_shrink_but_not_grow():
    def child(cpus, **spec):
        return queue("team", parent="org", deserved={"cpu": cpus}, **spec)

    cluster = (
        stored_queue("org", deserved={"cpu": 4}),
        stored_queue("team", parent="org", deserved={"cpu": 8}),
    )
    assert not refusals(child(6), child(8), *cluster)
    assert not refusals(child("8000m", weight=2), child(8), *cluster)
    assert refusals(child(9), child(8), *cluster)
    assert refusals(child(6, weight=0), child(8), *cluster) == ["spec.weight: 0 is too low; use 1 to 65535"]


def test_other_kinds_keep_old_faults_and_gain_none():
    both = {"networkTopology": {"highestTierAllowed": 1, "highestTierName": "rack"}}
    assert not refusals(pod_group(minMember=2, **both), pod_group(**both))
    assert refusals(pod_group(subGroupPolicy=[both, both]), pod_group(subGroupPolicy=[both]))
    assert not refusals(job_flow(["b"], ["a", "gone"]), job_flow(["a", "gone"]))
    assert refusals(job_flow(["b", "lost"], ["a", "gone"]), job_flow(["a", "gone"]))
    empty = hyper_node()
    assert not refusals(empty | {"spec": empty["spec"] | {"tier": 7}}, empty)


def test_the_scheduler_may_resize_root_but_is_judged_on_its_annotations():
    resized = queue("root", deserved={"cpu": 4})
    assert Judge()("/queues/validate", resized, queue("root"), SCHEDULER).allowed
    misplaced = queue("root", {"annotations": {HIERARCHY: "root/a"}})
    assert not Judge()("/queues/validate", misplaced, queue("root"), SCHEDULER).allowed
