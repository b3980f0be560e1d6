"""The placeholder pod for a member. Of the tenant's pod, it has only what decides the node."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.model.scheduling import (
    NodeAffinity,
    NodeSelector,
    NodeSelectorRequirement,
    NodeSelectorTerm,
)
from admission.kube.quantity import show
from admission.names import GANG_LABEL, LABEL_PREFIX, PLACEHOLDER_GATE, PLACEHOLDER_GROUP
from admission.scale_up.caches import Group
from admission.scale_up.members import MAX_TERMS, Member, Placement, placement_of, requests_in
from admission.volcano.names import GROUP_NAME

# The most kinds of members in one gang, where a kind is a size and a placement.
MAX_KINDS = 256


class Template(NamedTuple):
    """The placeholders for equal members of one gang."""

    # The start of their names: the PodGroup's UID and a hash of the rest of the template.
    prefix: str
    # A `_Body` as JSON.
    body: bytes


class GangSettings(NamedTuple):
    """What all the placeholders of one gang get."""

    priority_class: str
    # What its queue's node groups ask of a node.
    node_groups: NodeSelectorRequirement | None
    # The scheduler to name in place of the members' own, if any.
    scheduler_name: str


class _Body(msgspec.Struct):
    # The `namespace/name` of the PodGroup.
    group: str
    labels: dict[str, str]
    requests: dict[str, str]
    ports: list[Json]
    node_affinity: NodeAffinity | None
    anti_affinity: list[Json]
    # The other fields of the pod's spec that place it.
    spec: Json


def templates_of(
    group: Group, members: Sequence[Member], gang: Sequence[Member], settings: GangSettings
) -> list[Template] | None:
    """The placeholder for each of these members of the `gang`. None if they are past a bound."""
    distinct = {member.placement for member in members}
    if len(distinct) > MAX_KINDS or b"" in distinct:
        return None
    avoided = _selectors_of_own_gang(map(placement_of, distinct), gang)
    made: dict[object, Template] = {}
    templates = []
    for member in members:
        marks = [label for label, selector in avoided.items() if selectors.matches(selector, member.labels)]
        key = (member.placement, *member.usage.amounts.items(), *marks)
        if key not in made:
            if len(made) == MAX_KINDS:
                return None
            made[key] = _template(_body(group, member, marks, avoided, settings))
        templates.append(made[key])
    return templates


def narrowed(
    affinity: NodeAffinity | None,
    labels: Sequence[NodeSelectorRequirement] = (),
    fields: Sequence[NodeSelectorRequirement] = (),
) -> NodeAffinity | None:
    """The node affinity that also requires this of a node's labels and fields."""
    if not (labels or fields):
        return affinity
    affinity = affinity or NodeAffinity()
    required = affinity.required_during_scheduling_ignored_during_execution
    terms = [
        # A term without requirements matches no node, and has to stay so.
        NodeSelectorTerm((*term.match_expressions, *labels), (*term.match_fields, *fields))
        if term != NodeSelectorTerm()
        else term
        for term in (required.node_selector_terms if required else ())
    ]
    selector = NodeSelector(tuple(terms) or (NodeSelectorTerm(tuple(labels), tuple(fields)),))
    return replace(affinity, required_during_scheduling_ignored_during_execution=selector)


@lru_cache(maxsize=MAX_KINDS)
def kept_off(template: Template, nodes: frozenset[str]) -> Template:
    """The same placeholder, for which these nodes won't do."""
    body = msgspec.json.decode(template.body, type=_Body)
    # A requirement on a field takes only one value.
    fields = [NodeSelectorRequirement("metadata.name", "NotIn", (name,)) for name in sorted(nodes)]
    return _template(replace(body, node_affinity=narrowed(body.node_affinity, fields=fields)))


def _template(body: _Body) -> Template:
    return Template(
        f"{body.labels[GANG_LABEL]}-{_digest(body)}", msgspec.json.encode(body, order="deterministic")
    )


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


def _body(
    group: Group,
    member: Member,
    marks: list[str],
    avoided: Mapping[str, LabelSelector],
    settings: GangSettings,
) -> _Body:
    placement = placement_of(member.placement)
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
    return _Body(
        group.key,
        {GANG_LABEL: group.uid, **dict.fromkeys(marks, "true")},
        {name: show(amount) for name, amount in requests_in(member.usage.amounts).items()},
        [{**msgspec.to_builtins(port), "containerPort": port.host_port} for port in placement.ports],
        narrowed(placement.node_affinity, [settings.node_groups] if settings.node_groups else []),
        terms,
        {
            "nodeSelector": placement.node_selector,
            "tolerations": placement.tolerations,
            "priorityClassName": settings.priority_class,
            "schedulerName": settings.scheduler_name or placement.scheduler_name,
        },
    )


def names_of(templates: Mapping[Template, int]) -> dict[str, Template]:
    """The name of each placeholder, with its template."""
    return {f"{each.prefix}-{index}": each for each, count in templates.items() for index in range(count)}


def pod_of(template: Template, name: str, image: str) -> Json:
    """The placeholder, as it is sent to the API server."""
    body = msgspec.json.decode(template.body, type=_Body)
    required = {"requiredDuringSchedulingIgnoredDuringExecution": body.anti_affinity}
    affinity = {
        "nodeAffinity": msgspec.json.decode(msgspec.json.encode(body.node_affinity)),
        "podAntiAffinity": required if body.anti_affinity else None,
    }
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
            "annotations": {f"{LABEL_PREFIX}pod-group": body.group, GROUP_NAME: PLACEHOLDER_GROUP},
        },
        "spec": {
            **body.spec,
            "affinity": affinity if any(affinity.values()) else None,
            "schedulingGates": [{"name": PLACEHOLDER_GATE}],
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 0,
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
        },
    }
