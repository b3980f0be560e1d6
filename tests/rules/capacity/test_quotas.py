import pytest

from tests.builders import (
    GPU,
    UID,
    by_class,
    config_map,
    cpus,
    group,
    job_of,
    limit_range,
    quota,
    scheduler,
    sized,
    stored,
    tiers,
    workers,
)
from tests.rules.capacity.verdicts import judged, refusal, silent, warning

FITS, HEADROOM = "fits-quota", "quota-headroom"
CPU = {"cpu": 1}
ELSEWHERE = {"topologyKey": "zone", "namespaces": ["other"]}
CROSSING = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [ELSEWHERE]}}
HIGH = {"priorityClassName": "high"}
PLUGIN = scheduler("gang", "resourcequota")


@pytest.mark.parametrize(
    ("scope", "covered", "others"),
    [
        ({"scopes": ["Terminating"]}, {"activeDeadlineSeconds": 5}, [{}]),
        ({"scopes": ["NotTerminating"]}, {}, [{"activeDeadlineSeconds": 5}]),
        ({"scopes": ["BestEffort"]}, {"limits": {GPU: 1}}, [{"limits": CPU}]),
        ({"scopes": ["NotBestEffort"]}, {"limits": CPU}, [{}, {"requests": {"cpu": 0}}]),
        ({"scopes": ["CrossNamespacePodAffinity"]}, {"affinity": CROSSING}, [{}]),
        ({"scopeSelector": by_class("In", "high")}, HIGH, [{}, {"priorityClassName": "low"}]),
        ({"scopeSelector": by_class("NotIn", "low")}, HIGH, [{}, {"priorityClassName": "low"}]),
        ({"scopes": ["NotBestEffort"], "scopeSelector": by_class("Exists")}, HIGH | {"limits": CPU}, [HIGH]),
    ],
)
def test_a_scoped_quota_counts_only_the_pods_that_it_covers(scope, covered, others):
    one_pod = quota({"pods": 1}, **scope)
    assert "needs pods=2" in refusal(FITS, job_of(workers(2, **covered)), one_pod)
    for pod in others:
        assert silent(FITS, job_of(workers(1, **covered), workers(9, name="other", **pod)), one_pod)


def test_pods_inherit_the_job_s_priority_class():
    assert refusal(FITS, cpus(2, **HIGH), quota(CPU, scopeSelector=by_class("In", "high")))


@pytest.mark.parametrize(
    "unknown",
    [
        quota(CPU, scopes=["FromANewerKubernetes"]),
        # A pod that names no class may get the cluster's default one.
        quota(CPU, scopeSelector=by_class("DoesNotExist")),
        quota(CPU, namespace="other"),
        quota({"services": 0, "limits.nvidia.com/gpu": 0}),
        quota(CPU) | {"metadata": {"name": "new", "namespace": "default", "uid": UID}, "status": {}},
    ],
)
def test_a_quota_that_may_not_apply_admits(unknown):
    assert silent(FITS, cpus(5), unknown)
    assert silent(HEADROOM, cpus(5, minAvailable=1), unknown)


@pytest.mark.parametrize(
    ("pod", "ranges", "needs"),
    [
        ({}, [{"defaultRequest": {"cpu": 2}}], 2),
        ({}, [{"default": {"cpu": 3}}], 3),
        ({}, [{"max": {"cpu": 4}}], 4),
        ({"limits": {"cpu": 5}}, [{"defaultRequest": {"cpu": 2}}], 5),
        ({"requests": {"cpu": 2}}, [{"default": {"cpu": 6}}], 2),
        ({}, [{"default": {"cpu": 7}}, {"default": {"cpu": 3}}], 3),
    ],
)
def test_a_limit_range_fills_in_what_is_missing(pod, ranges, needs):
    cluster = [limit_range(f"r{number}", **item) for number, item in enumerate(ranges)]
    assert f"needs cpu={needs}," in refusal(FITS, job_of(workers(**pod)), quota(CPU), *cluster)


def test_a_value_that_a_quota_demands_refuses_only_if_the_gang_needs_that_task():
    tasks = workers(2, CPU), workers(1, CPU, name="bare", initContainers=[sized("init")])
    assert refusal(FITS, job_of(*tasks), quota({"cpu": 9})).endswith("sets cpu")
    assert warning(FITS, job_of(*tasks, minAvailable=2), quota({"cpu": 9})).endswith("sets cpu")
    assert silent(FITS, job_of(*tasks), quota({"cpu": 9}), limit_range(default=CPU))


