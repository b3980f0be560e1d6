from fractions import Fraction

import pytest

from admission.settings import RootCapacity
from tests.builders import (
    CAPACITY_TREE,
    GPU,
    WITH_HIERARCHY,
    annotated,
    config_map,
    cpus,
    gpus,
    job_of,
    node,
    stored_queue,
    tiers,
    workers,
)
from tests.rules.capacity.verdicts import judged, refusal, silent, warning

FITS, SCALE_UP = "fits-cluster", "gang-needs-scale-up"
ACTUAL = {"root_capacity": RootCapacity(share=Fraction(1))}
TEN = node(cpu=10)
GENEROUS = {"name": "overcommit", "arguments": {"overcommit-factor": 2}}


def test_with_no_node_in_sight_nothing_is_known():
    assert silent(FITS, cpus(99), **ACTUAL)
    assert silent(SCALE_UP, cpus(99))


def test_a_node_that_is_not_ready_counts_for_the_scheduler_but_not_as_actual():
    nodes = TEN, node("down", "False", cpu=10)
    assert refusal(FITS, cpus(11), *nodes, **ACTUAL).endswith("its Ready nodes have 10")
    assert silent(SCALE_UP, cpus(20), *nodes)
    assert "nodes have 20:" in warning(SCALE_UP, cpus(21), *nodes)


def test_a_share_of_a_gpu_is_not_looked_for_on_nodes():
    assert silent(FITS, job_of(workers(limits={"volcano.sh/vgpu-memory-percentage": 50})), TEN, **ACTUAL)
    assert refusal(FITS, gpus(1), TEN, **ACTUAL)


def test_an_update_is_judged_on_growth_and_never_told_that_it_has_no_pods():
    assert silent(FITS, cpus(11), TEN, old=cpus(12), **ACTUAL)
    assert refusal(FITS, cpus(13), TEN, old=cpus(12), **ACTUAL)
    assert silent(SCALE_UP, cpus(13), TEN, old=cpus(1))


@pytest.mark.parametrize(
    ("replicas", "config", "plugins"),
    [
        (10, None, ""),
        (12, None, "proportion"),
        (13, None, "overcommit and proportion"),
        (20, tiers([GENEROUS]), ""),
        (21, tiers([GENEROUS]), "overcommit"),
        (11, tiers(["capacity"]), "capacity"),
        (99, tiers([CAPACITY_TREE]), ""),
        (99, tiers(["proportion"], actions="allocate"), ""),
        (99, tiers([{"name": "proportion", "enableJobEnqueued": False}]), ""),
        (12, tiers(["overcommit"], ["proportion"]), ""),
        (13, tiers(["overcommit"], ["proportion"]), "overcommit and proportion"),
        (13, tiers(["overcommit", "resourcequota"], ["proportion"]), "overcommit"),
    ],
)
def test_the_remedy_names_every_plugin_in_the_way(replicas, config, plugins):
    said = warning(SCALE_UP, cpus(replicas), TEN, *([config_map(config)] if config else []))
    assert said.partition("enableJobEnqueued: false on ")[2] == plugins


def test_the_remedy_covers_every_resource():
    job = job_of(workers(1, {"cpu": 11, "memory": "9Gi"}))
    assert warning(SCALE_UP, job, node(cpu=10, memory="1Gi")).endswith("overcommit and proportion")


def test_root_is_the_nodes_on_older_schedulers_and_for_a_device_that_no_node_has():
    root = stored_queue("root", capability={"cpu": 99, GPU: 8})
    gpu_job = job_of(workers(1, {GPU: 1}, {GPU: 1}))
    assert warning(SCALE_UP, cpus(11), TEN, WITH_HIERARCHY, root, volcano_version=(1, 13)).endswith(
        "capacity"
    )
    assert warning(SCALE_UP, gpu_job, TEN, WITH_HIERARCHY).endswith("capacity")
    assert silent(SCALE_UP, gpu_job, TEN, WITH_HIERARCHY, root)


def test_it_is_silent_where_pods_appear_or_more_nodes_would_not_help():
    assert silent(SCALE_UP, gpus(8), TEN)
    assert silent(SCALE_UP, cpus(11), TEN, **ACTUAL)
    assert silent(SCALE_UP, cpus(13, queue="q"), TEN, stored_queue("q", capability={"cpu": 12}))


@pytest.mark.parametrize(
    ("rule", "replicas", "each"), [(SCALE_UP, 13, 1), ("pod-fits-node", 1, 7), ("gang-fits-nodes", 3, 4)]
)
def test_a_queue_that_opted_in_is_promised_nodes_and_any_other_is_told_how(rule, replicas, each):
    job, nodes = cpus(replicas, each, queue="q"), (node("a", cpu=6), node("b", cpu=6))
    opted_in = stored_queue("q", metadata=annotated("vc-admission/scale-up", "true"))
    assert 'nodes can be asked for, as queue "q"' in warning(rule, job, *nodes, opted_in)
    refusals, warnings = judged(rule, job, *nodes, stored_queue("q"))
    (said,) = refusals + warnings
    assert 'vc-admission/scale-up: "true"' in said
    assert "will be asked" not in said
