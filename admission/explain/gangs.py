"""A gang that the scheduler passes over, because its PodGroup asks for pods that aren't there."""

from dataclasses import replace

import msgspec

from admission import kinds
from admission.explain.history import how_it_failed
from admission.explain.occupancy import owner_of
from admission.explain.result import Cause, WayOut
from admission.explain.verdicts import of_rules
from admission.explain.ways_out import is_plain_group, kubectl, patching, resubmitting, setting, submitter
from admission.explain.work import ExaminedWork
from admission.findings import counted, quoted
from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.objects import name_of, phase_of, section
from admission.rules.workloads.builtin import rollout_batch
from admission.rules.workloads.model import Field


def failed_members(work: ExaminedWork) -> list[Cause]:
    """Failed pods that keep their places, while the scheduler counts only the others towards the gang."""
    failed = [pod for pod in work.pods or () if phase_of(pod) == "Failed"]
    if not failed or not work.is_gang(work.pods or []):
        return []
    more = f" and {counted(len(failed) - 1, 'other')} have" if len(failed) > 1 else " has"
    summary = (
        f"pod {name_of(failed[0])}{more} Failed, so the gang has only {counted(len(work.valid), 'valid pod')}"
        " of"
        f" {max(work.minimum, len(work.valid) + 1)}, and the scheduler places no more of it"
    )
    anew = "so that a new one is made" if work.owners else "and create it again"
    way_out = submitter(
        f"delete what has Failed, {anew}: {kubectl('delete', failed)}", "Its log goes with it."
    )
    return [Cause("member-failed", summary, [way_out], [how_it_failed(failed[0])])]


def incomplete(work: ExaminedWork) -> list[Cause]:
    """Why work that is not a Volcano Job's has fewer pods than its gang, if nothing refuses them."""
    assert isinstance(work.group, dict)
    count, same = len(work.valid), of_rules(work.findings, "workload-gang")
    summary = f"{f'only {count}' if count else 'none'} of the {work.minimum} pods that its gang needs exist"
    if count >= work.minimum:
        summary = "a task has fewer pods than the PodGroup's minTaskMember asks for"
    if cause := _held_by_rollout(work) or _made_in_turn(work, summary):
        return [replace(cause, findings=same)]
    if not work.is_overdue:
        return []
    if not (ways := _completing(work)):
        # An operator sets the minimum and makes the pods, and we can't see why it has not.
        return []
    return [Cause("gang-incomplete", summary, ways, findings=same, from_silence=True)]


def _completing(work: ExaminedWork) -> list[WayOut]:
    """The ways to make the gang and the pods agree, where a person or the object itself sets them apart."""
    assert isinstance(work.group, dict)
    count, scalable = len(work.valid), work.owner(kinds.DEPLOYMENT, kinds.STATEFUL_SET)
    if owner_of(work.group) is None:
        lowered = {"minMember": min(count, work.minimum), "minTaskMember": None}
        ways = [submitter(f"lower the gang: {patching([work.group], {'spec': lowered})}")] if count else []
        if not count:
            ways = [
                submitter(
                    f"delete it, which frees what it reserves in its queue: {kubectl('delete', [work.group])}"
                )
            ]
        return [submitter(f"create the missing {counted(max(work.minimum - count, 1), 'pod')}"), *ways]
    if not of_rules(work.findings, "workload-gang") and not is_plain_group(work.group):
        return []
    if scalable is not None and Field(scalable)["spec.replicas"].count(1) >= work.minimum:
        return []
    ways = [resubmitting(work, f"with a gang of at most `{count}` such pods")] if count else []
    if scalable is not None:
        ways.insert(
            0,
            submitter(
                f"scale it up to its gang: {kubectl('scale', [scalable], f'--replicas={work.minimum}')}"
            ),
        )
    return ways


