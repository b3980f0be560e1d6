"""What is kept of Namespaces, and of the ResourceQuotas and LimitRanges in them."""

from collections.abc import Iterable, Mapping
from heapq import nsmallest

import msgspec

from admission import kinds
from admission.cluster.bounds import MAX_ENTRIES, bounded_amounts, bounded_name
from admission.cluster.cache import BY_NAMESPACE, Cache
from admission.kube.decoding import Json
from admission.kube.limit_ranges import CLAIM, CONTAINER, POD, Bounds
from admission.kube.quantity import Amounts
from admission.kube.scopes import Scope
from admission.kube.usage import ContainerDefaults, usage_key
from admission.volcano.names import QUEUE_NAME

_MAX_POLICY_LENGTH = 4096


class CachedNamespace(msgspec.Struct, frozen=True, gc=False):
    name: str
    # The queue that its annotation routes work to, if any.
    queue: str
    labels: Mapping[str, str] = {}
    deleting: bool = False
    # Its annotations for the API server's PodNodeSelector and PodTolerationRestriction plugins.
    node_selector: str = ""
    allowed_tolerations: str = ""


def _project_namespace(obj: Json) -> CachedNamespace:
    metadata = obj["metadata"]
    annotations = metadata.get("annotations") or {}
    # The API server sets the label with the name, but a Namespace in a file lacks it.
    labels = {"kubernetes.io/metadata.name": metadata["name"], **(metadata.get("labels") or {})}
    if len(labels) > MAX_ENTRIES:
        labels = {key: labels[key] for key in nsmallest(MAX_ENTRIES, labels, key=len)}
    return CachedNamespace(
        metadata["name"],
        bounded_name(annotations.get(QUEUE_NAME, "")),
        labels,
        bool(metadata.get("deletionTimestamp")),
        annotations.get("scheduler.alpha.kubernetes.io/node-selector", "")[:_MAX_POLICY_LENGTH],
        annotations.get("scheduler.alpha.kubernetes.io/tolerationsWhitelist", "")[:_MAX_POLICY_LENGTH],
    )


class QuotaLimit(msgspec.Struct, frozen=True, gc=False):
    # The resource as the quota spells it.
    name: str
    # The resource as a pod's usage spells it.
    key: str
    hard: int
    used: int


class CachedQuota(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    limits: tuple[QuotaLimit, ...]
    scopes: tuple[Scope, ...]


def _project_quota(obj: Json) -> CachedQuota | None:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    # The API server enforces the status. A quota in a file has none yet, and will get that of its spec.
    hard = bounded_amounts(status.get("hard") or (None if "uid" in metadata else spec.get("hard")))
    used = bounded_amounts(status.get("used"))
    limits = [
        QuotaLimit(n, key, amount, used.get(n, 0)) for n, amount in hard.items() if (key := usage_key(n))
    ]
    if not limits:
        return None
    scopes = [Scope(name, "Exists", ()) for name in spec.get("scopes") or ()]
    for term in (spec.get("scopeSelector") or {}).get("matchExpressions") or ():
        values = tuple(map(bounded_name, term.get("values") or ()))
        scopes.append(Scope(term["scopeName"], term["operator"], values))
    if sum(1 + len(scope.values) for scope in scopes) > MAX_ENTRIES:
        return None
    return CachedQuota(metadata.get("namespace", ""), metadata["name"], tuple(limits), tuple(scopes))


class CachedLimitRange(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    defaults: ContainerDefaults
    name: str = ""
    # The type of each item that has a minimum, a maximum or a ratio -> those bounds.
    bounds: dict[str, Bounds] = {}


def _project_limit_range(obj: Json) -> CachedLimitRange:
    requests: dict[str, int] = {}
    limits: dict[str, int] = {}
    bounds = {}
    # The API server takes one item of each type.
    for item in (obj.get("spec") or {}).get("limits") or ():
        allowed = [bounded_amounts(item.get(field)) for field in ("min", "max", "maxLimitRequestRatio")]
        if any(allowed) and item.get("type") in (CONTAINER, POD, CLAIM):
            bounds[item["type"]] = Bounds(*allowed)
        if item.get("type") == CONTAINER:
            # The API server has filled these in for a stored LimitRange, but not for one in a file.
            default = bounded_amounts(item.get("max")) | bounded_amounts(item.get("default"))
            limits |= default
            requests |= (
                bounded_amounts(item.get("min")) | default | bounded_amounts(item.get("defaultRequest"))
            )
    metadata, defaults = obj["metadata"], ContainerDefaults(requests, limits)
    return CachedLimitRange(metadata.get("namespace", ""), defaults, metadata.get("name", ""), bounds)


def least_defaults(ranges: Iterable[CachedLimitRange]) -> ContainerDefaults:
    """The lowest default for each resource. It is undefined which of several LimitRanges is applied."""
    defaults = [limit_range.defaults for limit_range in ranges]
    if len(defaults) == 1:
        return defaults[0]
    return ContainerDefaults(_least(d.requests for d in defaults), _least(d.limits for d in defaults))


def _least(candidates: Iterable[Amounts]) -> Amounts:
    least: dict[str, int] = {}
    for candidate in candidates:
        for name, amount in candidate.items():
            least[name] = min(amount, least.get(name, amount))
    return least


NAMESPACES: Cache[CachedNamespace] = Cache(
    kinds.NAMESPACE,
    _project_namespace,
    {"queue": lambda found: (found.queue,) if found.queue else ()},
    metadata_only=True,
)
QUOTAS: Cache[CachedQuota] = Cache(kinds.QUOTA, _project_quota, BY_NAMESPACE)
LIMIT_RANGES: Cache[CachedLimitRange] = Cache(kinds.LIMIT_RANGE, _project_limit_range, BY_NAMESPACE)
