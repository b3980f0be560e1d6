"""The Job that another object stands for, such as a CronJob's template, made ready for the Job's checks."""

from collections.abc import Mapping
from typing import Any

import msgspec

from admission.cluster import Cluster
from admission.engine import Request, patch
from admission.kube.decoding import decode
from admission.rules.job.defaults import JobDraft, defaults
from admission.rules.job.shape import SHAPING
from admission.volcano.job import Job


def job_request(
    owner: Request[Any], name: str | None, spec: Mapping[str, Any], cluster: Cluster
) -> Request[Job]:
    """The request that would create a Job with this spec in the owner's namespace, after defaulting.

    Without a name, it is that for the Job's shape. Raises `msgspec.ValidationError` for a wrong type.
    """
    json = msgspec.json.encode({"spec": spec} if name is None else {"metadata": {"name": name}, "spec": spec})
    document = msgspec.json.decode(json)
    patch.apply(document, defaults(Request(decode(JobDraft, json)), cluster))
    json = msgspec.json.encode(document)
    return Request(
        decode(SHAPING.view if name is None else Job, json), None, owner.namespace, owner.user, json
    )
