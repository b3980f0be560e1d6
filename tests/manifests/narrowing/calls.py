"""Seeded objects to store, sound and damaged, and dry-run calls to the API server about them."""

import copy
from typing import NamedTuple

from loadtests import objects
from loadtests.sandbox.api import Json
from tests import builders
from tests.builders import GATE, GROUP_NAME, MAX_UNAVAILABLE, MIN_AVAILABLE, QUEUE_NAME, RESOURCE_GROUP
from tests.cases.model import NEW, Scene
from tests.differential.generators import jobs, other_kinds, queues, syntax

_MERGE = "application/merge-patch+json"
_CLOSED_BY_PARENT = "volcano.sh/closed-by-parent"
_ANNOTATIONS = {
    "note": "edited",
    QUEUE_NAME: "absent",
    _CLOSED_BY_PARENT: "true",
    builders.HIERARCHY: "eng/a",
    builders.WEIGHTS: "1/x",
    builders.MAX_JOBS: "many",
    builders.ALLOWED: "team-a",
}
# The kustomize components that skip what they can, but keep the pod hook.
WITH_POD_HOOK = ("narrow/updates", "narrow/pods")


class Call(NamedTuple):
    """A dry-run request. `obj` gives its path, and `body` is what is sent."""

    method: str
    obj: Json
    body: Json | None = None
    subresource: str = ""

    def send(self, api):
        path = api.collection_path(self.obj) if self.method == "POST" else api.path(self.obj)
        content_type = _MERGE if self.method == "PATCH" else "application/json"
        return api.request(self.method, f"{path}{self.subresource}?dryRun=All", self.body, content_type)


def create(obj):
    return Call("POST", obj, obj)


def patch(obj, change, subresource=""):
    return Call("PATCH", obj, change, subresource)


def job_template(spec):
    kind = {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobTemplate"}
    return kind | {"metadata": {"name": "step"}, "spec": spec}


def population(dice, each):
    """A tree of Queues, and `each` objects from every generator. Most have faults, or lack defaults."""
    tree = queues.tree(dice, NEW)
    scene = Scene(tuple(tree))
    generators = (
        *(jobs.mutate, jobs.validate, queues.mutate),
        *(other_kinds.cron_job, other_kinds.job_flow, other_kinds.hyper_node),
    )
    made = [generate(dice, scene, NEW).obj for generate in generators for _ in range(each)]
    made += [job_template(jobs.validate(dice, scene, NEW).obj["spec"]) for _ in range(each)]
    for number, obj in enumerate(made):
        annotations = obj["metadata"].get("annotations", {}) | dice.some(0.1, **_ANNOTATIONS)
        obj["metadata"] = {"name": f"object-{number}", "annotations": annotations}
        if dice.chance(0.1):
            obj["spec"] = dice.pick(None, {})
    return [queue for queue in tree if queue["metadata"]["name"] not in ("root", "default")] + made


def about(dice, stored, others):
    """Calls about a stored object. `others` are of the same kind, and lend their specs."""
    metadata = stored["metadata"]
    key = dice.choice([*_ANNOTATIONS, *metadata.get("annotations", ())])
    other_spec = dice.choice(others).get("spec")
    without_status = {name: value for name, value in stored.items() if name != "status"}
    return [
        patch(stored, {"metadata": {"labels": {"edited": "yes"}}}),
        patch(stored, {"metadata": {"finalizers": ["example.com/hold"]}}),
        patch(stored, {"metadata": {"annotations": dice.pick(None, {key: None}, {key: "1"}, _ANNOTATIONS)}}),
        Call("PUT", stored, builders.labelled(without_status)),
        Call("PUT", stored, stored | {"spec": other_spec}),
        *(Call("PUT", stored, stored | {"spec": _edited(dice, stored.get("spec"))}) for _ in range(2)),
        dice.pick(
            Call("DELETE", stored),
            patch(stored, {"spec": None}),
            patch(stored, {"status": {"state": None}}, "/status"),
            create(without_status | {"metadata": {"name": "copy"}}),
        ),
    ]


def _edited(dice, spec):
    """The spec with one value, at any depth, dropped or replaced."""
    spec = copy.deepcopy(spec)
    if places := list(_places(spec)):
        holder, key = dice.choice(places)
        if dice.chance(0.5):
            del holder[key]
        else:
            holder[key] = dice.pick(None, 0, 1, 1.0, -1, "1", "", True, False, [], {}, str(holder[key]))
    return spec


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def pod(dice, queue_names, group_names):
    annotations = dice.some(0.15, **{key: syntax.budget(dice) for key in (MIN_AVAILABLE, MAX_UNAVAILABLE)})
    annotations |= dice.some(
        0.5,
        **{
            GROUP_NAME: dice.pick(*group_names, "absent", "", ""),
            QUEUE_NAME: dice.pick(*queue_names, "absent", ""),
        },
    )
    annotations |= dice.some(0.2, **{GATE: "true", RESOURCE_GROUP: "claimed"})
    metadata = {"annotations": annotations} if annotations or dice.chance(0.5) else {}
    return objects.pod("new", metadata, schedulerName=dice.word("volcano volcano volcano default-scheduler"))
