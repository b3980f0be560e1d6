"""The placeholder pod for a member. Of the tenant's pod, it has only what decides the node."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.names import GANG_LABEL, LABEL_PREFIX, SCHEDULER_NAME
from admission.scale_up.caches import Group
from admission.scale_up.members import MAX_TERMS, Member, Placement

# The most kinds of members in one gang, where a kind is a size and a placement.
MAX_KINDS = 256


class Template(NamedTuple):
    """The placeholders for equal members of one gang."""

    # The start of their names: the PodGroup's UID and a hash of the rest of the template.
    prefix: str
    # A `_Body` as JSON.
    body: bytes


class _Body(msgspec.Struct):
    # The `namespace/name` of the PodGroup.
    group: str
    labels: dict[str, str]
    requests: dict[str, str]
    ports: list[Json]
    # The fields of the pod's spec that place it.
    spec: Json


def requests_in(amounts: Amounts) -> dict[str, int]:
    """The part of a pod's usage that a container can request."""
    return {
        name: amount
        for name, amount in amounts.items()
        if amount > 0 and name != PODS and not name.startswith("limits.") and is_scheduled(name)
    }


def templates_of(
    group: Group, members: Sequence[tuple[int, Member]], gang: Sequence[Member]
) -> dict[Template, int] | None:
    """The placeholders for these members of the `gang`, with the number of each. None if past a bound."""
    distinct = {member.placement for _, member in members}
    if len(distinct) > MAX_KINDS or b"" in distinct:
        return None
    placements = {each: msgspec.json.decode(each, type=Placement) for each in distinct}
    avoided = _selectors_of_own_gang(placements.values(), gang)
    made: dict[object, Template] = {}
    counts: Counter[Template] = Counter()
    for count, member in members:
        marks = [label for label, selector in avoided.items() if selectors.matches(selector, member.labels)]
        key = (member.placement, *member.usage.amounts.items(), *marks)
        if key not in made:
            if len(made) == MAX_KINDS:
                return None
            made[key] = _template(group, member.usage.amounts, placements[member.placement], marks, avoided)
        counts[made[key]] += count
    return dict(counts)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:10]


def _label_for(selector: LabelSelector) -> str:
    """The label of the placeholders whose members an anti-affinity term selects."""
    return f"{LABEL_PREFIX}avoided-{_digest(selector)}"


def _selectors_of_own_gang(
    placements: Iterable[Placement], gang: Sequence[Member]
) -> dict[str, LabelSelector]:
    """The selectors of the anti-affinity terms that select a member of the gang, by their label."""
    found = {_label_for(term.selector): term.selector for each in placements for term in each.anti_affinity}
    return {
        label: selector
        for label, selector in sorted(found.items())[:MAX_TERMS]
        if any(selectors.matches(selector, member.labels) for member in gang)
    }


def _template(
    group: Group,
    amounts: Amounts,
    placement: Placement,
    marks: list[str],
    avoided: Mapping[str, LabelSelector],
) -> Template:
    terms: list[Json] = []
    for term in placement.anti_affinity:
        if (label := _label_for(term.selector)) in avoided:
            # The autoscaler packs a gang's placeholders and its Unschedulable pods together, so each term
            # has to keep the placeholder away from both.
            ours = {"matchLabels": {GANG_LABEL: group.uid, label: "true"}}
            terms.append({"labelSelector": ours, "topologyKey": term.topology_key})
            terms.append(
                {
                    "labelSelector": term.selector,
                    "topologyKey": term.topology_key,
                    "namespaces": [group.namespace],
                }
            )
    affinity = {
        "nodeAffinity": placement.node_affinity,
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms} if terms else None,
    }
    body = _Body(
        group.key,
        {GANG_LABEL: group.uid, **dict.fromkeys(marks, "true")},
        {name: show(amount) for name, amount in requests_in(amounts).items()},
        [{**msgspec.to_builtins(port), "containerPort": port.host_port} for port in placement.ports],
        {
            "nodeSelector": placement.node_selector,
            "affinity": affinity if any(affinity.values()) else None,
            "tolerations": placement.tolerations,
        },
    )
    return Template(f"{group.uid}-{_digest(body)}", msgspec.json.encode(body, order="deterministic"))


def names_of(templates: Mapping[Template, int]) -> dict[str, Template]:
    """The name of each placeholder, with its template."""
    return {f"{each.prefix}-{index}": each for each, count in templates.items() for index in range(count)}


def pod_of(template: Template, name: str, image: str) -> Json:
    """The placeholder, as it is sent to the API server."""
    body = msgspec.json.decode(template.body, type=_Body)
    container = {
        "name": "placeholder",
        "image": image,
        "imagePullPolicy": "Never",
        "ports": body.ports,
        # Devices and huge pages need a limit that equals the request.
        "resources": {"requests": body.requests, "limits": body.requests},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "labels": body.labels,
            "annotations": {f"{LABEL_PREFIX}pod-group": body.group},
        },
        "spec": {
            **body.spec,
            "schedulerName": SCHEDULER_NAME,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 0,
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
        },
    }
