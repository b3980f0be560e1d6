"""Ways out, in the form that each kind of work accepts: a command, or else a new submission."""

import shlex
from collections.abc import Iterable

import orjson

from admission import kinds
from admission.cluster.work import PLAIN_POD_GROUP
from admission.explain.fields import requests_of, reserved_part
from admission.explain.occupancy import Reference, owner_of, reference_to
from admission.explain.result import WayOut, Who
from admission.explain.work import ExaminedWork
from admission.findings import counted
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section
from admission.kube.quantity import Amounts, figure
from admission.rules.workloads.model import Field

# Deleting the work to submit it again takes these with it.
_CLAIMS_GO_TOO = "Deleting this Job deletes its claims, so copy their data first."
JOBS_GO_TOO = "Deleting a JobFlow deletes its Jobs and their claims, so give the new one another name."
_MAX_OBJECTS_IN_COMMAND = 200


def submitter(action: str, note: str = "") -> WayOut:
    return WayOut(Who.SUBMITTER, action, note)


def operator(action: str, note: str = "") -> WayOut:
    return WayOut(Who.OPERATOR, action, note)


def waiting(for_what: str) -> WayOut:
    return submitter(f"wait {for_what}")


def spelled(obj: Reference) -> str:
    """An object as kubectl and `explain` take it, safe for a shell."""
    group = obj.api_version.rpartition("/")[0]
    kind = obj.kind.lower() if group in ("", "apps") else f"{obj.kind.lower()}.{group}"
    return shlex.quote(f"{'vcjob' if obj.key == kinds.JOB.key else kind}/{obj.name}")


def kubectl(verb: str, objects: Iterable[Json | Reference], *flags: str) -> str:
    """A command for objects of one namespace, in backquotes."""
    named = [each if isinstance(each, Reference) else reference_to(each) for each in objects]
    where = ["-n", named[0].namespace] if named[0].namespace else []
    words = [*map(spelled, named[:_MAX_OBJECTS_IN_COMMAND]), *map(shlex.quote, [*where, *flags])]
    return f"`kubectl {verb} {' '.join(words)}`"


def patching(objects: Iterable[Json | Reference], change: Json | list[Json]) -> str:
    """The command for a merge patch, or for a list of operations."""
    kind = "json" if isinstance(change, list) else "merge"
    return kubectl("patch", objects, f"--type={kind}", "-p", orjson.dumps(change).decode())


def setting(field: str, value: object) -> str:
    """The words for a field's new value, which is written so that it can be pasted into YAML."""
    return f"with `{field}: {orjson.dumps(value).decode()}`"


def figures(amounts: Amounts) -> str:
    return ", ".join(figure(*item) for item in amounts.items())


def resubmitting(work: ExaminedWork, how: str) -> WayOut:
    """The way to get new pods or a new PodGroup. `how` is what is to differ, such as "without `hostPort`"."""
    made, top = _remade(work), (work.owners or [work.subject])[-1]
    if kinds.JOB_FLOW.describes(top):
        return WayOut(
            Who.SUBMITTER,
            f"write the step's JobTemplate {how}, and submit the JobFlow again",
            JOBS_GO_TOO,
            True,
        )
    if kinds.DEPLOYMENT.describes(top) and Field(top)["status.readyReplicas"].count(0):
        return submitter(f"edit the Deployment ({kubectl('edit', [top])}) so that it is {how}")
    delete = f"delete {_in_words(made)} ({kubectl('delete', made)})"
    if top["kind"] == "CronJob":
        action = f"edit the CronJob ({kubectl('edit', [top])}) so that its Jobs are {how}"
        if made != [top]:
            action += f", and {delete}"
    else:
        action = f"{delete} and submit {'it' if len(made) == 1 else 'them'} again {how}".rstrip()
    losses = [
        f"That ends its {counted(work.running_count, 'running pod')}." if work.running_count else "",
        _CLAIMS_GO_TOO if _has_own_claims(work) else "",
    ]
    return WayOut(Who.SUBMITTER, action, " ".join(filter(None, losses)), resubmits=True)


