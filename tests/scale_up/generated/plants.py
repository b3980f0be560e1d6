"""What can be the matter with a scene, beside its want of nodes.

A plant changes the scene's plan, yields while the scene is built, and then submits the work. The queue opts
in after that, or at a second `yield`.
"""

import time
from enum import Enum, auto

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import workers
from tests.scale_up.generated.scene import DEVICES, GIVE_UP_AFTER, MAX_PLACEHOLDERS, NODE_CPUS, SCENE
from tests.with_volcano.running import FINISHES

NODE_GROUP = "volcano.sh/nodegroup-name"
RESERVED = {"key": "reserved", "value": "yes"}


class Expected(Enum):
    STARTS = auto()
    # It would not start with any number of nodes, which the trial proves by adding them.
    HOPELESS = auto()
    # Nodes might start it, but may not be asked for, and an Event has to say so.
    RULED_OUT = auto()
    GIVEN_UP = auto()


PLANTS = {}


def plant(expected):
    def register(function):
        PLANTS[function.__name__] = function, expected
        return function

    return register


def _await_group(scene):
    assert scene.passes(
        60, lambda: scene.cluster.items("scheduling.volcano.sh/v1beta1", "PodGroup", scene.name)
    )


@plant(Expected.STARTS)
def nothing(scene):
    yield
    scene.submit()


@plant(Expected.STARTS)
def nothing_and_no_pods_yet(scene):
    scene.without_pods()
    yield
    scene.submit()


@plant(Expected.STARTS)
def host_port(scene):
    scene.work.size["cpu"] = 1
    scene.work.container = {"ports": [{"containerPort": 29500, "hostPort": 29500}]}
    yield
    scene.submit()


@plant(Expected.STARTS)
def device_only_in_the_template(scene):
    """The PodGroup lacks the GPU, and a cheaper pool has all that it states."""
    scene.without_pods("PyTorchJob")
    scene.work.left_out = gpu = f"{scene.device}-gpu"
    scene.work.size[gpu] = 1
    scene.work.pod["tolerations"] = [{"key": gpu, "operator": "Exists"}]
    scene.add_pool("cheap")
    scene.add_pool("main", scene.node_size | {gpu: 3}, taint={"key": gpu})
    yield
    scene.submit()


def _in_node_group(scene):
    required = {"requiredDuringSchedulingIgnoredDuringExecution": [scene.name]}
    scene.queue_spec["affinity"] = {"nodeGroupAffinity": required}
    scene.add_pool("other", labels={NODE_GROUP: "other"})
    scene.add_pool("main", scene.node_size | {"cpu": NODE_CPUS + 0.5}, {NODE_GROUP: scene.name})


@plant(Expected.STARTS)
def node_group(scene):
    scene.without_pods()
    _in_node_group(scene)
    yield
    scene.submit()


@plant(Expected.STARTS)
def node_group_beside_free_nodes(scene):
    _in_node_group(scene)
    yield
    for _ in range(scene.work.replicas):
        scene.give_node("other")
    scene.submit()


@plant(Expected.STARTS)
def nodes_full_of_expendable_pods(scene):
    scene.work.size.pop(scene.device, None)
    scene.node_count = scene.work.replicas
    yield
    pod = {"nodeSelector": {SCENE: scene.name}, "priorityClassName": "scavenger"}
    scene.await_running(scene.other_job("scavenger", scene.node_count, {"cpu": "7"}, pod=pod))
    scene.submit()


def _on_reserved_pool(scene):
    scene.work.pod["tolerations"] = [RESERVED]
    scene.add_pool("main", taint=RESERVED)


@plant(Expected.STARTS)
def toleration_of_real_pods(scene):
    scene.work.size.pop(scene.device, None)
    _on_reserved_pool(scene)
    yield
    scene.submit()


@plant(Expected.STARTS)
def toleration_listed_on_the_queue(scene):
    scene.without_pods()
    _on_reserved_pool(scene)
    yield
    scene.annotate_queue({"vc-admission/scale-up-tolerations": "reserved"})
    scene.submit()


@plant(Expected.RULED_OUT)
def toleration_that_nothing_allows(scene):
    scene.without_pods()
    _on_reserved_pool(scene)
    yield
    scene.submit()


@plant(Expected.RULED_OUT)
def priority_that_the_autoscaler_ignores(scene):
    scene.work.pod["priorityClassName"] = "scavenger"
    yield
    scene.submit()


@plant(Expected.RULED_OUT)
def pod_group_with_nothing_behind_it(scene):
    scene.without_pods("PodGroup")
    yield
    scene.subject = scene.create(scene.work.group("train"))


