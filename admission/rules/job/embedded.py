"""The Job that another object stands for, such as a CronJob's template, made ready for the Job's checks."""

from collections.abc import Mapping
from typing import Any

import msgspec

from admission.cluster import Cluster
from admission.engine import Request, patch
from admission.kube.decoding import Json, decode
from admission.rules.job.defaults import JobDraft, defaults
from admission.volcano.job import Job


def job_request(owner: Request[Any], name: str, spec: Mapping[str, Any], cluster: Cluster) -> Request[Job]:
    """The request that would create a Job with this spec in the owner's namespace, after defaulting.

    Raises `msgspec.ValidationError` for a wrong type.
    """
    json = defaulted({"metadata": {"name": name}, "spec": spec}, cluster)
    return Request(decode(Job, json), None, owner.namespace, owner.user, json)


def defaulted(job: Json, cluster: Cluster) -> bytes:
    """The JSON of a new Job after defaulting."""
    json = msgspec.json.encode(job)
    document = msgspec.json.decode(json)
    patch.apply(document, defaults(Request(decode(JobDraft, json)), cluster))
    return msgspec.json.encode(document)