def _persons_group(work: ExaminedWork) -> Json | None:
    """The work's PodGroup, if a person made it. No controller then undoes a change to it."""
    return work.group if isinstance(work.group, dict) and owner_of(work.group) is None else None


def changing_group(work: ExaminedWork, what: str, spec: Json, how: str) -> WayOut:
    """The way to change the PodGroup: a patch of its spec if a person made it, and else new work."""
    if group := _persons_group(work):
        return submitter(f"{what}: {patching([group], {'spec': spec})}")
    return resubmitting(work, how)


def to_another_queue(work: ExaminedWork, which: str) -> WayOut:
    """The way out that moves the work to another queue. `which` describes that, as in "that has room"."""
    if group := _persons_group(work):
        return submitter(
            f"edit the PodGroup ({kubectl('edit', [group])}) so that it is in another queue, one {which}"
        )
    return resubmitting(work, f"in another queue, one {which}")


def adding_nodes(work: ExaminedWork, pod: Json, labels: Json | None = None) -> WayOut:
    """More nodes, for the pods that wait and select their nodes as this one does."""
    selector = section(pod["spec"], "nodeSelector")
    count = sum(section(each["spec"], "nodeSelector") == selector for each in work.wanting_nodes) or 1
    wanted = {**selector, **(labels or {})}
    needs = [f"`{figures(size)}`"] if (size := reserved_part(requests_of(pod))) else []
    needs += (
        [f"the labels `{', '.join(f'{key}={value}' for key, value in wanted.items())}`"] if wanted else []
    )
    if "requiredDuringSchedulingIgnoredDuringExecution" in section(
        section(pod["spec"], "affinity"), "nodeAffinity"
    ):
        needs.append("what its node affinity asks for")
    each = f", with {' and '.join(needs)}{' for each' if count > 1 else ''}" if needs else ""
    return operator(f"add nodes for {counted(count, 'more pod')} like {name_of(pod)}{each}")


def _minds_a_lost_pod(work: ExaminedWork) -> bool:
    """Whether a deleted pod may end the work: it costs a batch Job a retry, or sets off a Job's policy."""
    spec = section(work.job or {}, "spec")
    has_policies = any(part.get("policies") for part in (spec, *(spec.get("tasks") or ())))
    return has_policies or any(map(kinds.BATCH_JOB.describes, work.owners))


def creating_claim(work: ExaminedWork, kind: str) -> WayOut:
    """The way out for a claim that is missing. The scheduler forgets a pod whose claim it can't find."""
    if not work.unplaced:
        return submitter(f"create the {kind}")
    if not work.owners or _minds_a_lost_pod(work):
        anew = resubmitting(work, "")
        return anew._replace(action=f"create the {kind}, and then {anew.action}")
    command = kubectl("delete", work.wanting_nodes)
    return submitter(
        f"create the {kind}, and then delete the pods that wait, so that the scheduler sees new ones:"
        f" {command}"
    )


def is_plain_group(group: Json) -> bool:
    """Whether Volcano's controller made the PodGroup for pods that are not a Job's."""
    return name_of(group).startswith(PLAIN_POD_GROUP) and owner_of(group) is not None


def _remade(work: ExaminedWork) -> list[Json]:
    """The objects to delete: the topmost owner that is no schedule, or else the pods."""
    below_schedule = [owner for owner in work.owners if owner["kind"] != "CronJob"]
    if work.owners:
        return (below_schedule or work.owners)[-1:]
    return (
        [work.subject] if work.is_pod and work.minimum <= 1 else work.unplaced or work.pods or [work.subject]
    )


def _in_words(objects: list[Json]) -> str:
    return f"{objects[0]['kind']} {name_of(objects[0])}" if len(objects) == 1 else f"its {len(objects)} pods"


def _has_own_claims(work: ExaminedWork) -> bool:
    """Whether the controller has made claims for the Job, which go when the Job does."""
    volumes = section(work.job or {}, "spec").get("volumes") or ()
    return any(volume.get("volumeClaim") is not None and volume.get("volumeClaimName") for volume in volumes)
