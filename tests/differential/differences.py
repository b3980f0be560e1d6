"""The listed differences. Each is recognised by its direction and by a test of the input alone."""

from collections import Counter
from typing import NamedTuple

from admission.kube import quantity
from admission.volcano.gosyntax import duration
from tests.builders import (
    GROUP_NAME,
    HIERARCHY,
    MAX_UNAVAILABLE,
    MIN_AVAILABLE,
    QUEUE_NAME,
    SCHEDULER,
    WEIGHTS,
)
from tests.cases.meaning import ADMITTED, PATCH, REFUSED
from tests.cases.model import BOTH, NEW, OLD
from tests.differential.inputs import (
    annotation_lists,
    annotations_of,
    faulty_fields,
    group_of,
    guarantee_of,
    has_huge_amount,
    holders_of,
    is_gated,
    same_but,
    tasks_of,
)


class Difference(NamedTuple):
    direction: str
    paths: tuple
    versions: tuple
    recognise: object


DIFFERENCES = {}


def _listed(direction, *paths, versions=BOTH):
    def add(recognise):
        DIFFERENCES[recognise.__name__.replace("_", "-")] = Difference(direction, paths, versions, recognise)
        return recognise

    return add


def explaining(ask, scene, version, direction):
    """The IDs of the differences that account for a disagreement in that direction."""
    return [
        name
        for name, listed in DIFFERENCES.items()
        if (direction, ask.path in listed.paths, version in listed.versions) == (listed.direction, True, True)
        and listed.recognise(ask, scene)
    ]


@_listed(ADMITTED, "/jobs/validate", "/podgroups/validate", "/pods/validate")
def queue_without_state(ask, scene):
    name = ask.obj["spec"].get("queue") or annotations_of(ask.obj).get(QUEUE_NAME)
    if group := scene.stored("PodGroup").get(annotations_of(ask.obj).get(GROUP_NAME)):
        name = group["spec"].get("queue")
    queue = scene.stored("Queue").get(name)
    return ask.operation == "CREATE" and queue is not None and not queue["status"]["state"]


@_listed(
    ADMITTED, *(f"/{kind}/validate" for kind in ("jobs", "queues", "cronjobs", "jobflows", "hypernodes"))
)
def unchanged_spec(ask, scene):
    return same_but(ask)


@_listed(
    ADMITTED, *(f"/{kind}/validate" for kind in ("jobs", "queues", "cronjobs", "jobflows", "hypernodes"))
)
def old_fault(ask, scene):
    if ask.operation != "UPDATE":
        return False
    now, before = (faulty_fields(ask.path, obj, scene) for obj in (ask.obj, ask.old))
    return bool(now) and now <= before


@_listed(ADMITTED, "/jobs/validate")
def default_max_retry(ask, scene):
    # Losing it is refused too, but by an added rule, which only warns of generated requests.
    return any({old.get("maxRetry", 0), new.get("maxRetry", 0)} == {0, 3} for new, old in holders_of(ask))


@_listed(ADMITTED, "/jobs/mutate", "/queues/mutate", "/podgroups/mutate")
def update_defaults(ask, scene):
    return ask.operation == "UPDATE"


@_listed(ADMITTED, "/jobs/mutate")
def duration_refused_later(ask, scene):
    spec = ask.obj["spec"]
    policies = [policy for holder in (spec, *tasks_of(ask)) for policy in holder.get("policies", ())]
    texts = [spec.get("runningEstimate", "0"), *(policy.get("timeout", "0") for policy in policies)]
    return any(duration.parse(text) is None for text in texts)


@_listed(ADMITTED, "/jobs/validate")
def repeated_dependency(ask, scene):
    lists = (task.get("dependsOn", {}).get("name", ()) for task in tasks_of(ask))
    return ask.operation == "CREATE" and any(len(set(targets)) < len(targets) for targets in lists)


@_listed(ADMITTED, "/jobs/validate")
def newer_pod_template(ask, scene):
    containers = (each for task in tasks_of(ask) for each in task["template"]["spec"]["containers"])
    return any(" " in variable["name"] for each in containers for variable in each.get("env", ()))


@_listed(ADMITTED, "/jobs/validate")
def replicas_overflow(ask, scene):
    return sum(task["replicas"] for task in tasks_of(ask)) >= 2**31


@_listed(ADMITTED, "/queues/mutate")
def queue_without_spec(ask, scene):
    return "spec" not in ask.obj


@_listed(ADMITTED, "/queues/validate")
def closing_or_unknown_queue(ask, scene):
    return ask.operation == "UPDATE" and ask.obj["status"]["state"] in ("Closing", "Unknown")


@_listed(ADMITTED, "/queues/validate")
def delete_uncached_queue(ask, scene):
    return ask.operation == "DELETE" and ask.old["metadata"]["name"] not in scene.stored("Queue")


@_listed(ADMITTED, "/queues/validate", versions=(NEW,))
def guarantee_without_deserved(ask, scene):
    spec = (ask.obj or {}).get("spec", {})
    alone = {name: text for name, text in guarantee_of(spec).items() if name not in spec.get("deserved", {})}
    limits = {**alone, **spec.get("capability", {})}
    return alone and all(quantity.parse(text) <= quantity.parse(limits[name]) for name, text in alone.items())


@_listed(ADMITTED, "/queues/validate", versions=(NEW,))
def scheduler_updates_root(ask, scene):
    is_root = (ask.obj or ask.old)["metadata"]["name"] == "root"
    return is_root and ask.user == SCHEDULER and same_but(ask, "deserved", "guarantee")


