import pytest

from loadtests.objects import queue
from tests.builders import (
    ALLOWED,
    GPU,
    MAX_JOBS,
    UID,
    WITH_HIERARCHY,
    annotated,
    config_map,
    cpus,
    gpus,
    group,
    job_of,
    namespace,
    node,
    own_group,
    quota,
    scheduler,
    stored,
    stored_queue,
    workers,
)
from tests.rules.capacity.verdicts import judged, refusal, silent, warning

FITS, ROOT = "fits-queue", "queue-root-capability"
SMALL = stored_queue("q", capability={"cpu": 4, GPU: 4})
TREE = (
    stored_queue("root", capability={"cpu": 6, "memory": "8Gi", GPU: 8}),
    stored_queue("org", capability={"cpu": 0, GPU: 2}),
    stored_queue("q", parent="org", capability={"memory": "1Gi", GPU: 4}),
)


@pytest.mark.parametrize(
    ("requests", "allows"),
    [
        ({"memory": "2Gi"}, "1Gi,"),
        ({GPU: 3}, '2 (the capability of its ancestor "org"),'),
        ({"cpu": 7}, '6 (the capability of its ancestor "root"),'),
    ],
)
def test_the_message_gives_the_effective_limit_and_its_source(requests, allows):
    job = job_of(workers(1, limits=requests), queue="q")
    assert f'queue "q" allows {allows} so it will never start' in refusal(FITS, job, WITH_HIERARCHY, *TREE)


def test_parents_count_only_where_the_scheduler_has_them():
    job = job_of(workers(1, limits={"cpu": 7, GPU: 3}), queue="q")
    assert len(judged(FITS, job, WITH_HIERARCHY, *TREE)[0]) == 2
    assert silent(FITS, job, *TREE)
    assert silent(FITS, job, scheduler("gang", "capacity"), *TREE)
    assert silent(FITS, job, WITH_HIERARCHY, *TREE, volcano_version=(1, 10))
    assert '"org"' in refusal(FITS, job, WITH_HIERARCHY, *TREE, volcano_version=(1, 12))


def test_zero_is_a_limit_for_devices_only_and_not_in_a_root_of_zeros():
    zeros = {"cpu": 0, GPU: 0}
    assert silent(FITS, cpus(9, queue="q"), stored_queue("q", capability=zeros))
    assert "allows 0" in refusal(FITS, gpus(1, queue="q"), stored_queue("q", capability=zeros))
    assert silent(FITS, gpus(1), WITH_HIERARCHY, stored_queue("root", capability=zeros))


def test_a_loop_of_parents_ends():
    loop = stored_queue("q", parent="p"), stored_queue("p", parent="q", capability={"cpu": 1})
    assert 'ancestor "p"' in refusal(FITS, cpus(2, queue="q"), WITH_HIERARCHY, *loop)


@pytest.mark.parametrize(
    "config",
    [
        scheduler("proportion"),
        scheduler({"name": "gang", "enableJobReady": False}, "proportion"),
        scheduler("gang"),
        scheduler("gang", {"name": "proportion", "enabledAllocatable": False}),
        config_map("tiers: ["),
    ],
)
def test_nothing_is_refused_that_the_scheduler_would_run(config):
    assert silent(FITS, gpus(5, queue="q"), SMALL, config)


def test_another_scheduler_s_pods_are_no_gang():
    assert silent(FITS, gpus(5, queue="q", schedulerName="other"), SMALL)
    assert silent(FITS, job_of(workers(1, limits={GPU: 5}, schedulerName="other"), queue="q"), SMALL)
    assert refusal(FITS, gpus(5, queue="q", schedulerName="other"), SMALL, scheduler_names=("other",))


def test_the_controller_s_pick_only_warns():
    big, small = workers(1, {"cpu": 5}, name="big"), workers(1, {"cpu": 1})
    said = warning(FITS, job_of(big, small, minAvailable=1, queue="q"), SMALL)
    assert said.startswith("Volcano sizes this gang at cpu=5,")
    assert silent(FITS, job_of(small, big, minAvailable=1, queue="q"), SMALL)
    required = big | {"minAvailable": 1}
    assert warning(FITS, job_of(small | {"minAvailable": 0}, required, minAvailable=1, queue="q"), SMALL)


