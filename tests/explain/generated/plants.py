"""The causes that can be planted in a healthy scene.

A plant is a generator. Up to its first `yield` it changes the plan, up to the second the cluster, and after
that the work, which has been submitted by then.
"""

from typing import NamedTuple

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.explain.generated.scene import NODE_CPUS
from tests.explain.generated.work import BUILT_IN, FOREIGN, KINDS, NAME, VOLCANOS
from tests.with_volcano.running import LINGERS
from tests.workloads import MIN_MEMBER

QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"
NODE_GROUP = "volcano.sh/nodegroup-name"
# The kinds whose pods all exist at once.
WHOLE = [kind for kind in KINDS if kind != "SparkApplication"]
# The kinds for which a controller makes the pods, and the PodGroup too.
MANAGED = [kind for kind in KINDS if kind != "PodGroup"]
_ON_SPARE = {"nodeSelector": {"pool": "spare"}, "tolerations": [{"key": "spare", "operator": "Exists"}]}
ELASTIC = ["Job", "Deployment", "StatefulSet", "PyTorchJob", "PodGroup"]


class Plant(NamedTuple):
    make: object
    # The IDs that name it, and a pattern for what the first such cause has to say.
    ids: tuple[str, ...]
    says: str
    kinds: list[str]
    # Two plants can share a scene if they have different aspects, and neither is empty.
    aspect: str
    configurations: tuple[str, ...]


PLANTS = {}


def plant(ids, says, kinds=tuple(KINDS), aspect="", configurations=("proportion", "capacity", "hierarchy")):
    def declare(make):
        PLANTS[make.__name__] = Plant(make, tuple(ids.split()), says, list(kinds), aspect, configurations)
        return make

    return declare


def _cap(scene, thousandths):
    """Give the queue or its parent a capability."""
    limited = (
        scene.queue_spec
        if scene.parent_spec is None
        else scene.random.choice([scene.queue_spec, scene.parent_spec])
    )
    limited["capability"] = {"cpu": f"{thousandths}m"}


def _room_for_all(scene):
    return max(scene.work.needs("cpu"), 1000 * scene.work.size["cpu"] * scene.work.replicas)


def _await_admitted(scene, name):
    def is_admitted():
        groups = scene.cluster.items("scheduling.volcano.sh/v1beta1", "PodGroup", scene.name)
        return any(
            g["metadata"]["name"].startswith(name) and g.get("status", {}).get("phase") == "Inqueue"
            for g in groups
        )

    wait_for(is_admitted, f"{name} to be admitted")


def _await_start(scene):
    assert scene.passes(40, scene.has_started), "the healthy work did not start"


def _end(scene, pod, status):
    scene.api.patch(pod, {"status": {"phase": "Failed", **status}}, "status").checked()


def _exit(pod, **terminated):
    container = {
        "name": "main",
        "image": pod["spec"]["containers"][0]["image"],
        "imageID": "",
        "ready": False,
    }
    return {"containerStatuses": [container | {"restartCount": 0, "state": {"terminated": terminated}}]}


# Queues


@plant("fits-queue queue-too-small", "allows", aspect="queue")
def small_queue(scene):
    _cap(scene, scene.work.needs("cpu") - 250)
    yield


@plant("queue-full", "Held by Job s\\d+/hog", aspect="queue")
def full_queue(scene):
    _cap(scene, _room_for_all(scene))
    yield
    size = f"{_room_for_all(scene) - scene.work.needs('cpu') + 500}m"
    scene.await_running(scene.other_job("hog", 1, {"cpu": size}, pod=_ON_SPARE))


@plant("queue-full", "leftover .*runs nothing, as it has no pods", aspect="queue")
def empty_group(scene):
    _cap(scene, _room_for_all(scene))
    yield
    scene.create(
        objects.pod_group("leftover", queue=scene.name, minResources={"cpu": f"{_room_for_all(scene)}m"})
    )
    _await_admitted(scene, "leftover")