def _held_by_rollout(work: ExaminedWork) -> Cause | None:
    if (deployment := work.owner(kinds.DEPLOYMENT)) is None:
        return None
    spec = Field(deployment)["spec"]
    replicas = spec["replicas"].count(1)
    batch = rollout_batch(spec["strategy"], replicas)
    if (
        spec["strategy.type"].text == "Recreate"
        or max(batch, work.replicas) >= work.minimum
        or replicas < work.minimum
    ):
        return None
    summary = (
        f"its rollout has made {counted(work.replicas, 'new pod')} and waits for them, while their gang needs"
        f" {work.minimum}"
    )
    surge = patching([deployment], {"spec": {"strategy": {"rollingUpdate": {"maxSurge": "100%"}}}})
    anew = patching([deployment], {"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}})
    ways = [
        submitter(
            f"let it make the whole gang at once: {surge}",
            "The old and the new pods then need room together.",
        ),
        submitter(f"have the old pods ended first: {anew}", "Nothing serves until the new ones run."),
    ]
    return Cause("rollout-blocked", summary, ways)


def _made_in_turn(work: ExaminedWork, summary: str) -> Cause | None:
    """The cause for an owner that makes the gang's other pods only once the first ones run."""
    spec = Field(next(iter(work.owners), None))["spec"]
    if not work.valid:
        return None
    if spec["podManagementPolicy"].text == "OrderedReady" and work.replicas >= work.minimum:
        why, how = (
            "OrderedReady makes each only when the last is ready",
            setting("podManagementPolicy", "Parallel"),
        )
    elif spec["launcherCreationPolicy"].text == "WaitForWorkersReady" and len(work.valid) == work.minimum - 1:
        why, how = (
            "the launcher is made only when the workers are ready",
            setting("launcherCreationPolicy", "AtStartup"),
        )
    else:
        return None
    return Cause("gang-incomplete", f"{summary}, since {why}", [resubmitting(work, how)])


def sub_groups(work: ExaminedWork, policy: Json) -> list[list[Json]]:
    """The valid pods that one entry of `subGroupPolicy` selects, by sub-group."""
    selector = msgspec.convert(policy.get("labelSelector") or {}, LabelSelector)
    keys = policy.get("matchLabelKeys") or ()
    found: dict[tuple[str, ...], list[Json]] = {}
    for pod in work.valid:
        labels = section(pod["metadata"], "labels")
        if selectors.matches(selector, labels) and all(labels.get(key) for key in keys):
            found.setdefault(tuple(labels[key] for key in keys), []).append(pod)
    return list(found.values())


def too_few_sub_groups(work: ExaminedWork) -> list[Cause]:
    """A `minSubGroups` that the pods don't make up, although there are enough of them in all."""
    policies = work.group_spec.get("subGroupPolicy") or ()
    for position, policy in enumerate(policies if work.pods is not None and work.is_overdue else ()):
        size, wanted = policy.get("subGroupSize") or 1, policy.get("minSubGroups") or 0
        whole = sum(len(pods) >= size for pods in sub_groups(work, policy))
        if whole >= wanted or not isinstance(work.group, dict):
            continue
        summary = (
            f"its subGroupPolicy {quoted(policy.get('name', ''))} has minSubGroups: {wanted}, and the pods"
            " make up only"
            f" {counted(whole, 'sub-group')} of {size}"
        )
        if owner_of(work.group) is not None:
            return [
                Cause(
                    "too-few-subgroups",
                    summary,
                    [resubmitting(work, setting("minSubGroups", whole))],
                    from_silence=True,
                )
            ]
        change = [{"op": "add", "path": f"/spec/subGroupPolicy/{position}/minSubGroups", "value": whole}]
        ways = [submitter("create the pods of the other sub-groups, with the labels that the policy selects")]
        ways += [submitter(f"lower it: {patching([work.group], change)}")] if whole else []
        return [Cause("too-few-subgroups", summary, ways, from_silence=True)]
    return []