@_listed(ADMITTED, "/queues/validate", versions=(NEW,))
def children_sum_to_nothing(ask, scene):
    if ask.obj is None:
        return False
    name, parent = ask.obj["metadata"]["name"], ask.obj["spec"].get("parent")
    queues = scene.stored("Queue") | {name: ask.obj}
    for holder in {name, parent} & queues.keys() - {"root"}:
        children = [queue["spec"] for queue in queues.values() if queue["spec"].get("parent") == holder]
        for amounts in (guarantee_of, lambda spec: spec.get("deserved", {})):
            totals = Counter()
            for child in children:
                totals.update({resource: quantity.parse(text) for resource, text in amounts(child).items()})
            unlisted = totals.keys() - amounts(queues[holder]["spec"]).keys() - {"cpu", "memory"}
            if any(totals[resource] <= 0 for resource in unlisted):
                return True
    return False


@_listed(ADMITTED, "/queues/validate", versions=(OLD,))
def hierarchy_text_prefix(ask, scene):
    if ask.obj is None or not annotations_of(ask.obj).keys() & {HIERARCHY, WEIGHTS}:
        return False
    path = annotations_of(ask.obj).get(HIERARCHY, "")
    others = (queue for name, queue in scene.stored("Queue").items() if name != ask.obj["metadata"]["name"])
    longer = [
        other for queue in others if (other := annotations_of(queue).get(HIERARCHY, "")).startswith(path)
    ]
    return any(longer) and not any(other.startswith(f"{path}/") for other in longer)


@_listed(ADMITTED, "/hypernodes/validate", versions=(NEW,))
def script_of_several_words(ask, scene):
    return "p{Old_Italic}" in str(ask.obj["spec"]["members"])


@_listed(ADMITTED, "/hypernodes/validate", versions=(NEW,))
def huge_pattern(ask, scene):
    return len(str(ask.obj["spec"]["members"])) > 2000


@_listed(REFUSED, "/jobs/validate", versions=(NEW,))
def negative_count(ask, scene):
    fields = ("replicas", "minAvailable", "maxRetry", "ttlSecondsAfterFinished")
    holders = (ask.obj["spec"], *tasks_of(ask))
    return ask.operation == "CREATE" and any(holder.get(f, 0) < 0 for holder in holders for f in fields)


@_listed(REFUSED, "/jobs/validate", versions=(NEW,))
def task_name(ask, scene):
    return ask.operation == "CREATE" and any("." in task["name"] for task in tasks_of(ask))


@_listed(REFUSED, "/queues/validate", versions=(NEW,))
def queue_weight(ask, scene):
    return ask.obj and ask.obj["spec"]["weight"] < 1


@_listed(REFUSED, "/queues/validate", versions=(NEW,))
def queue_cycle(ask, scene):
    if ask.obj is None:
        return False
    stored, ancestor = scene.stored("Queue"), ask.obj["spec"].get("parent")
    while ancestor in stored and ancestor != "root":
        ancestor = stored[ancestor]["spec"].get("parent", "root")
        if ancestor == ask.obj["metadata"]["name"]:
            return True
    return False


@_listed(REFUSED, "/queues/validate", versions=(NEW,))
def huge_amount_refused(ask, scene):
    return has_huge_amount(ask, scene)


@_listed(ADMITTED, "/queues/validate", versions=(NEW,))
def huge_amount_admitted(ask, scene):
    return has_huge_amount(ask, scene)


@_listed(REFUSED, "/pods/validate", versions=(OLD,))
def budget_overflow(ask, scene):
    texts = (annotations_of(ask.obj).get(key, "") for key in (MIN_AVAILABLE, MAX_UNAVAILABLE))
    return any(text.isdigit() and int(text) > 2**32 for text in texts)


@_listed(PATCH, "/jobs/mutate")
def unknown_fields(ask, scene):
    return any("fromTheFuture" in task for task in tasks_of(ask))


@_listed(PATCH, "/podgroups/mutate", versions=(NEW,))
def empty_group_queue(ask, scene):
    return not ask.obj["spec"].get("queue")


@_listed(PATCH, "/podgroups/mutate")
def empty_namespace_queue(ask, scene):
    namespace = scene.stored("Namespace").get(ask.obj["metadata"].get("namespace"))
    return namespace is not None and annotations_of(namespace).get(QUEUE_NAME) == ""


@_listed(PATCH, "/queues/mutate")
def rootless_hierarchy(ask, scene):
    top = annotations_of(ask.obj).get(HIERARCHY, "").partition("/")[0]
    return top.startswith("root") and top != "root"


@_listed(PATCH, "/pods/mutate", versions=(NEW,))
def gate_of_another_scheduler(ask, scene):
    scheduler = group_of(ask, scene).get("schedulerName", ask.obj["spec"]["schedulerName"])
    return is_gated(ask, scene) and scheduler not in scene.settings.get("scheduler_names", ["volcano"])


@_listed(PATCH, "/pods/mutate", versions=(NEW,))
def gate_without_conf(ask, scene):
    return is_gated(ask, scene) and scene.resource_groups is None


@_listed(PATCH, "/pods/mutate")
def several_annotation_values(ask, scene):
    later = (pair for pairs in annotation_lists(scene) for pair in set(pairs) - dict(pairs[::-1]).items())
    return any(annotations_of(ask.obj).get(key) == value for key, value in later)


@_listed(PATCH, "/pods/mutate")
def empty_annotation_value(ask, scene):
    pairs = (pair for pairs in annotation_lists(scene) for pair in pairs)
    return any(not value and key not in annotations_of(ask.obj) for key, value in pairs)


@_listed(PATCH, "/pods/mutate")
def toleration_seconds(ask, scene):
    return any("tolerationSeconds" in each for each in group_of(ask, scene).get("tolerations", ()))
