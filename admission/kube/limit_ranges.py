"""A LimitRange's minimums, maximums and ratios, and the pods and claims that they refuse.

A finding's path is relative to the pod template.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from admission import kinds
from admission.findings import Finding, Findings, Subject, Wording, inside, key_path, printable, quoted
from admission.kube.model import PersistentVolumeClaimSpec
from admission.kube.quantity import MILLI, UNIT, Amounts, amounts, show
from admission.kube.resource_names import is_extended, is_hugepages
from admission.kube.usage import ContainerDefaults, ContainerSize, PodShape, pod_totals

_LIMIT_RANGES = Subject(kinds.LIMIT_RANGE)
CONTAINER, POD, CLAIM = "Container", "Pod", "PersistentVolumeClaim"
# The words for a LimitRange that is given without its name.
UNNAMED = "a LimitRange (see `kubectl describe limits`)"
_NO_NAMES: frozenset[str] = frozenset()


class Bounds(msgspec.Struct, frozen=True, gc=False):
    """What one item of a LimitRange allows."""

    min: Amounts
    max: Amounts
    # The highest ratio of a limit to its request.
    ratio: Amounts


class LimitRange(Protocol):
    """A LimitRange, as far as this module reads it."""

    @property
    def name(self) -> str: ...
    @property
    def defaults(self) -> ContainerDefaults: ...
    @property
    def bounds(self) -> dict[str, Bounds]:
        """The type of each item that has bounds -> those bounds."""


def pod_violations(
    pod: PodShape, ranges: Sequence[LimitRange], *, all_ranges: bool, pod_level: bool
) -> Findings:
    """Each reason for which the pod is sure to be refused in a namespace with these LimitRanges.

    Without `all_ranges`, one that we can't see may have defaults, so only written values are judged.
    Pass `pod_level=False` for a cluster that drops pod-level resources.
    """
    defaults, disputed = _merged_defaults(ranges)
    # The resources whose amount in some container depends on which LimitRange is applied first.
    unknown_in_pod: set[str] = set()
    for position, container in enumerate(pod.containers):
        unknown = {name for name in disputed if name not in container.limits} if disputed else _NO_NAMES
        unknown_in_pod |= unknown
        for finding in _container_violations(container, ranges, defaults, unknown, all_ranges=all_ranges):
            init_containers = sum(not each.is_app for each in pod.containers)
            place = (
                f"containers[{position - init_containers}]"
                if container.is_app
                else f"initContainers[{position}]"
            )
            yield inside(f"spec.{place}", finding)
    totals = None
    for each in ranges:
        if (bounds := each.bounds.get(POD)) is not None:
            totals = totals or pod_totals(pod, defaults, pod_level=pod_level)
            judged = _Judged(
                "spec.containers", each.name, "pod", _in_millis(totals[0]), _in_millis(totals[1])
            )
            if not all_ranges:
                # Further defaults could only raise the pod's totals.
                bounds = Bounds({}, bounds.max, {})
            yield from judged.against(bounds, unknown_in_pod, all_ranges=all_ranges)


def _container_violations(
    written: ContainerSize,
    ranges: Sequence[LimitRange],
    defaults: ContainerDefaults,
    unknown: Collection[str],
    *,
    all_ranges: bool,
) -> Findings:
    # A container's own limit stands in for a request before a default does.
    requests = _in_millis({**defaults.requests, **written.limits, **written.requests})
    limits = _in_millis({**defaults.limits, **written.limits})
    if not written.requests.keys() <= written.limits.keys():
        yield from _against_default_limits(written, limits, unknown)
    if all_ranges and not defaults.requests.keys() <= limits.keys():
        yield from _default_requests_without_limit(defaults, limits)
    for each in ranges:
        if (bounds := each.bounds.get(CONTAINER)) is not None:
            judged = _Judged("resources", each.name, "container", requests, limits)
            yield from judged.against(bounds, unknown, all_ranges=all_ranges)


def claim_violations(claim: PersistentVolumeClaimSpec, ranges: Sequence[LimitRange]) -> Findings:
    """Each reason for which a new claim would be refused. The path is relative to the claim's spec."""
    requests = amounts(claim.resources.requests)
    for each in ranges:
        if (bounds := each.bounds.get(CLAIM)) is not None and "storage" in requests:
            yield from _Judged("resources", each.name, "claim", requests, {}).against(
                bounds, (), all_ranges=False
            )


