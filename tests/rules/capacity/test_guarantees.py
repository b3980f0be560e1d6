"""Guarantees against the nodes and against other queues' work, and the names of a Queue's resources."""

import pytest

from loadtests.objects import queue
from tests.builders import GPU, WITH_HIERARCHY, cpus, gpus, group, job_of, scheduler, stored_queue, workers
from tests.rules.capacity.placement import BESIDE, GUARANTEE, NAMES, guaranteed, machine, stored_guarantee
from tests.rules.capacity.verdicts import refusal, silent

NODE = machine(cpu=16, memory="64Gi", **{GPU: 4})
HOARD = stored_guarantee(cpu=12, **{GPU: 3})


def test_a_queue_has_its_own_guarantee_and_what_no_queue_is_guaranteed():
    own = stored_guarantee("own", cpu=2)
    assert silent(BESIDE, cpus(4, queue="own"), NODE, HOARD, own)
    assert '"own" 4 of today\'s 16' in refusal(BESIDE, cpus(5, queue="own"), NODE, HOARD, own)
    assert silent(BESIDE, cpus(16, queue="hoard"), NODE, HOARD)
    assert '"default" 0 of' in refusal(BESIDE, cpus(1), NODE, stored_guarantee(cpu=500))
    assert "nvidia.com/gpu=2" in refusal(BESIDE, gpus(2), NODE, HOARD)


def test_guarantees_are_blamed_only_where_they_are_the_cause():
    assert silent(BESIDE, cpus(5), HOARD)
    assert silent(BESIDE, cpus(17), NODE, HOARD)
    assert silent(BESIDE, cpus(7, queue="q"), NODE, HOARD, stored_queue("q", capability={"cpu": 6}))
    assert silent(BESIDE, cpus(8, minAvailable=4), NODE, HOARD)
    assert silent(BESIDE, job_of(workers(1, {"memory": "64Gi"})), NODE, HOARD)
    assert silent(BESIDE, cpus(5), NODE, HOARD, scheduler("gang", "predicates"))
    assert silent(BESIDE, cpus(5, schedulerName="default-scheduler"), NODE, HOARD)
    assert silent(BESIDE, cpus(5), NODE, HOARD, stored_queue("hoard"))
    assert silent(BESIDE, cpus(5), NODE, stored_guarantee("root", cpu=16))


def test_an_update_is_judged_on_growth_or_on_a_move():
    assert silent(BESIDE, cpus(5), NODE, HOARD, old=cpus(6))
    assert refusal(BESIDE, cpus(6), NODE, HOARD, old=cpus(5))
    five = {"minResources": {"cpu": 5}}
    assert refusal(BESIDE, group(**five), NODE, HOARD, old=group(queue="hoard", **five))


def test_in_a_tree_siblings_share_their_parent_s_capability():
    org = stored_queue("org", capability={"cpu": 8})
    tree = (
        NODE,
        WITH_HIERARCHY,
        HOARD,
        org,
        stored_guarantee("a", "org", cpu=6),
        stored_queue("b", parent="org"),
    )
    assert silent(BESIDE, cpus(5), *tree)
    assert silent(BESIDE, cpus(2, queue="b"), *tree)
    assert '"b" 2 of today\'s 8' in refusal(BESIDE, cpus(3, queue="b"), *tree)
    assert '"default" 4 of' in refusal(BESIDE, cpus(5), *tree, volcano_version=(1, 13))
    assert '"default" 2 of' in refusal(BESIDE, cpus(3), *tree, stored_queue("root", capability={"cpu": 14}))


def test_a_guarantee_is_compared_with_the_nodes_when_it_grows():
    assert silent(GUARANTEE, guaranteed(cpu=500))
    assert silent(GUARANTEE, guaranteed(cpu=500), NODE, scheduler("gang"))
    assert silent(GUARANTEE, guaranteed(**{"volcano.sh/vgpu-memory": 9}), NODE)
    assert silent(GUARANTEE, guaranteed(cpu=16), NODE, HOARD, old=guaranteed(cpu=12))
    assert silent(GUARANTEE, guaranteed(cpu=17), NODE, old=guaranteed(cpu=18))
    assert refusal(GUARANTEE, guaranteed(cpu=18), NODE, old=guaranteed(cpu=17))


def test_the_consequence_of_too_high_a_guarantee_follows_the_scheduler():
    assert "without a guarantee gets none" in refusal(GUARANTEE, guaranteed(cpu=17), NODE)
    assert "crashes" in refusal(GUARANTEE, guaranteed(cpu=17), NODE, volcano_version=(1, 8))
    assert "can't be honoured" in refusal(GUARANTEE, guaranteed(cpu=17), NODE, WITH_HIERARCHY)
    assert silent(GUARANTEE, guaranteed("child", cpu=12), NODE, HOARD, WITH_HIERARCHY)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("memroy", "memory"),
        ("CPU", "cpu"),
        ("cpus", "cpu"),
        ("mem", "memory"),
        ("gpu", GPU),
        ("GPUs", GPU),
        ("requests.cpu", "cpu"),
        ("limits.memory", "memory"),
        ("requests.example.com/tpu", "example.com/tpu"),
    ],
)
def test_a_name_that_is_no_resource(name, meant):
    typo = queue("q", capability={name: 1})
    assert refusal(NAMES, typo, NODE).endswith(f'did you mean "{meant}"?')
    assert silent(NAMES, queue("q", capability={name: 2}), NODE, old=typo)


@pytest.mark.parametrize(
    "name",
    [
        "pods",
        "hugepages-2Mi",
        "amd.com/gpu",
        "nvidia.com/h100",
        "volcano.sh/vgpu-cores",
        "deviceclass/gpu.nvidia.com",
    ],
)
def test_a_resource_need_not_be_on_any_node_today(name):
    assert silent(NAMES, queue("q", capability={name: 1}), NODE, machine("other", **{"nvidia.com/a100": 1}))