def test_an_elastic_job_is_refused_on_its_cheapest_pods_and_warned_on_all():
    tasks = workers(2, {"cpu": 4}, name="big"), workers(2, CPU)
    assert silent(FITS, job_of(*tasks, minAvailable=3), quota({"cpu": 6}))
    assert "(3 pods) needs cpu=6," in refusal(FITS, job_of(*tasks, minAvailable=3), quota({"cpu": 5}))
    assert "all 4 replicas need cpu=10," in warning(
        HEADROOM, job_of(*tasks, minAvailable=3), quota({"cpu": 6})
    )


def test_headroom_counts_only_the_jobs_that_have_no_pods_yet():
    others = [
        stored(cpus(2, name="waiting")),
        stored(cpus(8, name="has-pods"), pending=8),
        stored(cpus(8, name="runs"), "Running"),
        stored(cpus(8, name="done"), "Completed"),
        stored(cpus(8, namespace="other")),
    ]
    team = quota({"cpu": 4}, CPU)
    assert silent(HEADROOM, cpus(1), team, *others)
    assert "1 is used and Jobs are waiting for 2;" in warning(HEADROOM, cpus(2), team, *others)


def test_headroom_on_update_asks_only_for_what_is_added():
    old, team = stored(cpus(2, minAvailable=1), "Pending"), quota({"cpu": 4}, {"cpu": 3})
    assert silent(HEADROOM, cpus(3, minAvailable=1), team, old=old)
    assert warning(HEADROOM, cpus(4, minAvailable=1), team, old=old).startswith("needs cpu=2,")
    assert silent(HEADROOM, cpus(5, minAvailable=1), team, old=cpus(6, minAvailable=1))


@pytest.mark.parametrize(
    ("job", "hard", "config", "waits"),
    [
        (cpus(2), {"cpu": 2}, PLUGIN, True),
        (cpus(2), {"pods": 2}, PLUGIN, True),
        (job_of(workers(2, limits=CPU)), {"limits.cpu": 2}, PLUGIN, True),
        (job_of(workers(2, limits=CPU)), {"cpu": 2}, PLUGIN, False),
        (job_of(workers(2, CPU, {GPU: 1})), {"cpu": 2, f"requests.{GPU}": 2}, PLUGIN, False),
        (cpus(2, minAvailable=1), {"cpu": 2}, PLUGIN, False),
        (cpus(2), {"cpu": 2}, scheduler("gang", "proportion"), False),
        (cpus(2), {"cpu": 2}, scheduler("resourcequota", actions="allocate"), False),
        (cpus(2), {"cpu": 2}, config_map(tiers(["overcommit"], ["resourcequota"])), False),
        (cpus(2), {"cpu": 2}, config_map(tiers(["sla"], ["resourcequota"])), False),
    ],
)
def test_waiting_is_promised_only_if_the_plugin_sees_all_that_the_quota_counts(job, hard, config, waits):
    said = warning(HEADROOM, job, quota(hard, dict.fromkeys(hard, 1)), config)
    assert ("should hold it back" if waits else "terminates the Job") in said


def test_an_update_is_refused_only_for_a_resource_that_grows():
    def job(trainers, loaders):
        return job_of(workers(trainers, limits={GPU: 1}), workers(loaders, name="loader"))

    team = quota({f"requests.{GPU}": 2, "limits.memory": "1Gi"})
    assert len(judged(FITS, job(4, 1), team)[0]) == 3
    assert silent(FITS, job(4, 2), team, old=job(4, 1))
    assert silent(FITS, job(3, 1), team, old=job(4, 1))
    assert "gpu=5," in refusal(FITS, job(5, 1), team, old=job(4, 1))
    assert refusal(FITS, job(4, 1), team, old=job(4, 0)).endswith("sets limits.memory")


def test_a_stand_alone_group_is_only_warned_and_only_by_unscoped_quotas():
    spark = group(minResources={"requests.cpu": 2})
    assert "the group needs cpu=2," in warning(FITS, spark, quota(CPU))
    assert silent(FITS, spark, quota(CPU, scopes=["NotTerminating"]))
    assert "may be refused" in warning(HEADROOM, spark, quota({"cpu": 2}, CPU))
