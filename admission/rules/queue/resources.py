"""Rules for a Queue's own weight and resources, which don't depend on its place in the tree."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import ROOT_QUEUE, Cluster
from admission.findings import Finding, key_path, quoted
from admission.kube import quantity
from admission.kube.quantity import show
from admission.kube.resource_names import is_integer_resource
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.queue.changes import changed_resources
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.volcano import versions

# The highest weight that Volcano's newest CRD accepts.
_MAX_WEIGHT = 65535


@rule("queue-weight", ENFORCE)
def weight(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A weight below 1.

    Queues share the cluster in proportion to their weights, so this one would get nothing. Use 1 or more.
    """
    if (value := request.obj.spec.weight) < 1:
        message = f"{value} is too low; use 1 to {_MAX_WEIGHT}"
        yield Finding("spec.weight", message, fault="too low", excess=1 - value)


@rule("queue-quantities", ENFORCE)
def quantities(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A quantity that is unreadable, negative, or a fraction of a device.

    One unreadable amount keeps Volcano's controller from listing any Queue. Write quantities such as 4, 500m
    or 16Gi, and whole numbers for devices.
    """
    for resources, path in RESOURCE_PATHS.items():
        for name, written in request.obj.spec.written(resources).items():
            amount = quantity.parse(written)
            if amount is None:
                problem = "is not a quantity such as 4, 500m or 16Gi"
            elif amount < 0:
                # The scheduler treats a capability of 0 cpu or memory as no limit.
                unset_by_zero = resources == "capability" and name in ("cpu", "memory")
                allowed = "more than 0, or remove it for no limit" if unset_by_zero else "0 or more"
                problem = f"is negative; use {allowed}"
            elif not quantity.is_whole(amount) and is_integer_resource(name):
                problem = "is a fraction, and this resource is counted in whole numbers"
            else:
                continue
            # An unreadable amount is refused on every version, because it keeps the controller from listing
            # Queues.
            lax = amount is not None and not cluster.settings.volcano.has(versions.QUEUE_AMOUNTS_CHECKED)
            # With an empty `fault` an update is compared by message, so it may keep an unreadable amount but
            # not change it to another.
            fault, excess = ("", 0) if amount is None else (problem, max(-amount, 0))
            yield Finding(key_path(path, name), f"{quoted(written)} {problem}", lax, fault, excess)


@rule("queue-resource-order", ENFORCE, until={(1, 12): WARN})
def resource_order(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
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
            message = (
                "has no deserved amount; if the scheduler runs the capacity plugin, set one at least as high"
            )
            yield Finding(path, message, advisory=True)


def _above(path: str, amount: int, limit_name: str, limit: int, along: str = "") -> Finding:
    message = f"{show(amount)} is more than {limit_name} {show(limit)}; lower it to {show(limit)}{along}"
    return Finding(path, message, fault=f"above {limit_name}", excess=amount - limit)


@rule("queue-root-protection", ENFORCE, until={(1, 10): OFF, (1, 14, 1): WARN})
def root_protection(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A change to root's resources.

    They cap every queue, so a slip stops the whole cluster. To allow it, run the webhook with
    `--enable-root-queue-protection=false`.
    """
    if request.obj.name == ROOT_QUEUE and request.old is not None and cluster.settings.root_queue_protection:
        for resources in changed_resources(request):
            message = "is fixed for root, unless the webhook runs with --enable-root-queue-protection=false"
            yield Finding(RESOURCE_PATHS[resources], message)