def test_a_group_s_figure_counts_only_where_the_scheduler_reads_it():
    big = group(queue="q", minResources={"cpu": 5})
    assert refusal(FITS, big, SMALL)
    assert silent(FITS, big, SMALL, scheduler("gang", "proportion", actions="allocate"))
    assert silent(FITS, group(queue="q", minResources={"requests.cpu": 5, "pods": 9}), SMALL)


def test_an_update_is_refused_only_for_a_resource_that_grows():
    def job(trainers, loaders):
        return job_of(workers(trainers, limits={GPU: 1}), workers(loaders, {"cpu": 1}, name="b"), queue="q")

    assert silent(FITS, job(5, 1), SMALL, old=job(6, 1))
    assert silent(FITS, job(6, 2), SMALL, old=job(6, 1))
    assert "cpu=5," in refusal(FITS, job(6, 5), SMALL, old=job(6, 1))
    assert "gpu=7," in refusal(FITS, job(7, 1), SMALL, old=job(6, 1))


def test_a_job_s_own_group_is_not_judged_again_but_one_that_claims_an_owner_is():
    capped = stored_queue("q", metadata=annotated(MAX_JOBS, "1"), capability={"cpu": 4})
    job, spec = stored(cpus(5, queue="q")), {"queue": "q", "minResources": {"cpu": 5}}
    forged = own_group(stored(job, uid=UID.replace("1", "2")), **spec)
    cluster = capped, job, node(cpu=1), quota({"cpu": 1})
    for rule in (FITS, "queue-max-jobs", "fits-quota"):
        assert silent(rule, own_group(job, **spec), *cluster)
        assert not silent(rule, group(owner=job, **spec), *cluster)
        assert not silent(rule, forged, *cluster)


def test_access_holds_for_a_job_s_group_in_another_queue_but_not_for_one_that_stays():
    private, job = stored_queue("q", metadata=annotated(ALLOWED, "ml")), stored(cpus(1))
    assert refusal("queue-access", own_group(job, queue="q"), private, job)
    assert silent("queue-access", group(queue="q", minMember=2), private, old=group(queue="q"))
    assert silent("queue-access", cpus(2, queue="q"), private, old=cpus(1, queue="q"))


def test_a_job_is_judged_by_the_queue_that_its_namespace_sends_it_to():
    cluster = stored_queue("q", metadata=annotated(ALLOWED, "ml")), namespace("default", "q")
    assert 'queue "q"' in refusal("queue-access", cpus(1), *cluster)
    assert silent("queue-access", cpus(1), *cluster, volcano_version=(1, 11))


def test_the_cap_counts_what_is_unfinished_and_not_a_namesake():
    capped = stored_queue("q", metadata=annotated(MAX_JOBS, "2"))
    ended = [stored(cpus(1, name=p.lower(), queue="q"), p) for p in ("Completed", "Failed", "Terminated")]
    running = stored(cpus(1, name="running", queue="q"), "Running")
    cluster = capped, *ended, running, own_group(running, queue="q")
    assert silent("queue-max-jobs", cpus(1, queue="q"), *cluster)
    assert "has 2 unfinished" in refusal("queue-max-jobs", cpus(1, queue="q"), *cluster, group(queue="q"))
    assert silent("queue-max-jobs", running, *cluster, group(queue="q"))


def test_a_root_must_list_what_nodes_and_children_have_and_be_above_them():
    root = queue("root", capability={"cpu": 4, "memory": "1Gi"})
    assert f'leaves out "{GPU}"' in refusal(ROOT, root, WITH_HIERARCHY, node(**{GPU: 1}))
    assert "less than the 5 of" in refusal(
        ROOT, root, WITH_HIERARCHY, stored_queue("q", capability={"cpu": 5})
    )
    assert silent(ROOT, root, node(**{GPU: 1}))
    assert silent(ROOT, root, WITH_HIERARCHY, node(**{GPU: 1}), volcano_version=(1, 13))
