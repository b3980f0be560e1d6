"""The last step: starting the containers of pods that have a node."""

from admission.cluster import NODES
from admission.explain.fields import node_of, statuses_of
from admission.explain.history import failure_of
from admission.explain.messages import plain
from admission.explain.references import missing_configuration
from admission.explain.result import Cause
from admission.explain.ways_out import kubectl, operator, resubmitting, submitter
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.kinds import SECRET
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section

_IMAGE_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CRASHING = "CrashLoopBackOff"
_MEND = "mend what the message names; the kubelet tries again"
_UNDER_WAY = (None, "ContainerCreating", "PodInitializing")
_SETUP_FAILURES = ("FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox")
# Each costs calls of its own, and the pods of a gang mostly fail alike.
_MAX_PODS_INSPECTED = 10


def without_progress(pods: list[Json]) -> list[Json]:
    """The pods in which nothing runs. A running init container may yet create what the others need."""
    return [pod for pod in pods if not any("running" in each.get("state", {}) for each in statuses_of(pod))]


async def not_started(work: ExaminedWork, pods: list[Json]) -> list[Cause]:
    """Why pods that have a node are still Pending."""
    idle = without_progress(pods)
    missing = await missing_configuration(work, idle)
    failures: dict[str, Cause] = {}
    for pod in pods:
        for status in statuses_of(pod):
            waiting = status.get("state", {}).get("waiting", {})
            if (reason := waiting.get("reason")) in _UNDER_WAY:
                continue
            if reason in _IMAGE_FAILURES:
                if status["image"] not in failures:
                    failures[status["image"]] = await _image_failure(work, pod, status["image"], waiting)
            elif not (missing and reason == "CreateContainerConfigError"):
                failures.setdefault(reason, _container_failure(work, pod, status["name"], waiting))
    if causes := [*missing, *failures.values()]:
        return causes
    for pod in idle[:_MAX_PODS_INSPECTED] if work.is_overdue else ():
        if causes := _node_down(work, pod) or await _setup_failure(work, pod):
            return causes
    return []


async def _image_failure(work: ExaminedWork, pod: Json, image: str, waiting: Json) -> Cause:
    inquiry = work.inquiry
    # While a kubelet backs off, only an Event still has the registry's answer.
    answers = [
        e.message for e in await inquiry.events(pod) or () if e.reason == "Failed" and image in e.message
    ]
    answer = plain(answers[0] if answers else waiting.get("message", "")) or waiting["reason"]
    evidence = [f"The kubelet, of pod {name_of(pod)}: {answer}"]
    for secret in pod["spec"].get("imagePullSecrets", ()):
        if (name := secret.get("name")) and await inquiry.reader.is_missing(SECRET, inquiry.namespace, name):
            evidence.append(f"The Secret {quoted(name)} in its imagePullSecrets does not exist")
    ways = [
        resubmitting(work, "with an `image` that exists"),
        submitter("push that image, or create the Secret that lets it be pulled; the kubelet tries again"),
    ]
    return Cause("image-pull", f"the image {quoted(image)} can't be pulled", ways, evidence)


def _container_failure(work: ExaminedWork, pod: Json, container: str, waiting: Json) -> Cause:
    where = f"container {quoted(container)} of pod {name_of(pod)}"
    if waiting["reason"] != _CRASHING:
        summary = f"{where} can't start: {plain(waiting.get('message', '')) or waiting['reason']}"
        return Cause(
            "container-error", summary, [submitter(_MEND), resubmitting(work, "with that corrected")]
        )
    (cause,) = failure_of(work, [pod])
    if cause.id == "out-of-memory":
        return cause
    return Cause("container-crashing", f"{where} keeps failing", cause.ways_out)


def crashing(work: ExaminedWork) -> list[Cause]:
    """A container that keeps failing in a Running pod, if the gang is short of pods without those."""
    pods = [work.subject] if work.is_pod else work.valid
    waits = [
        (pod, status, section(status.get("state", {}), "waiting"))
        for pod in pods
        for status in statuses_of(pod)
    ]
    failing = {
        name_of(pod): (pod, status["name"], why)
        for pod, status, why in waits
        if why.get("reason") == _CRASHING
    }
    if not failing or (
        not work.is_pod and work.is_gang([pod for pod in work.placed if name_of(pod) not in failing])
    ):
        return []
    return [_container_failure(work, *next(iter(failing.values())))]


def _node_down(work: ExaminedWork, pod: Json) -> list[Cause]:
    node = work.inquiry.cluster.nodes.get(node_of(pod))
    if not work.inquiry.judge.can_list(NODES) or (node is not None and node.ready):
        return []
    state = "does not exist" if node is None else "is not Ready"
    summary = f"pod {name_of(pod)} is on node {quoted(node_of(pod))}, which {state}"
    command = kubectl("delete", [pod], "--force", "--grace-period=0")
    anew = submitter(f"delete the pod to get another: {command}") if work.owners else resubmitting(work, "")
    return [Cause("node-not-ready", summary, [operator("bring the node back"), anew])]


async def _setup_failure(work: ExaminedWork, pod: Json) -> list[Cause]:
    """A volume or a network that can't be set up. Any later Event of the kubelet shows that it has been."""
    events = [event for event in await work.inquiry.events(pod) or () if event.reason != "Scheduled"]
    if not events or events[0].reason not in _SETUP_FAILURES:
        return []
    summary = f"the kubelet can't set up pod {name_of(pod)}: {plain(events[0].message)}"
    return [Cause("pod-setup-failed", summary, [operator(_MEND)])]
