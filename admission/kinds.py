"""The kinds of objects that we review or read, each described once. Every other table of kinds is derived."""

from collections.abc import Mapping
from typing import NamedTuple

from informers.resource import Resource


class ApiKind(NamedTuple):
    """A kind of object, as the API server and kubectl know it."""

    api_version: str
    kind: str
    plural: str
    short_names: tuple[str, ...] = ()
    namespaced: bool = True
    has_status_subresource: bool = True
    # For a kind whose fields `volcano/schema/` describes, the first release of Volcano that has it.
    since: tuple[int, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        """The `apiVersion` and `kind` of its objects."""
        return self.api_version, self.kind

    @property
    def type_fields(self) -> dict[str, str]:
        return {"apiVersion": self.api_version, "kind": self.kind}

    def describes(self, obj: Mapping[str, object]) -> bool:
        """Whether an object, or a reference to one, is of this kind."""
        return (obj.get("apiVersion"), obj.get("kind")) == self.key

    def within(self, namespace: str = "", field_selector: str = "") -> Resource:
        """Its objects in a namespace, or in the whole cluster."""
        return Resource(self.api_version, self.plural, namespace if self.namespaced else "", field_selector)

    def is_spelled(self, word: str) -> bool:
        """Whether kubectl would take the word for this kind, as in `vcjob` or `jobs.batch.volcano.sh`."""
        name, _, qualifier = word.lower().partition(".")
        group, _, version = self.api_version.rpartition("/")
        is_ours = qualifier in ("", group, f"{version}.{group}")
        return is_ours and name in (self.kind.lower(), self.plural, *self.short_names)


_BATCH, _FLOW = "batch.volcano.sh/v1alpha1", "flow.volcano.sh/v1alpha1"
_SCHEDULING, _TOPOLOGY = "scheduling.volcano.sh/v1beta1", "topology.volcano.sh/v1alpha1"

JOB = ApiKind(_BATCH, "Job", "jobs", ("vcjob", "vj"), since=(1, 8))
CRON_JOB = ApiKind(_BATCH, "CronJob", "cronjobs", ("cronvcjob",), since=(1, 13))
JOB_FLOW = ApiKind(_FLOW, "JobFlow", "jobflows", ("jf",), since=(1, 8))
JOB_TEMPLATE = ApiKind(_FLOW, "JobTemplate", "jobtemplates", ("jt",), since=(1, 8))
POD_GROUP = ApiKind(
    _SCHEDULING,
    "PodGroup",
    "podgroups",
    ("pg", "podgroup-v1beta1"),
    has_status_subresource=False,
    since=(1, 8),
)
QUEUE = ApiKind(_SCHEDULING, "Queue", "queues", ("q",), namespaced=False, since=(1, 8))
HYPER_NODE = ApiKind(_TOPOLOGY, "HyperNode", "hypernodes", ("hn",), namespaced=False, since=(1, 12))
COMMAND = ApiKind("bus.volcano.sh/v1alpha1", "Command", "commands", has_status_subresource=False)

BATCH_JOB = ApiKind("batch/v1", "Job", "jobs")
BATCH_CRON_JOB = ApiKind("batch/v1", "CronJob", "cronjobs")
DEPLOYMENT = ApiKind("apps/v1", "Deployment", "deployments")
REPLICA_SET = ApiKind("apps/v1", "ReplicaSet", "replicasets")
STATEFUL_SET = ApiKind("apps/v1", "StatefulSet", "statefulsets")

CLAIM = ApiKind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
CONFIG_MAP = ApiKind("v1", "ConfigMap", "configmaps")
EVENT = ApiKind("v1", "Event", "events")
LIMIT_RANGE = ApiKind("v1", "LimitRange", "limitranges")
NAMESPACE = ApiKind("v1", "Namespace", "namespaces", namespaced=False)
NODE = ApiKind("v1", "Node", "nodes", namespaced=False)
POD = ApiKind("v1", "Pod", "pods", ("po",))
PRIORITY_CLASS = ApiKind("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
QUOTA = ApiKind("v1", "ResourceQuota", "resourcequotas")
RUNTIME_CLASS = ApiKind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False)
SECRET = ApiKind("v1", "Secret", "secrets")
SERVICE_ACCOUNT = ApiKind("v1", "ServiceAccount", "serviceaccounts")

# Those of the kinds above whose fields are described, by their keys.
DESCRIBED = {each.key: each for each in list(globals().values()) if isinstance(each, ApiKind) and each.since}
