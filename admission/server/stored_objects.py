"""Tells whether the object that a review names is stored, with the UID that the review gave.

Anyone can send a review, but can't guess a UID. So this keeps a stranger from having Events written.
"""

import re
from contextlib import suppress

from cachetools import TTLCache

from admission import kinds
from admission.cluster import Cluster
from admission.kube.names import is_dns_label, is_dns_subdomain
from admission.names import EventKey
from informers.client import ApiClient, ApiError
from informers.resource import Resource

_API_VERSION = re.compile(r"([a-z0-9][-.a-z0-9]*/)?v[a-z0-9]+")
_REMEMBERED, _REMEMBERED_SECONDS = 4096, 600


class StoredObjects:
    """Looks in the caches, and else asks the API server. No review waits for it."""

    def __init__(self, client: ApiClient, cluster: Cluster) -> None:
        self._client, self._cluster = client, cluster
        self._found: TTLCache[tuple[str, ...], bool] = TTLCache(_REMEMBERED, _REMEMBERED_SECONDS)
        # An API version -> each of its kinds -> its plural.
        self._plurals: TTLCache[str, dict[str, str]] = TTLCache(_REMEMBERED, _REMEMBERED_SECONDS)

    async def has_subject_of(self, event: EventKey) -> bool:
        """Whether the object that the Event is about is stored. False if we may not get its kind."""
        subject = api_version, kind, namespace, name, uid = event[:5]
        # These become parts of a URL.
        is_well_formed = _API_VERSION.fullmatch(api_version) and is_dns_label(namespace or "none")
        if not (uid and is_well_formed and is_dns_subdomain(name)):
            return False
        if subject in self._found or uid == self._cached_uid(event):
            return True
        with suppress(ApiError):
            if plural := await self._plural(api_version, kind):
                stored = await self._client.request(
                    "GET", f"{Resource(api_version, plural, namespace).path}/{name}"
                )
                if stored["metadata"].get("uid") == uid:
                    self._found[subject] = True
        return subject in self._found

    async def _plural(self, api_version: str, kind: str) -> str | None:
        if (plurals := self._plurals.get(api_version)) is None:
            listed = await self._client.request(
                "GET", f"/{'apis' if '/' in api_version else 'api'}/{api_version}"
            )
            resources = (each for each in listed.get("resources", ()) if "/" not in each["name"])
            plurals = self._plurals[api_version] = {each["kind"]: each["name"] for each in resources}
        return plurals.get(kind)

    def _cached_uid(self, event: EventKey) -> str | None:
        if (event.api_version, event.kind) == kinds.JOB.key:
            job = self._cluster.jobs.get(f"{event.namespace}/{event.name}")
            return None if job is None else job.uid
        is_queue = (event.api_version, event.kind, event.namespace) == (*kinds.QUEUE.key, "")
        queue = self._cluster.queues.get(event.name) if is_queue else None
        return None if queue is None else queue.uid
