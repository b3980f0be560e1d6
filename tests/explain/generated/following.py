"""A literal-minded person, who does what a printed way out says, and gives its commands to kubectl."""

import json
import re
import shlex

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.explain.generated.plants import NODE_GROUP, add_needed
from tests.explain.generated.work import NAME

# What can't be done to one scene alone, or needs judgement.
NOT_FOLLOWED = re.compile(r"feature gate|other sub-groups|HyperNodes, until")
_ONLY_READS = ("get", "describe", "edit", "logs")


class NotUnderstood(Exception):
    pass


def follow(scene, evidence, way):
    """Take one way out of a cause. Returns the number of pods that should run afterwards, if not all."""
    if not re.match(r"The (submitter|cluster's operator) can ", way):
        raise NotUnderstood(f"it doesn't say who can: {way}")
    if made := re.search(r"can create the (ResourceClaim|PersistentVolumeClaim|DeviceClass)", way):
        add_needed(scene, made[1])
        if ", and then" not in way:
            return None
    if re.search(r"submit (it|them|the JobFlow) again|edit the ", way):
        return _change_the_work(scene, way)
    if "taken out of the template" in way:
        scene.work.pod.pop("schedulingGates", None)
    commands = [shlex.split(command) for command in re.findall(r"`((?:kubectl|vcctl) .*?)`", way)]
    for words in commands:
        _run(scene, words)
    if commands:
        return 1 if re.search("do without|lower the gang", way) else None
    next((act for pattern, act in _ACTS.items() if re.search(pattern, way)), _refuse)(scene, evidence, way)
    return None


def _refuse(scene, evidence, way):
    raise NotUnderstood(way)


def _run(scene, words):
    if words[0] == "vcctl":
        assert words[1:5] == ["queue", "operate", "-a", "open"], words
        scene.cluster.command("OpenQueue", scene.api.get(objects.queue(words[-1])).checked())
    elif words[1] not in _ONLY_READS:
        # Stand-ins and kubelets act while the scene waits, so kubectl must not wait for them.
        ran = scene.cluster.kubectl(*words[1:], *(["--wait=false"] if words[1] == "delete" else []))
        assert ran.returncode == 0, f"{shlex.join(words)}: {ran.stderr}"


def _change_the_work(scene, way):
    work = scene.work
    _edit(scene, way)
    if "edit the PodGroup" in way:
        scene.api.patch(scene.subject, {"spec": {"queue": work.queue}}).checked()
        return
    work.revision += 1
    if "edit the CronJob" in way:
        # It fires every second here, and its next Job would get the name of one that is still being deleted.
        stored = scene.api.get(scene.subject).checked()
        scene.api.replace(stored | {"spec": work.manifests()[-1]["spec"] | {"suspend": True}}).checked()
    elif "edit the " in way:
        stored = scene.api.get(scene.subject).checked()
        scene.api.replace(stored | {"spec": work.manifests()[-1]["spec"]}).checked()
    for command in re.findall(r"`(kubectl .*?)`", way):
        _run(scene, shlex.split(command))
    if "edit the CronJob" in way:
        scene.settle()
        scene.api.patch(scene.subject, {"spec": {"suspend": False}}).checked()
    if "edit the " in way:
        return
    # It is replaced whole: a JobFlow gets a new name, and a PodGroup's pods are made with it.
    for obj in [scene.subject, *(scene.all_pods().values() if work.kind == "PodGroup" else ())]:
        if obj["metadata"]["name"].startswith(NAME) and work.kind in ("JobFlow", "PodGroup"):
            scene.delete(obj)
    scene.release_lingering()

    def is_gone():
        groups = scene.cluster.items("scheduling.volcano.sh/v1beta1", "PodGroup", scene.name)
        names = [*scene.all_pods(), *(group["metadata"]["name"] for group in groups)]
        return not any(name.startswith((NAME, "ray-", "podgroup-")) for name in names)

    wait_for(lambda: is_gone() and not scene.api.get(scene.subject).ok, "the old work to be gone")
    scene.submit()


def _edit(scene, way):
    """Make the change that the way out describes to what the submitter has in mind."""
    work = scene.work
    if found := re.search(r"with `(\w+): (.*?)`", way):
        key, value = found[1], json.loads(found[2])
        if key == "highestTierAllowed":
            work.tier = value
        else:
            (work.pod if key in ("nodeSelector", "tolerations", "schedulerName") else work.spec)[key] = value
    elif found := re.search(r"without `(\w+)`", way):
        field = {"podAntiAffinity": "affinity", "hostPort": "ports"}.get(found[1], found[1])
        del (work.container if field == "ports" else work.pod)[field]
    elif found := re.search(r"a gang that needs at most `(.*?)=(\d+)(m?)`", way):
        most = int(found[2]) * (1 if found[3] else 1000)
        while work.needs(found[1]) > most and work.replicas > 1:
            work.replicas -= 1
            work.gang = min(work.gang, work.replicas)
        if work.needs(found[1]) > most:
            work.size[found[1]] = 0.25
    elif found := re.search(r"pods that ask for at most `(.*?)=(\d+)`", way):
        work.size[found[1]] = int(found[2])
    elif found := re.search(r"a gang of at most `(\d+)`", way):
        work.replicas = work.gang = int(found[1])
    elif "in another queue" in way:
        groups = {"requiredDuringSchedulingIgnoredDuringExecution": [scene.node_labels.get(NODE_GROUP)]}
        affinity = {"affinity": {"nodeGroupAffinity": groups}} if "may use its nodes" in way else {}
        work.queue = scene.add_queue(f"new{work.revision}", **affinity)
    elif "with a claim that exists" in way:
        del work.pod["volumes"]
    elif "the change that the message asks for" in way:
        del work.pod["hostPID"]
    elif not re.search(r"more `memory`|again\.|once that is mended", way):
        raise NotUnderstood(way)


def _pairs(text):
    return dict(pair.split("=") for pair in text.split(", "))


def _add_nodes(scene, evidence, way):
    count = re.search(r"for (\d+) more pod", way)
    size, labels = re.search(r"with `(.*?)`", way), re.search(r"the labels `(.*?)`", way)
    for _ in range(int(count[1]) if count else 1):
        scene.add_node(_pairs(labels[1]) if labels else {}, _pairs(size[1]))


def _end_the_holders(scene, evidence, way):
    said = " ".join(line for line in evidence if line.startswith("Held"))
    names = re.findall(r"Job s\d+/(\S+) \(", said) if said else ["hog"]
    for name in names:
        if not any(f"/{name}, in queue" in line for line in evidence):
            scene.delete(objects.job(name, {"namespace": scene.name}))


def _lower_pod_security(scene, evidence, way):
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    scene.api.patch(builders.namespace(scene.name), {"metadata": {"labels": labels}}).checked()


_ACTS = {
    "can add nodes": _add_nodes,
    "wait for (the work that holds the room|other work in the queue)": _end_the_holders,
    "wait for that to end": lambda scene, *_: scene.release_lingering(),
    "wait for the next try": lambda *_: None,
    "add such devices": lambda scene, *_: add_needed(scene, "ResourceSlice"),
    "lower the namespace's Pod Security": _lower_pod_security,
}
