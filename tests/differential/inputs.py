"""What the listed differences ask about a request and its scene."""

import copy
import re

from admission.kube import quantity
from admission.rules.job.volumes import strip_generated_names
from tests.builders import GATE, HIERARCHY, WEIGHTS
from tests.cases.meaning import meaning
from tests.cases.model import NEW


def annotations_of(obj):
    return obj["metadata"].get("annotations", {})


def tasks_of(ask):
    return ask.obj["spec"]["tasks"]


def holders_of(ask):
    """For a Job's update, its spec and each task, new beside old."""
    if ask.old is None:
        return []
    return zip([ask.obj["spec"], *tasks_of(ask)], [ask.old["spec"], *ask.old["spec"]["tasks"]], strict=False)


def faulty_fields(path, obj, scene):
    """The fields for which a create of the object is refused, without their indexes."""
    obj = copy.deepcopy(obj)
    # A claim's name beside its spec is a fault only in a new Job.
    strip_generated_names(obj)
    refusals = scene.judge(NEW)(path, obj).verdict.refusals
    return {re.sub(r"\[\d+\]", "", problem.finding.path) for problem in refusals}


def guarantee_of(spec):
    return spec.get("guarantee", {}).get("resource", {})


def _judged_part(obj, *but):
    spec = {name: value for name, value in obj["spec"].items() if name not in but}
    if obj["kind"] == "Queue":
        spec |= {"parent": spec.get("parent") or "root"}
    return meaning(spec), [annotations_of(obj).get(key) for key in (HIERARCHY, WEIGHTS)]


def same_but(ask, *fields):
    return ask.operation == "UPDATE" and _judged_part(ask.obj, *fields) == _judged_part(ask.old, *fields)


def is_gated(ask, scene):
    return scene.settings.get("queue_allocation_gate") and annotations_of(ask.obj).get(GATE) == "true"


def annotation_lists(scene):
    """For each resource group that matches by annotation, its pairs of key and value."""
    matches = [group.get("object", {}) for group in scene.resource_groups or ()]
    lists = [match["value"] for match in matches if match.get("key") == "annotation"]
    return [[tuple(map(str.strip, text.split(":", 1))) for text in texts] for texts in lists]


def group_of(ask, scene):
    """The pod's resource group, found by the same test that our server applies."""
    groups = zip(
        scene.resource_groups or (), scene.judge(NEW).stores.cluster.settings.resource_groups, strict=True
    )
    place = ask.obj["metadata"].get("namespace", "default")
    return next((written for written, read in groups if read.matches(place, annotations_of(ask.obj))), {})


def has_huge_amount(ask, scene):
    """Whether the Queue, or one on its branch, has an amount whose thousandths don't fit in 64 bits."""
    if ask.obj is None:
        return False
    name = ask.obj["metadata"]["name"]
    specs = {key: queue["spec"] for key, queue in (scene.stored("Queue") | {name: ask.obj}).items()}

    def line(key):
        found = []
        while key in specs and key != "root" and key not in found:
            found.append(key)
            key = specs[key].get("parent")
        return found

    parent = set(line(name)[1:2])
    related = {name, *line(name)}
    related |= {key for key in specs if name in line(key) or specs[key].get("parent") in parent}
    return any(
        resource != "memory" and quantity.parse(text) >= 2**63 * quantity.MILLI
        for spec in (specs[key] for key in related)
        for amounts in (spec.get("capability", {}), spec.get("deserved", {}), guarantee_of(spec))
        for resource, text in amounts.items()
    )