@plant(Expected.HOPELESS)
def finished(scene):
    scene.work.kind, scene.work.labels, scene.node_count = "BatchJob", {FINISHES: "true"}, scene.work.replicas
    scene.work.size[scene.device] = DEVICES
    yield
    scene.submit()
    assert scene.passes(90, lambda: "completionTime" in scene.cluster.status(scene.subject))
    for obj in (*scene.nodes, *scene.pods()):
        scene.delete(obj)


@plant(Expected.HOPELESS)
def being_deleted(scene):
    scene.without_pods("PyTorchJob")
    yield
    scene.submit()
    _await_group(scene)
    scene.stop_operator()
    scene.api.patch(scene.subject, {"metadata": {"finalizers": ["example.com/keep"]}}).checked()
    scene.delete(scene.subject)


@plant(Expected.HOPELESS)
def suspended(scene):
    scene.without_pods("RayCluster", "RayJob")
    scene.work.spec = {"suspend": True}
    yield
    scene.submit()
    scene.create(scene.work.group("ray-train-pg", scene.subject))


@plant(Expected.HOPELESS)
def pod_security(scene):
    scene.without_pods("Job", "PyTorchJob", "MPIJob", "RayCluster")
    yield
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": scene.name}}
    scene.api.patch(namespace, {"metadata": {"labels": labels}}).checked()
    time.sleep(2)
    scene.submit()


@plant(Expected.HOPELESS)
def quota(scene):
    scene.without_pods()
    yield
    hard = {"pods": str(scene.work.replicas - 1)}
    made = scene.create(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}}
    )
    scene.submit()
    wait_for(lambda: scene.cluster.status(made).get("used"), "the quota to be counted")


@plant(Expected.HOPELESS)
def capability_in_use(scene):
    scene.without_pods()
    scene.queue_spec["capability"] = {"cpu": str(scene.work.size["cpu"] * scene.work.replicas + 1)}
    scene.add_pool("small", {"cpu": 2})
    yield
    scene.give_node("small")
    scene.await_running(scene.other_job("first", 1, {"cpu": "2"}, pod={"nodeSelector": {SCENE: scene.name}}))
    scene.submit()


@plant(Expected.RULED_OUT)
def admitted_gang_that_never_starts(scene):
    """It keeps its room in the queue, so the nodes that would fit our gang would not get it admitted."""
    scene.without_pods()
    scene.work.replicas = scene.work.gang = 4
    scene.node_count = 3 if scene.each_node == 1 else 1
    yield
    devices = {scene.device: str(scene.node_count * scene.node_size[scene.device])}
    stuck = scene.other_job("stuck", 1, devices, devices, pod={"nodeSelector": {SCENE: "nowhere"}})
    wait_for(lambda: scene.cluster.pods(stuck), "the other gang to be admitted")
    scene.submit()


def _with_rival(scene, own_priority, more_replicas):
    """An older Job like ours in a sibling queue. Their parent has room for only one of the two."""
    scene.without_pods("Job")
    work = scene.work
    work.queue, scene.node_count = f"{scene.name}-own", 0
    yield
    parent = scene.add_queue(
        "top", capability={"cpu": str(work.size["cpu"] * (work.replicas + more_replicas))}
    )
    scene.add_queue("rival", parent=parent, priority=5)
    scene.add_queue("own", parent=parent, priority=own_priority)
    size = {name: str(amount) for name, amount in work.size.items()}
    task = workers(work.replicas + more_replicas, size, size, nodeSelector={SCENE: scene.name})
    scene.create(objects.job("rival", tasks=[task], queue=f"{scene.name}-rival"))
    time.sleep(1.5)
    scene.submit()
    scene.passes(3, lambda: False)
    for suffix in ("rival", "own"):
        scene.annotate_queue(suffix=suffix)


@plant(Expected.STARTS)
def equal_rival_in_a_lesser_queue(scene):
    return _with_rival(scene, own_priority=10, more_replicas=0)


@plant(Expected.STARTS)
def larger_rival_in_a_greater_queue(scene):
    return _with_rival(scene, own_priority=0, more_replicas=4)


@plant(Expected.GIVEN_UP)
def no_pool_and_blocked_now_and_then(scene):
    """It also wants every placeholder that there is."""
    scene.without_pods("Job")
    scene.work.replicas = scene.work.gang = MAX_PLACEHOLDERS
    scene.work.pod["nodeSelector"] = {SCENE: "nowhere"}
    yield
    scene.submit()
    yield
    # Where two of these share a cluster, they take turns.
    assert scene.passes(GIVE_UP_AFTER * 3, scene.placeholders), "it never got its turn"
    deadline = time.monotonic() + GIVE_UP_AFTER
    while time.monotonic() < deadline - 25:
        time.sleep(20)
        scene.annotate_queue({"vc-admission/scale-up": "false"})
        time.sleep(2)
        scene.annotate_queue()