def _merged_defaults(ranges: Sequence[LimitRange]) -> tuple[ContainerDefaults, Collection[str]]:
    """The defaults of all the LimitRanges, and the resources on which two of them disagree."""
    if len(ranges) == 1:
        return ranges[0].defaults, ()
    merged: tuple[dict[str, int], dict[str, int]] = {}, {}
    disputed = set()
    for each in ranges:
        for known, more in zip(merged, (each.defaults.requests, each.defaults.limits), strict=True):
            disputed |= {name for name, amount in more.items() if known.setdefault(name, amount) != amount}
    return ContainerDefaults(*merged), disputed


def _in_millis(exact: Amounts) -> Amounts:
    """The API server rounds each amount in a pod up to a thousandth."""
    return {name: amount + -amount % MILLI for name, amount in exact.items()}


def _needs_equal_limit(resource: str) -> bool:
    """Whether a request for the resource is valid only beside a limit of the same amount."""
    return is_extended(resource) or is_hugepages(resource)


def _default_requests_without_limit(defaults: ContainerDefaults, limits: Amounts) -> Findings:
    """Devices that a LimitRange's `min` or `defaultRequest` asks for, and that nothing gives a limit."""
    for name, request in defaults.requests.items():
        if name not in limits and _needs_equal_limit(name):
            yield Finding(
                key_path("resources.limits", name),
                f"the namespace's LimitRange fills in a request of {show(request)}, which is not valid"
                " without a limit",
                f"set the limit to {show(request)}",
                subject=_LIMIT_RANGES,
            )


def _against_default_limits(written: ContainerSize, limits: Amounts, unknown: Collection[str]) -> Findings:
    """Requests that become invalid beside the limit that a LimitRange fills in."""
    for name, request in _in_millis(written.requests).items():
        if name in written.limits or name in unknown or (limit := limits.get(name)) is None:
            continue
        if request > limit or (request < limit and _needs_equal_limit(name)):
            yield Finding(
                key_path("resources.requests", name),
                f"{show(request)} is not valid beside {show(limit)}, the default limit from the namespace's"
                " LimitRange",
                f"set the limit to {show(request)}",
                subject=_LIMIT_RANGES,
            )


class _Judged(msgspec.Struct, frozen=True, gc=False):
    """The requests and limits of a container, a pod or a claim, to be held to one LimitRange."""

    path: str
    limit_range: str
    noun: str
    requests: Amounts
    limits: Amounts

    def against(self, bounds: Bounds, unknown: Collection[str], *, all_ranges: bool) -> Findings:
        """At most one finding for each resource. A missing value is one only with `all_ranges`."""
        for name in {**bounds.min, **bounds.max, **bounds.ratio}:
            if name in unknown:
                continue
            problem = self._out_of_bounds(name, bounds) or (all_ranges and self._lacks_value(name, bounds))
            if problem:
                named = f"LimitRange {quoted(self.limit_range)}" if self.limit_range else UNNAMED
                yield Finding(self.path, f"{named} {problem[0]}", problem[1], subject=_LIMIT_RANGES)

    def _out_of_bounds(self, name: str, bounds: Bounds) -> Wording | None:
        request, limit = self.requests.get(name), self.limits.get(name)
        for kind, amount in (("request", request), ("limit", limit)):
            if amount is None:
                continue
            if amount < bounds.min.get(name, amount):
                return (
                    f"demands at least {show(bounds.min[name])} {self._has(name, kind, amount)}",
                    "raise it",
                )
            if amount > bounds.max.get(name, amount):
                return f"allows at most {show(bounds.max[name])} {self._has(name, kind, amount)}", "lower it"
        if name in bounds.ratio and request is not None and limit is not None:
            ratio = bounds.ratio[name]
            if not (request and limit) or _exceeds(limit, request, ratio):
                return (
                    f"allows a {self.noun}'s {printable(name)} limit to be {ratio / UNIT:g} times its"
                    f" request, and this has {show(limit)} for {show(request)}",
                    "bring them closer, above 0",
                )
        return None

    def _has(self, name: str, kind: str, amount: int) -> str:
        return f"{printable(name)} for a {self.noun}, and this one's {kind} is {show(amount)}"

    def _lacks_value(self, name: str, bounds: Bounds) -> Wording | None:
        for kind, values, bound in (
            ("request", self.requests, bounds.min),
            ("limit", self.limits, bounds.max),
        ):
            if name not in values and (name in bound or name in bounds.ratio):
                return f"demands a {printable(name)} {kind} of each {self.noun}, and this has none", "set one"
        return None


def _exceeds(limit: int, request: int, ratio: int) -> bool:
    """Whether a ratio is too high. The API server compares floats, which decides some exact ties."""
    return limit / request * 1000 > -(-ratio // MILLI)
