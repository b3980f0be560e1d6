"""Other operators' work gets nodes only while it wants pods, and in the shape of its templates."""

import pytest

from tests.builders import GPU, group, namespace, sized, with_spec
from tests.scale_up.support import QUEUE, SCHEDULABLE, UNSCHEDULABLE, World, member, requests
from tests.workloads import TRAINING_JOBS, batch_job, ray, spark, training_job

DELETING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


def owned(world, work, name=None, **spec):
    """Store the work and its PodGroup, and give both."""
    work = world.put(work | {"metadata": work["metadata"] | {"namespace": "default"}})
    own = work["metadata"]["name"]
    name = name or (f"ray-{own}-pg" if work["kind"].startswith("Ray") else own)
    return work, world.put(group(name, owner=work, **{"queue": QUEUE, "minMember": 3, **spec}))


@pytest.mark.parametrize("kind", TRAINING_JOBS)
def test_the_shape_is_the_templates_and_not_the_pod_groups(kind):
    job = training_job(kind)
    job["spec"][TRAINING_JOBS[kind]]["Worker"]["template"] = {
        "spec": {
            "containers": [sized(requests={"cpu": 4}, limits={GPU: 8})],
            "nodeSelector": {"pool": "gpu"},
            "tolerations": [{"key": "dedicated", "value": "gpu"}],
        }
    }
    world = World()
    _, gang = owned(world, job, minResources={"cpu": 9})
    first, *others = pods = world.settle().placeholders(gang)
    assert requests(pods) == [{"cpu": "1"}, *[{"cpu": "4", GPU: "8"}] * 2]
    assert first["spec"]["nodeSelector"] == {}
    assert [(p["spec"]["nodeSelector"], p["spec"]["tolerations"][0]["key"]) for p in others] == [
        ({"pool": "gpu"}, "dedicated")
    ] * 2


def suspended_run(work):
    return with_spec(work, runPolicy={"suspend": True})


def failed(work):
    return work | {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}


def being_deleted(work):
    return work | {"metadata": work["metadata"] | DELETING}


@pytest.mark.parametrize(
    ("work", "change"),
    [
        (training_job(), suspended_run),
        (training_job(), failed),
        (training_job(), being_deleted),
        (ray(), lambda work: with_spec(work, suspend=True)),
        (ray("RayJob"), lambda work: with_spec(work, suspend=True)),
        (ray("RayJob"), lambda work: work | {"status": {"jobDeploymentStatus": "Complete"}}),
    ],
)
@pytest.mark.parametrize("has_pods", [False, True])
def test_work_that_wants_no_pods_gets_no_placeholder_and_no_event(work, change, has_pods):
    world = World()
    work, gang = owned(world, work)
    world.put(*(member(gang, index, SCHEDULABLE) for index in range(3 * has_pods)))
    assert world.settle().counts(gang) == [3]
    world.put(change(work))
    assert (world.step().allowed(gang), world.records) == (0, {})
    world.put(work)
    assert world.settle().counts(gang) == [3]


def test_the_pod_group_of_a_finished_batch_job_is_passed_by():
    world = World()
    _, gang = owned(world, batch_job(), minResources={"cpu": 12})
    assert (world.settle().allowed(gang), world.records) == (0, {})


def test_failed_pods_do_not_count_for_the_gang():
    world = World()
    _, gang = owned(world, batch_job(), minMember=2)
    world.put(*(member(gang, index, nodeName="a") | {"status": {"phase": "Failed"}} for index in range(2)))
    world.put(member(gang, 2, SCHEDULABLE), member(gang, 3, UNSCHEDULABLE))
    assert world.settle().counts(gang) == [1]


def test_nothing_is_bought_in_a_namespace_that_is_being_deleted():
    world = World()
    gang = world.job()
    assert world.settle().counts(gang) == [3]
    world.put(being_deleted(namespace("default")))
    assert world.step().allowed(gang) == 0


def test_pod_security_is_held_against_the_templates():
    restricted = namespace("default")
    restricted["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    world = World(restricted)
    _, gang = owned(world, training_job())
    assert world.settle().allowed(gang) == 0
    assert world.why(gang).endswith("[pod-security]")


@pytest.mark.parametrize(
    ("work", "spec", "why"),
    [
        (training_job(), {"name": "a-second-group"}, "no owner whose templates"),
        (training_job(), {"minMember": 30}, "fewer pods"),
        (training_job(scheduler="other"), {}, "--scheduler-name"),
        (spark(), {}, "no owner whose templates"),
        (
            ray() | {"status": {"conditions": [{"type": "ReplicaFailure", "status": "True"}]}},
            {},
            "can't be created",
        ),
    ],
)
def test_a_pod_group_that_its_owner_does_not_back_gets_a_reason(work, spec, why):
    world = World()
    _, gang = owned(world, work, minResources={GPU: 240}, **spec)
    assert world.settle().allowed(gang) == 0
    assert why in world.why(gang)


def test_an_owner_that_is_gone_or_cannot_be_read_gives_no_shape():
    world = World()
    work, gang = owned(world, training_job())
    world.remove(work)
    assert "does not exist" in world.settle().why(gang)
    (cache,) = world.view.wanted_owners
    world.view.set_owner_problem(cache, "no permission")
    assert world.settle().why(gang).endswith("can't be read: no permission")
    world.put(*(member(gang, index, SCHEDULABLE) for index in range(3)))
    assert world.settle().counts(gang) == [3]


def test_a_ray_jobs_submitter_gets_room_where_the_pod_group_reserves_it():
    for reserved, last in (("3", "1"), ("3500m", "500m")):
        world = World()
        _, gang = owned(world, ray("RayJob"), minResources={"cpu": reserved})
        assert requests(world.settle().placeholders(gang))[-1]["cpu"] == last


def test_spare_pods_get_placeholders_as_far_as_the_pod_group_reserves_room_for_them():
    world = World()
    gang = world.group(minMember=2, minResources={"cpu": 4})
    world.put(*(member(gang, index, SCHEDULABLE) for index in range(9)))
    assert world.settle().counts(gang) == [4]
