"""The kinds that `explain` reads, and the object that a command line names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from admission.findings import quoted
from admission.kube import names
from informers.resource import Resource


class ApiKind(NamedTuple):
    """A kind of object, with the names that the API server and kubectl know it by."""

    api_version: str
    kind: str
    plural: str
    short_names: tuple[str, ...] = ()

    def within(self, namespace: str = "", field_selector: str = "") -> Resource:
        return Resource(self.api_version, self.plural, namespace, field_selector)

    def is_spelled(self, word: str) -> bool:
        """Whether kubectl would take the word for this kind, as in `vcjob` or `jobs.batch.volcano.sh`."""
        name, _, qualifier = word.lower().partition(".")
        group, _, version = self.api_version.rpartition("/")
        is_ours = qualifier in ("", group, f"{version}.{group}")
        return is_ours and name in (self.kind.lower(), self.plural, *self.short_names)


JOB = ApiKind("batch.volcano.sh/v1alpha1", "Job", "jobs", ("vcjob", "vj"))
POD_GROUP = ApiKind("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", ("pg", "podgroup-v1beta1"))
POD = ApiKind("v1", "Pod", "pods", ("po",))
JOB_FLOW = ApiKind("flow.volcano.sh/v1alpha1", "JobFlow", "jobflows", ("jf",))

JOB_TEMPLATE = ApiKind("flow.volcano.sh/v1alpha1", "JobTemplate", "jobtemplates")
QUEUE = ApiKind("scheduling.volcano.sh/v1beta1", "Queue", "queues")
CLAIM = ApiKind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
CONFIG_MAP = ApiKind("v1", "ConfigMap", "configmaps")
EVENT = ApiKind("v1", "Event", "events")
NAMESPACE = ApiKind("v1", "Namespace", "namespaces")
NODE = ApiKind("v1", "Node", "nodes")
SECRET = ApiKind("v1", "Secret", "secrets")


class TargetError(Exception):
    """The object can't be explained. The message is the one line that the user sees."""


def parse_target(words: Sequence[str]) -> tuple[ApiKind, str]:
    """The kind and the name in `KIND/NAME` or `KIND NAME`."""
    parts = "/".join(words).split("/")
    if len(parts) != 2 or not all(parts):
        raise TargetError(f"{quoted(' '.join(words))} is not one KIND/NAME, such as vcjob/train")
    word, name = parts
    kind = next((kind for kind in (JOB, POD_GROUP, POD, JOB_FLOW) if kind.is_spelled(word)), None)
    if kind is None:
        raise TargetError(
            f"can't explain the kind {quoted(word)}; use vcjob, podgroup, pod or jobflow, and for any other"
            " workload name one of its pods"
        )
    if not names.is_dns_subdomain(name):
        raise TargetError(f"the name {quoted(name)} must be {names.DNS_SUBDOMAIN}")
    return kind, name
