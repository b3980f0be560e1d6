"""The pods that a Job's gang is made of, and the silence of their rules where the cluster is unknown."""

from types import SimpleNamespace

import orjson
import pytest

from admission.cluster import CLAIMS, PRIORITY_CLASSES, RUNTIME_CLASSES, SERVICE_ACCOUNTS
from admission.engine import Request
from admission.engine.evaluator import Evaluator
from admission.judge.catalog import WEBHOOKS
from admission.kube.decoding import decode
from admission.kube.quantity import MILLI
from admission.rules.capacity.sizes import sized_pods, whole_pods
from admission.settings import Mode
from admission.volcano.job import Job
from tests.builders import BUILT_IN, by_class, cpus, cron_job, job_of, limit_range, quota, sized, workers
from tests.reviewing import Judge
from tests.rules.job_pod_examples import (
    JOBS,
    SSH,
    at,
    claiming,
    limited,
    mounting,
    named,
    priority_class,
    selecting,
)

MISSING = [
    (CLAIMS, "volume-claim", cpus(1, volumes=named("a"))),
    (CLAIMS, "volume-claim", job_of(claiming("a"))),
    (PRIORITY_CLASSES, "priority-class", cpus(1, priorityClassName="a")),
    (PRIORITY_CLASSES, "priority-class", job_of(workers(priority=5))),
    (RUNTIME_CLASSES, "runtime-class", job_of(workers(runtimeClassName="a"))),
    (SERVICE_ACCOUNTS, "service-account", job_of(workers(serviceAccountName="a"))),
]


def pods_of(obj, *cluster):
    job = decode(Job, orjson.dumps(obj))
    return job, whole_pods(Request(job, None, "default"), Judge(cluster).stores.cluster)


def test_a_template_that_gains_nothing_is_not_copied():
    job, pods = pods_of(job_of(workers(3), workers(4, name="b"), plugins={"env": []}))
    assert pods[0] is job.spec.tasks[0].template.spec


def test_a_pod_has_what_its_runtime_class_adds():
    kata = selecting("kata", nodeSelector={"vm": "yes"}, tolerations=[{"key": "vm", "operator": "Exists"}])
    job, (pod,) = pods_of(job_of(workers(runtimeClassName="kata", nodeSelector={"zone": "a"})), kata)
    (sized_pod,) = sized_pods(Request(job, None, "default"), Judge([kata]).stores.cluster)
    for each in (pod, sized_pod.pod):
        assert each.node_selector == {"vm": "yes", "zone": "a"}
        assert [toleration.key for toleration in each.tolerations] == ["vm"]
    assert sized_pod.usage.amounts["cpu"] == 100 * MILLI


def test_a_pod_does_not_grow_with_volumes_times_containers():
    volumes = [volume for n in range(300) for volume in at(f"/{n}")]
    _, (pod,) = pods_of(job_of(workers(containers=[sized(f"c{n}") for n in range(300)]), volumes=volumes))
    assert sum(len(container.volume_mounts) for container in pod.containers) < 10_000
    assert not Judge()(JOBS, job_of(mounting("/299"), volumes=volumes)).allowed


def test_a_quota_for_the_default_priority_class_covers_pods_that_name_none():
    scoped = quota({"cpu": 1}, scopeSelector=by_class("In", "usual"))
    for is_default in (True, False):
        judge = Judge((*BUILT_IN, scoped, priority_class("usual", globalDefault=is_default)))
        assert bool(judge(JOBS, cpus(2)).warnings) == is_default


@pytest.mark.parametrize(("cache", "rule", "job"), MISSING)
def test_a_missing_object_is_waited_for_and_reported_only_if_the_cache_is_whole(cache, rule, job):
    judge = Judge()
    verdict = judge(JOBS, job).verdict
    assert ([p.rule for p in verdict.warnings], verdict.rests_on) == ([rule], (cache,))
    judge.stores.cluster.complete = False
    assert not judge(JOBS, job).warnings
    for unavailable in ("", "no permission"):
        judge = Judge(rule_overrides={rule: Mode.ENFORCE})
        states = {cache: SimpleNamespace(synced=False, unavailable=unavailable)}
        judge.evaluator = Evaluator(WEBHOOKS.values(), judge.stores.cluster, states)
        judged = judge(JOBS, job)
        assert not judged.refusals + judged.warnings


@pytest.mark.parametrize(
    ("limits", "offline"),
    [
        (limit_range(maxLimitRequestRatio={"memory": 2}), False),
        (limited("Pod", min={"cpu": 2}), False),
        (limit_range(min={"cpu": 2}), True),
    ],
)
def test_offline_another_limit_range_may_fill_in_what_is_missing(limits, offline):
    judge = Judge((*BUILT_IN, limits))
    assert judge(JOBS, cpus(1)).warnings
    judge.stores.cluster.complete = False
    assert bool(judge(JOBS, cpus(1)).warnings) == offline


def test_an_update_is_told_only_of_a_class_that_it_brings_in():
    old = cpus(1, priorityClassName="gone")
    judge = Judge(rule_overrides={"job-update-fatal": Mode.OFF})
    assert not judge(JOBS, cpus(2, priorityClassName="gone"), old).warnings
    assert "other" in judge(JOBS, cpus(1, priorityClassName="other"), old).warnings[0]


def test_a_cron_jobs_template_is_refused_for_a_conflict():
    template = {"spec": job_of(mounting("/root/.ssh"), plugins=SSH)["spec"]}
    (refusal,) = Judge()("/cronjobs/validate", cron_job(jobTemplate=template)).refusals
    assert refusal.startswith("spec.jobTemplate.spec.tasks[0].template.spec.containers[0].volumeMounts[0]")
