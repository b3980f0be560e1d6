"""Shares what is left of a PodGroup's `minResources` among the members that have no pod yet."""

from itertools import pairwise

from admission.kube.quantity import MILLI, UNIT, Amounts, parse
from admission.kube.resource_names import is_extended, is_hugepages, is_scheduled
from admission.kube.usage import PODS, Usage
from admission.scale_up.members import ANYWHERE, MAX_RESOURCES, Member


def rest_of(min_resources: Amounts, taken: Amounts) -> dict[str, int]:
    """The requests in `minResources` that go beyond `taken`. A name may start with `requests.`."""
    stated = {name.removeprefix("requests."): amount for name, amount in min_resources.items()}
    return {
        name: amount - taken.get(name, 0)
        for name, amount in stated.items()
        if name != PODS
        and not name.startswith("limits.")
        and is_scheduled(name)
        and amount > taken.get(name, 0)
    }


def shares_of(rest: Amounts, missing: int) -> list[tuple[int, Member]]:
    """The missing members, with the number of each. Devices and huge pages are dealt out whole."""
    each, with_one_more = {}, {}
    for name, amount in rest.items():
        step = _step(name)
        steps, left_over = divmod(amount // step, missing)
        each[name] = steps * step
        with_one_more[name] = left_over if is_extended(name) or is_hugepages(name) else 0
    shares = []
    placement = ANYWHERE if len(rest) <= MAX_RESOURCES else b""
    for first, end in pairwise(sorted({0, *with_one_more.values(), missing})):
        amounts = {name: each[name] + _step(name) * (first < with_one_more[name]) for name in rest}
        shares.append((end - first, Member(Usage({**amounts, PODS: UNIT}), placement, {})))
    return shares


def _step(resource: str) -> int:
    """The smallest amount of the resource that a pod can ask for."""
    if is_hugepages(resource):
        return max(parse(resource.removeprefix("hugepages-")) or 0, UNIT)
    return MILLI if resource == "cpu" else UNIT