@plant("queue-full", "stuck .*runs nothing", aspect="queue")
def stuck_gang(scene):
    _cap(scene, _room_for_all(scene))
    yield
    scene.other_job("stuck", 1, {"cpu": f"{_room_for_all(scene)}m"}, pod={"nodeSelector": {"pool": "none"}})
    _await_admitted(scene, "stuck")


def _with_devices(scene):
    """One device for each pod, and no more in the cluster."""
    work = scene.work
    work.size[scene.device], work.gang = 1, work.replicas
    scene.node_count, scene.node_size = 1, {"cpu": 2 * NODE_CPUS, scene.device: work.replicas}
    return {scene.device: work.replicas}


@plant("cluster-full", "stuck .*runs nothing", WHOLE)
def stuck_gang_of_another_queue(scene):
    every = _with_devices(scene)
    yield
    scene.other_job(
        "stuck", 1, every, every, pod={"nodeSelector": {"pool": "none"}}, queue=scene.add_queue("other")
    )
    _await_admitted(scene, "stuck")


@plant("queue-share-used", "stuck, which runs nothing", WHOLE, configurations=("proportion",))
def share_claimed_by_another_queue(scene):
    every = _with_devices(scene)
    scene.node_size[scene.device] += 1
    yield
    job = scene.other_job(
        "stuck", 2, None, every, pod={"nodeSelector": {"pool": "none"}}, queue=scene.add_queue("other")
    )
    wait_for(lambda: len(scene.cluster.kubelets.of_job(job)) == 2, "its pods")


@plant("cluster-full no-node", "Held by Job s\\d+/hog", WHOLE)
def devices_taken(scene):
    every = _with_devices(scene)
    yield
    queue = scene.random.choice([scene.name, scene.add_queue("other")])
    scene.await_running(scene.other_job("hog", 1, scene.random.choice([every, None]), every, queue=queue))


@plant("queue-not-open", "Closed", [*BUILT_IN, *FOREIGN], "queue")
def closed_queue(scene):
    yield
    scene.cluster.command("CloseQueue", scene.api.get(objects.queue(scene.name)).checked())
    wait_for(lambda: scene.cluster.queue_state(scene.name) == "Closed", "the queue to close")


@plant("queue-access", "takes no work from namespace", [*BUILT_IN, *FOREIGN], "queue")
def reserved_queue(scene):
    yield
    scene.api.patch(
        objects.queue(scene.name),
        {"metadata": builders.annotated("vc-admission/allowed-namespaces", "others")},
    )


@plant("queue-max-jobs", "takes no more work", [*BUILT_IN, "PyTorchJob", "Simulation"], "queue")
def capped_queue(scene):
    yield
    scene.api.patch(objects.queue(scene.name), {"metadata": builders.annotated("vc-admission/max-jobs", "1")})
    scene.await_running(scene.other_job("hog", 1, {"cpu": "100m"}, pod=_ON_SPARE))


# Nodes


@plant("pod-fits-node no-node", "model", aspect="nodes")
def wrong_selector(scene):
    scene.node_labels["model"], scene.work.pod["nodeSelector"]["model"] = "a", "x"
    yield


@plant("pod-fits-node no-node", "taint", aspect="nodes")
def tainted_nodes(scene):
    yield
    for node in scene.nodes:
        scene.api.patch(node, {"spec": {"taints": [{"key": "team", "value": "b", "effect": "NoSchedule"}]}})


@plant("pod-fits-node no-node", "less than cpu", WHOLE)
def large_pods(scene):
    scene.work.size["cpu"], scene.node_count = NODE_CPUS + 1, scene.work.replicas
    yield


@plant("gang-fits-nodes no-node", "room for", WHOLE)
def gang_above_its_nodes(scene):
    scene.work.size["cpu"], scene.work.gang = NODE_CPUS // 2 + 1, scene.work.replicas
    scene.node_count = scene.work.replicas - 1
    yield


@plant("no-node", "Held by Job s\\d+/filler", aspect="nodes")
def busy_nodes(scene):
    yield
    scene.await_running(
        scene.other_job("filler", scene.node_count, {"cpu": NODE_CPUS}, queue=scene.add_queue("fill"))
    )


