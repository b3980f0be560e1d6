"""The flags, the scheduler's ConfigMap, and the caches that they call for."""

from fractions import Fraction
from types import SimpleNamespace

import msgspec
import pytest

from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.cluster import JOBS, LIMIT_RANGES, NODES, QUOTAS, SCHEDULER_CONFIGS
from admission.cluster.stores import Stores, resource_of
from admission.engine.evaluator import Evaluator
from admission.errors import UsageError
from admission.judge.catalog import WEBHOOKS
from admission.kube.quantity import UNIT
from admission.settings import RootCapacity, Settings
from admission.volcano.scheduler.config import DEFAULT_SCHEDULER, SchedulerConfig
from tests.builders import (
    BUILT_IN,
    CAPACITY_TREE,
    GPU,
    MAX_JOBS,
    WITH_HIERARCHY,
    annotated,
    config_map,
    cpus,
    node,
    quota,
    scheduler,
    stored_queue,
    tiers,
)
from tests.reviewing import Judge

SIZING = ("fits-queue", "fits-quota", "fits-cluster", "quota-headroom", "gang-needs-scale-up")
FIT = (
    "pod-fits-node",
    "gang-fits-nodes",
    "fits-beside-guarantees",
    "queue-guarantee-fits",
    "queue-resource-names",
)
SAFETY = (
    *("queue-delete-unfinished", "queue-parent-has-work", "queue-guarantee-starves"),
    *("job-update-fatal", "gang-blocks-cluster", "command-ends-job"),
)
TOPOLOGY = ("gang-fits-hypernode", "topology-ignored")
OFF = [
    f"--rule={rule}=off"
    for rule in (*SIZING, *FIT, *SAFETY, "queue-max-jobs", "queue-root-capability", *TOPOLOGY)
]
IN_YAML = """
actions: "enqueue, allocate"
tiers:
- plugins:
  - name: gang
    enableJobReady:
- plugins:
- plugins:
  - name: overcommit
    arguments:
  - name: predicates
  - name: proportion
    fromANewerVolcano: true
"""


def settings(*flags):
    parser = Parser("test", None)
    add_rule_flags(parser)
    return settings_from(parser.parse(flags))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("infinite", RootCapacity()),
        ("actual", RootCapacity(share=Fraction(1))),
        ("112.5%", RootCapacity(share=Fraction(9, 8))),
        (f"memory=32Ti, {GPU}=0", RootCapacity(figures={"memory": 32 * 2**40 * UNIT, GPU: 0})),
    ],
)
def test_root_capacity(text, meaning):
    assert settings(f"--root-capacity={text}").root_capacity == meaning


@pytest.mark.parametrize("text", ["", "0%", "-5%", "120", "cpus=4", "cpu=-1", "memory=1GB"])
def test_a_root_capacity_that_means_nothing_is_a_usage_error(text):
    with pytest.raises(UsageError, match="--root-capacity"):
        settings(f"--root-capacity={text}")


def test_only_the_named_config_map_is_watched_and_read():
    assert settings("--webhook-namespace=batch").scheduler_config == "batch/volcano-scheduler-configmap"
    stores = Stores(named := settings("--scheduler-config=batch/mine"))
    watched = resource_of(SCHEDULER_CONFIGS, named)
    assert (watched.namespace, watched.field_selector) == ("batch", "metadata.name=mine")
    stores.add(WITH_HIERARCHY)
    assert stores.cluster.scheduler.config == DEFAULT_SCHEDULER
    stores.add(config_map(tiers([CAPACITY_TREE]), "mine", "batch"))
    assert stores.cluster.scheduler.config.hierarchy
    with pytest.raises(UsageError, match="NAMESPACE/NAME"):
        settings("--scheduler-config=mine")


