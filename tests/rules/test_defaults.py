import pytest

from loadtests.objects import job, pod_group, queue, task, template
from tests.builders import CLAIM, defaulted_job, labelled, namespace, with_spec
from tests.reviewing import Judge

HOST_DNS = "ClusterFirstWithHostNet"


def test_a_job_gets_every_default_and_keeps_unknown_fields():
    partitions = {"totalPartitions": 3, "partitionSize": 2, "minPartitions": 2}
    tasks = [
        task("", 2, template=template(hostNetwork=True), newField=0.20),
        task("b", 6, partitionPolicy=partitions, maxRetry=1),
        task("c", 3, minAvailable=0),
    ]
    spec = Judge(scheduler_names=("mine", "volcano"))(
        "/jobs/mutate", job(tasks=tasks, plugins={"mpi": []})
    ).obj["spec"]
    assert spec == {
        "queue": "default",
        "schedulerName": "mine",
        "maxRetry": 3,
        "minAvailable": 6,
        "plugins": {"mpi": [], "svc": [], "ssh": []},
        "tasks": [
            tasks[0]
            | {"name": "default0", "maxRetry": 3, "minAvailable": 2}
            | {"template": template(hostNetwork=True, dnsPolicy=HOST_DNS)},
            tasks[1] | {"minAvailable": 4},
            tasks[2] | {"maxRetry": 3},
        ],
    }


def test_a_plugin_that_is_there_keeps_its_arguments():
    plugins = {"pytorch": [], "svc": ["--disable-network-policy"]}
    assert Judge()("/jobs/mutate", job(plugins=plugins)).obj["spec"]["plugins"] == plugins


def test_an_update_only_puts_back_what_create_had_defaulted():
    judge = Judge()
    written = job(
        schedulerName="", plugins={"ray": []}, tasks=[task("", template=template(hostNetwork=True))]
    )
    stored = judge("/jobs/mutate", written).obj
    assert judge("/jobs/mutate", written, stored).obj == stored
    chosen = job(tasks=[task("mine", template=template(hostNetwork=True, dnsPolicy="Default"))])
    assert judge("/jobs/mutate", written, chosen).obj == written


@pytest.mark.parametrize(
    ("written", "annotation", "expected"),
    [("default", "team", "team"), ("", "team", "team"), ("mine", "team", "mine"), ("", "", "default")],
)
def test_a_pod_group_for_the_default_queue_follows_its_namespace(written, annotation, expected):
    judged = Judge([namespace("default", annotation)])("/podgroups/mutate", pod_group(queue=written))
    assert judged.obj["spec"]["queue"] == expected
    assert not judged.verdict.rests_on


@pytest.mark.parametrize(("written", "waits"), [("default", True), ("mine", False)])
def test_only_a_default_that_needs_an_unseen_namespace_rests_on_the_cache(written, waits):
    assert bool(Judge()("/podgroups/mutate", pod_group(queue=written)).verdict.rests_on) is waits


@pytest.mark.parametrize("spec", [None, {}, {"weight": 0}])
def test_a_queue_gets_a_weight_and_is_reclaimable(spec):
    assert Judge()("/queues/mutate", queue("q") | {"spec": spec}).obj["spec"] == {
        "weight": 1,
        "reclaimable": True,
    }


@pytest.mark.parametrize(
    ("written", "expected"),
    [(("rootless/a", "2/3"), ("root/rootless/a", "1/2/3")), (("root/a", "1/2"),) * 2, (("a", ""),) * 2],
)
def test_hierarchy_annotations_are_put_under_root(written, expected):
    annotations = dict(zip(("volcano.sh/hierarchy", "volcano.sh/hierarchy-weights"), written, strict=True))
    patched = Judge()("/queues/mutate", queue("q", {"annotations": annotations}, reclaimable=False)).obj
    assert tuple(patched["metadata"]["annotations"].values()) == expected
    assert patched["spec"]["reclaimable"] is False


def test_an_update_never_copies_a_value_between_entries_with_one_name_or_path():
    volumes = [{"mountPath": "/data", "volumeClaim": CLAIM} for _ in range(2)]
    volumes[1]["volumeClaimName"] = "second"
    tasks = [task("twin", 1), task("twin", 4, minAvailable=4, maxRetry=3)]
    old = defaulted_job(volumes=volumes)
    old["spec"]["tasks"] = tasks
    assert not Judge()("/jobs/mutate", labelled(old), old).verdict.patch
    assert not Judge()("/jobs/mutate", with_spec(old, minAvailable=2), old).verdict.patch