@plant("no-node", "cordoned", aspect="nodes")
def cordoned_nodes(scene):
    yield
    for node in scene.nodes:
        scene.api.patch(node, {"spec": {"unschedulable": True}})


@plant("no-node", "node groups")
def other_node_group(scene):
    scene.node_labels[NODE_GROUP] = "finance"
    scene.queue_spec["affinity"] = {
        "nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [scene.name]}
    }
    yield


def _one_pod_too_many(scene):
    work = scene.work
    work.replicas = scene.node_count + scene.random.randint(1, 2)
    work.gang = (
        scene.random.choice([scene.node_count, work.replicas]) if work.kind in ELASTIC else work.replicas
    )
    work.size["cpu"] = 1


@plant("no-node", "anti-affinity", WHOLE)
def anti_affinity(scene):
    _one_pod_too_many(scene)
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": NAME}}}
    scene.work.pod["affinity"] = {
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    }
    yield


@plant("no-node", "host port", WHOLE)
def host_port(scene):
    _one_pod_too_many(scene)
    scene.work.container["ports"] = [{"containerPort": 80, "hostPort": 8080}]
    yield


@plant("waits-for-termination", "Terminating pod s\\d+/old-worker-", WHOLE)
def terminating_pods(scene):
    yield
    old = scene.other_job("old", scene.node_count, {"cpu": NODE_CPUS}, labels={LINGERS: "yes"})
    scene.await_running(old)
    scene.delete(old)
    wait_for(lambda: not scene.cluster.kubelets.of_job(old), "its pods to be Terminating")


def add_racks(scene):
    """A rack for each node, and one spine above them."""
    names = [node["metadata"]["name"] for node in scene.nodes]
    for name, tier, of, members in (
        *((n, 1, "Node", [n]) for n in names),
        (f"{scene.name}-spine", 2, "HyperNode", names),
    ):
        spec = {
            "tier": tier,
            "members": [{"type": of, "selector": {"exactMatch": {"name": each}}} for each in members],
        }
        scene.create(
            {
                "apiVersion": "topology.volcano.sh/v1alpha1",
                "kind": "HyperNode",
                "metadata": {"name": name},
                "spec": spec,
            }
        )


@plant("gang-fits-hypernode no-hypernode", "HyperNode", [*VOLCANOS, *BUILT_IN, "PodGroup"])
def small_racks(scene):
    work = scene.work
    work.tier, work.size["cpu"], work.gang, scene.node_count = (
        1,
        NODE_CPUS // 2 + 1,
        work.replicas,
        work.replicas,
    )
    yield
    add_racks(scene)


@plant("no-hypernode", "Held by Job s\\d+/filler", [*VOLCANOS, *BUILT_IN, "PodGroup"])
def busy_racks(scene):
    work = scene.work
    work.tier, work.size["cpu"], work.gang, scene.node_count = 1, 2, work.replicas, work.replicas
    yield
    add_racks(scene)
    scene.await_running(scene.other_job("filler", scene.node_count, {"cpu": NODE_CPUS - 2}))


# Pods


@plant("scheduling-gate", "example.com/approval", WHOLE, "pods")
def foreign_gate(scene):
    scene.work.pod["schedulingGates"] = [{"name": "example.com/approval"}]
    yield


@plant("scheduling-gate", "queue-allocation-gate", WHOLE)
def volcanos_gate(scene):
    scene.work.pod["schedulingGates"] = [{"name": QUEUE_GATE}]
    scene.work.annotations |= scene.random.choice([{}, {QUEUE_GATE: "true"}])
    yield


@plant("priority-class-missing", "no PriorityClass", MANAGED, "pods")
def missing_priority_class(scene):
    scene.work.pod["priorityClassName"] = scene.name
    yield


@plant("pod-security", "violates PodSecurity", MANAGED, "pods")
def pod_security(scene):
    scene.work.pod["hostPID"] = True
    yield
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    scene.api.patch(builders.namespace(scene.name), {"metadata": {"labels": labels}}).checked()