@pytest.mark.parametrize("key", ["volcano-scheduler.conf", "volcano-scheduler-ci.conf"])
def test_nulls_and_unknown_settings_are_read_as_the_scheduler_reads_them(key):
    read = SCHEDULER_CONFIGS.project({"data": {key: IN_YAML}})
    given = {"actions": ("enqueue", "allocate"), "plugins": read.plugins, "is_assumed": False}
    given |= {
        "job_order": ("gang",),
        "preemptors": (("gang",), (), ()),
        "reclaimers": (("gang",), (), ("proportion",)),
    }
    assert read == msgspec.structs.replace(DEFAULT_SCHEDULER, **given)


@pytest.mark.parametrize(
    "data",
    [
        None,
        {"a.conf": IN_YAML, "b.conf": IN_YAML},
        *({"a.conf": text} for text in ("", "tiers: [", "tiers: 5", "tiers: &a [*a]", "x: 2020-13-45")),
    ],
)
def test_a_configuration_that_can_t_be_read_predicts_nothing(data):
    assert SCHEDULER_CONFIGS.project({"data": data}).on(Settings().volcano) == SchedulerConfig()


@pytest.mark.parametrize(("written", "factor"), [(3, 3), (1.5, 1.5), (0.5, 1.2), ("2", 1.2), (True, 1.2)])
def test_the_overcommit_factor(written, factor):
    config = scheduler({"name": "overcommit", "arguments": {"overcommit-factor": written}})
    assert SCHEDULER_CONFIGS.project(config).overcommit_factor == factor


@pytest.mark.parametrize(
    ("flags", "watched"),
    [
        ([], set()),
        (["--rule=fits-cluster=warn"], set()),
        (["--rule=fits-cluster=warn", "--root-capacity=cpu=4"], {JOBS}),
        (["--rule=fits-cluster=warn", "--root-capacity=actual"], {JOBS, NODES}),
        (["--rule=gang-needs-scale-up=warn"], {JOBS, NODES}),
        (["--rule=fits-queue=warn"], {JOBS}),
        (["--rule=fits-quota=warn"], {JOBS, QUOTAS}),
        (["--rule=quota-headroom=warn"], {JOBS, QUOTAS, NODES}),
        (["--rule=queue-max-jobs=enforce"], {JOBS}),
        (["--rule=queue-root-capability=warn"], set()),
    ],
)
def test_a_large_cache_is_watched_only_for_a_rule_that_reads_it(flags, watched):
    evaluator = Evaluator(WEBHOOKS.values(), Stores(settings(*OFF, *flags)).cluster)
    assert set(evaluator.caches()) & {JOBS, NODES, QUOTAS} == watched


@pytest.mark.parametrize("unavailable", ["", "no permission"])
@pytest.mark.parametrize(
    ("cache", "skipped"),
    [
        (SCHEDULER_CONFIGS, {"fits-queue", "fits-quota", "fits-cluster"}),
        (QUOTAS, {"fits-quota"}),
        (LIMIT_RANGES, {"fits-quota"}),
        (NODES, {"fits-cluster"}),
        (JOBS, {"queue-max-jobs"}),
    ],
)
def test_a_rule_whose_cache_is_not_filled_admits(cache, skipped, unavailable):
    rules = {"fits-queue", "fits-quota", "fits-cluster", "queue-max-jobs"}
    strict = settings("--root-capacity=actual", *(f"--rule={rule}=enforce" for rule in rules))
    full = stored_queue("q", metadata=annotated(MAX_JOBS, "0"), capability={"cpu": 1})
    judge = Judge(
        (*BUILT_IN, full, quota({"cpu": 1}), node(cpu=1)),
        root_capacity=strict.root_capacity,
        rule_overrides=strict.rule_overrides,
    )
    states = {cache: SimpleNamespace(synced=False, unavailable=unavailable)}
    judge.evaluator = Evaluator(WEBHOOKS.values(), judge.stores.cluster, states)
    assert {p.rule for p in judge("/jobs/validate", cpus(2, queue="q")).verdict.refusals} == rules - skipped
