"""What is kept of the objects that work refers to: ServiceAccounts, claims, JobTemplates and owners."""

from sys import intern

import msgspec

from admission import kinds
from admission.cluster.bounds import bounded_name
from admission.cluster.cache import BY_NAMESPACE, Cache
from admission.cluster.work import stamp_of
from admission.kube.decoding import Json
from admission.volcano.names import DEFAULT_QUEUE


class CachedName(msgspec.Struct, frozen=True, gc=False):
    """An object of which it only matters that it exists, and since when."""

    namespace: str
    name: str
    # The creation time in RFC 3339, which sorts as text.
    created: str


def _project_name(obj: Json) -> CachedName:
    metadata = obj["metadata"]
    created = str(metadata.get("creationTimestamp") or "")
    return CachedName(intern(metadata.get("namespace", "")), metadata["name"], created)


class CachedJobTemplate(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    # The queue of its Jobs.
    queue: str


def _project_template(obj: Json) -> CachedJobTemplate:
    metadata, spec = obj["metadata"], obj.get("spec")
    queue = spec.get("queue") if isinstance(spec, dict) else None
    named = bounded_name(queue) if isinstance(queue, str) else ""
    return CachedJobTemplate(metadata.get("namespace", ""), metadata["name"], named or DEFAULT_QUEUE)


class CachedStamp(msgspec.Struct, frozen=True, gc=False):
    """A JobFlow or a CronJob, whose Jobs get its submitter."""

    uid: str
    user: str


def _project_stamp(obj: Json) -> CachedStamp:
    return CachedStamp(obj["metadata"].get("uid", ""), stamp_of(obj["metadata"]))


JOB_FLOW_STAMPS = Cache(kinds.JOB_FLOW, _project_stamp, metadata_only=True)
CRON_JOB_STAMPS = Cache(kinds.CRON_JOB, _project_stamp, metadata_only=True)
SERVICE_ACCOUNTS = Cache(kinds.SERVICE_ACCOUNT, _project_name, BY_NAMESPACE, metadata_only=True)
CLAIMS = Cache(kinds.CLAIM, _project_name, BY_NAMESPACE, metadata_only=True)
JOB_TEMPLATES = Cache(kinds.JOB_TEMPLATE, _project_template, BY_NAMESPACE)