@plant("quota-full", "Held by Job s\\d+/hog", [kind for kind in MANAGED if kind in WHOLE])
def full_quota(scene):
    yield
    room = scene.work.size["cpu"] * scene.work.replicas
    quota = scene.create(builders.quota({"requests.cpu": room}))
    wait_for(lambda: scene.cluster.status(quota).get("used"), "the quota to be counted")
    scene.await_running(scene.other_job("hog", 1, {"cpu": room}, pod=_ON_SPARE))


def _claiming(scene):
    scene.work.pod["resourceClaims"] = [{"name": "gpu", "resourceClaimName": "gpu"}]
    scene.node_count = scene.work.replicas = scene.work.gang = 1


def add_needed(scene, kind):
    """Create the scene's volume claim, or its object of one of the kinds that a claim for devices needs."""
    if kind == "PersistentVolumeClaim":
        return _add_bound_claim(scene)
    spec = {
        "DeviceClass": {
            "selectors": [{"cel": {"expression": f'device.driver == "{scene.name}.example.com"'}}]
        },
        "ResourceClaim": {
            "devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": scene.name}}]}
        },
        "ResourceSlice": {
            "driver": f"{scene.name}.example.com",
            "nodeName": scene.nodes[0]["metadata"]["name"],
            "pool": {"name": scene.name, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": "gpu"}],
        },
    }[kind]
    name = "gpu" if kind == "ResourceClaim" else scene.name
    return scene.create(
        {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
    )


def _add_bound_claim(scene):
    size, access = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"]}
    volume = {"capacity": size, "hostPath": {"path": "/data"}, **access}
    scene.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": scene.name}, "spec": volume}
    )
    metadata = {"name": "data", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    spec = {"volumeName": scene.name, "resources": {"requests": size}, **access}
    claim = scene.create(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}
    )
    return scene.api.patch(claim, {"status": {"phase": "Bound"}}, "status").checked()


@plant("claim-missing", 'claim "data"', WHOLE, "pods")
def missing_volume_claim(scene):
    scene.work.pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    yield


def _devices_without(scene, missing):
    _claiming(scene)
    yield
    for kind in {"DeviceClass", "ResourceClaim", "ResourceSlice"} - {missing}:
        add_needed(scene, kind)


@plant("resource-claim-missing", 'ResourceClaim "gpu"', WHOLE)
def missing_resource_claim(scene):
    yield from _devices_without(scene, "ResourceClaim")


@plant("device-class-missing", "DeviceClass", WHOLE)
def missing_device_class(scene):
    yield from _devices_without(scene, "DeviceClass")


@plant("no-device", "no node has the devices", WHOLE)
def no_devices(scene):
    yield from _devices_without(scene, "ResourceSlice")


# Gangs


@plant("member-failed", "has Failed", ["Job", "CronJob", "JobFlow", "Simulation", "RayCluster"])
def failed_member(scene):
    yield
    yield
    _await_start(scene)
    first, *_, last = scene.pods()
    _end(scene, first, _exit(first, exitCode=1))
    scene.settle()
    scene.delete(last)


@plant("too-few-subgroups", "minSubGroups: 3", ["PodGroup"])
def too_few_sub_groups(scene):
    policy = {"name": "halves", "subGroupSize": 1, "minSubGroups": 3, "matchLabelKeys": ["half"]}
    scene.work.spec["subGroupPolicy"] = [policy | {"labelSelector": {"matchLabels": {"app": NAME}}}]
    yield


@plant("podgroup-stale", "still asks for", ["StatefulSet"])
def stale_group(scene):
    work = scene.work
    _cap(scene, work.needs("cpu"))
    work.replicas = work.gang = work.replicas + 1
    yield
    yield
    scene.settle()
    work.replicas = work.gang = work.replicas - 1
    change = {"metadata": {"annotations": {MIN_MEMBER: str(work.gang)}}, "spec": {"replicas": work.replicas}}
    scene.api.patch(scene.subject, change).checked()


