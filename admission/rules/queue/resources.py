"""Rules for a Queue's own weight and resources, which don't depend on its place in the tree."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, WARN, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.kube import quantity
from admission.kube.quantity import show
from admission.kube.resource_names import is_integer_resource
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.volcano import versions

# The highest weight that Volcano's newest CRD accepts.
_MAX_WEIGHT = 65535


@rule("queue-weight", ENFORCE, added=False)
def weight(request: Request[Queue], cluster: Cluster) -> Findings:
    """A weight below 1.

    Queues share the cluster in proportion to their weights, so this one would get nothing. Use 1 or more.
    """
    if (value := request.obj.spec.weight) < 1:
        problem = f"{value} is too low"
        yield Finding("spec.weight", problem, f"use 1 to {_MAX_WEIGHT}", fault="too low", excess=1 - value)


@rule("queue-quantities", ENFORCE, added=False)
def quantities(request: Request[Queue], cluster: Cluster) -> Findings:
    """A quantity that is unreadable, negative, or a fraction of a device.

    One unreadable amount keeps Volcano's controller from listing any Queue. Write quantities such as 4, 500m
    or 16Gi, and whole numbers for devices.
    """
    for resources, path in RESOURCE_PATHS.items():
        for name, written in request.obj.spec.written(resources).items():
            amount = quantity.parse(written)
            if amount is None:
                # It is refused on every version, because it keeps the controller from listing Queues. With no
                # `fault`, an update may keep an unreadable amount but not change it to another.
                yield Finding(
                    key_path(path, name), f"{quoted(written)} is not a quantity such as 4, 500m or 16Gi"
                )
                continue
            if amount < 0:
                # The scheduler treats a capability of 0 cpu or memory as no limit.
                unset_by_zero = resources == "capability" and name in ("cpu", "memory")
                allowed = "more than 0, or remove it for no limit" if unset_by_zero else "0 or more"
                problem, way_out = "is negative", f"use {allowed}"
            elif not quantity.is_whole(amount) and is_integer_resource(name):
                problem, way_out = "is a fraction, and this resource is counted in whole numbers", ""
            else:
                continue
            yield Finding(
                key_path(path, name),
                f"{quoted(written)} {problem}",
                way_out,
                advisory=not cluster.settings.volcano.has(versions.QUEUE_AMOUNTS_CHECKED),
                fault=problem,
                excess=max(-amount, 0),
            )


@rule("queue-resource-order", ENFORCE, added=False, until={(1, 12): WARN})
def resource_order(request: Request[Queue], cluster: Cluster) -> Findings:
    """A guarantee above deserved, or deserved above capability.

    A queue can't be promised more than it may use. For each resource, keep guarantee <= deserved <=
    capability.
    """
    spec = request.obj.spec
    if not (spec.deserved or spec.guarantee.resource):
        return
    capability, deserved = spec.amounts("capability"), spec.amounts("deserved")
    guarantee = spec.amounts("guarantee")
    for name, amount in deserved.items():
        if amount > capability.get(name, amount):
            along = " along with the guarantee" if guarantee.get(name, 0) > capability[name] else ""
            yield _above(
                key_path("spec.deserved", name), amount, "the capability of", capability[name], along
            )
    for name, amount in guarantee.items():
        path = key_path("spec.guarantee.resource", name)
        if name in deserved:
            if amount > deserved[name]:
                yield _above(path, amount, "the deserved", deserved[name])
        elif amount > capability.get(name, amount):
            yield _above(path, amount, "the capability of", capability[name])
        elif amount > 0 and cluster.settings.volcano.has(versions.QUEUE_HAS_DESERVED):
            problem = "has no deserved amount"
            yield Finding(
                path,
                problem,
                "if the scheduler runs the capacity plugin, set one at least as high",
                advisory=True,
            )


def _above(path: str, amount: int, limit_name: str, limit: int, along: str = "") -> Finding:
    problem = f"{show(amount)} is more than {limit_name} {show(limit)}"
    return Finding(
        path, problem, f"lower it to {show(limit)}{along}", fault=f"above {limit_name}", excess=amount - limit
    )
