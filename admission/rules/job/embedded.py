"""The Job that another object stands for, such as a CronJob's template, made ready for the Job's checks."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from admission import patch
from admission.cluster import Cluster
from admission.pacing import pause
from admission.request import SOURCE_JSON, Request, decode
from admission.rule import Check, Find
from admission.rules.job.defaults import JobDraft, defaults
from admission.rules.job.model import Job

T = TypeVar("T")


def with_find(check: Check[Any], find: Find[T], **changes: Any) -> Check[T]:
    """A check with the same rule and caches, whose function takes another kind of object."""
    return dataclasses.replace(check, find=find, **changes)


def job_request(owner: Request[Any], name: str, spec: Mapping[str, Any], cluster: Cluster) -> Request[Job]:
    """The request that would create a Job with this spec in the owner's namespace, after defaulting.

    Raises `msgspec.ValidationError` for a field of the wrong type.
    """
    json = msgspec.json.encode({"metadata": {"name": name}, "spec": spec})
    pause()
    document = msgspec.json.decode(json)
    pause()
    patch.apply(document, defaults(Request(decode(JobDraft, json)), cluster))
    json = msgspec.json.encode(document)
    return Request(decode(Job, json), None, owner.namespace, owner.user, {SOURCE_JSON: json})