@plant("podgroup-stale", "still in queue", ["PyTorchJob", "RayCluster"])
def queue_edited_in_vain(scene):
    scene.queue_spec["capability"] = {"cpu": "500m"}
    yield
    yield
    scene.settle()
    scene.work.queue = scene.add_queue("large")
    (edited,) = scene.work.manifests()
    scene.api.patch(scene.subject, edited).checked()


@plant("rollout-blocked", "its rollout has made", ["Deployment"])
def rollout(scene):
    scene.work.gang, scene.work.size["cpu"] = scene.work.replicas, 1
    yield
    yield
    _await_start(scene)
    scene.work.revision += 1
    scene.api.patch(scene.subject, {"spec": {"template": scene.work.template("Always")}}).checked()


@plant("gang-incomplete", "OrderedReady", ["StatefulSet"])
def ordered_pods(scene):
    scene.work.spec["podManagementPolicy"] = "OrderedReady"
    yield


@plant("gang-incomplete", "launcher", ["MPIJob"])
def waiting_launcher(scene):
    scene.work.spec["launcherCreationPolicy"] = "WaitForWorkersReady"
    yield


@plant("suspended", "suspended", ["BatchJob", "PyTorchJob", "RayJob", "Simulation"])
def suspended(scene):
    scene.work.spec |= (
        {"runPolicy": {"suspend": True}} if scene.work.kind == "PyTorchJob" else {"suspend": True}
    )
    yield


# Work that ran

_RESTARTED = ["Job", "CronJob", "StatefulSet", "Deployment", "PyTorchJob", "RayCluster", "Simulation"]


def _lingering_or_not(scene):
    scene.work.labels |= scene.random.choice([{}, {LINGERS: "yes"}])


@plant("preempted no-node waits-for-termination", "ran, and was preempted.*rush", _RESTARTED)
def preempted(scene):
    _lingering_or_not(scene)
    work = scene.work
    work.gang, scene.node_count, scene.node_size = work.replicas, 1, {"cpu": work.size["cpu"] * work.replicas}
    yield
    yield
    _await_start(scene)
    urgent = {"priorityClassName": "urgent"}
    scene.other_job("rush", 1, {"cpu": scene.node_size["cpu"]}, pod=urgent, **urgent)
    assert scene.passes(20, lambda: not scene.has_started()), "nothing was preempted"


@plant(
    "reclaimed no-node cluster-full waits-for-termination queue-share-used",
    "ran, and was reclaimed.*lender",
    _RESTARTED,
)
def reclaimed(scene):
    _lingering_or_not(scene)
    _with_devices(scene)
    scene.parent_spec, scene.queue_spec["reclaimable"] = None, True
    yield
    yield
    _await_start(scene)
    lender = scene.add_queue("lender", deserved={scene.device: "1", "cpu": "1"}, priority=1)
    scene.other_job("owed", 1, {"cpu": "100m"}, {scene.device: 1}, queue=lender)
    assert scene.passes(20, lambda: not scene.has_started()), "nothing was reclaimed"


def _all_fail(scene, status):
    _await_start(scene)
    first, *others = scene.pods()
    _end(scene, first, status(first))
    for pod in others:
        _end(scene, pod, _exit(pod, exitCode=1))


@plant("out-of-memory out-of-retries", "killed for memory", ["Job", "BatchJob"])
def killed_for_memory(scene):
    scene.work.spec |= {"backoffLimit": 0} if scene.work.kind == "BatchJob" else {}
    yield
    yield
    _all_fail(scene, lambda pod: _exit(pod, exitCode=137, reason="OOMKilled"))


@plant("evicted", "was evicted from node", ["Job"])
def evicted_by_the_kubelet(scene):
    yield
    yield
    _all_fail(scene, lambda pod: {"reason": "Evicted", "message": "The node was low on ephemeral-storage."})


@plant("out-of-retries container-failed", "maxRetry is 1", ["Job"])
def out_of_retries(scene):
    scene.work.spec |= {"maxRetry": 1, "policies": [{"event": "PodFailed", "action": "RestartJob"}]}
    yield
    yield
    _await_start(scene)
    _end(scene, pod := scene.pods()[0], _exit(pod, exitCode=1))
