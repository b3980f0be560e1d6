"""Reads the cluster as the user, and keeps a list of what the user may not read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import NamedTuple, TypeVar

import msgspec

from admission.cluster import Json
from admission.kube import names
from admission.reports.explain.fields import created_at, epoch
from admission.reports.explain.target import EVENT, ApiKind
from admission.reports.live import FORBIDDEN, NOT_FOUND, listed, no_progress
from informers.client import ApiClient, ApiError
from informers.resource import Resource

T = TypeVar("T")


class Absent(Enum):
    """Why there is no object to look at. Only MISSING says anything about the cluster."""

    MISSING = "missing"
    FORBIDDEN = "forbidden"


class Event(NamedTuple):
    last_seen: float
    reason: str
    message: str
    is_warning: bool


class _Skipped(msgspec.Struct):
    """An object of which no field is decoded."""


class _Matches(msgspec.Struct):
    items: list[_Skipped] | None = None


class Reader:
    """Gets and lists only. A refused call is noted in `forbidden`, and any other failure raises ApiError."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client
        # Each is a verb and a resource, such as "list nodes".
        self.forbidden: list[str] = []

    async def get(self, kind: ApiKind, namespace: str, name: str) -> Json | Absent:
        # No object has any other name, and one could change the meaning of the URL.
        if not names.is_dns_subdomain(name):
            return Absent.MISSING
        resource = kind.within(namespace)
        try:
            obj = await self._client.request("GET", f"{resource.path}/{name}")
        except ApiError as error:
            return self._absent(error, "get", resource)
        obj["metadata"].pop("managedFields", None)
        return obj

    async def collect(
        self, resource: Resource, kind: str, keep: Callable[[Json], T | None]
    ) -> list[T] | None:
        """What `keep` gives for each object, without the Nones. None if they may not be listed."""
        try:
            objects = listed(self._client, resource, kind, no_progress)
            return [kept async for obj in objects if (kept := keep(obj)) is not None]
        except ApiError as error:
            return None if self._absent(error, "list", resource) is Absent.FORBIDDEN else []

    async def is_missing(self, kind: ApiKind, namespace: str, name: str) -> bool:
        """Whether a Secret or a ConfigMap is known not to exist.

        Only metadata is asked for. Even that is never decoded, because `kubectl apply` copies a Secret's
        data into an annotation.
        """
        if not names.is_dns_subdomain(name):
            return True
        resource = replace(kind.within(namespace, f"metadata.name={name}"), metadata_only=True)
        try:
            page = await self._client.list_page(resource, {})
        except ApiError as error:
            self._absent(error, "list", resource)
            return False
        return not msgspec.json.decode(page, type=_Matches).items

    async def events(self, namespace: str, uid: str) -> list[Event] | None:
        """An object's Events, newest first. None if they may not be listed."""
        if not names.is_dns_label(uid):
            return []
        found = await self.collect(EVENT.within(namespace, f"involvedObject.uid={uid}"), EVENT.kind, _event)
        # Times are in whole seconds. Events are listed in the order of their creation, which breaks ties.
        return None if found is None else sorted(found, key=lambda event: event.last_seen)[::-1]

    def _absent(self, error: ApiError, verb: str, resource: Resource) -> Absent:
        if error.status == NOT_FOUND:
            return Absent.MISSING
        if error.status != FORBIDDEN:
            raise error
        if (call := f"{verb} {resource}") not in self.forbidden:
            self.forbidden.append(call)
        return Absent.FORBIDDEN


def _event(obj: Json) -> Event:
    last_seen = epoch(obj.get("lastTimestamp") or (obj.get("series") or {}).get("lastObservedTime"))
    is_warning = obj.get("type") == "Warning"
    return Event(last_seen or created_at(obj), obj.get("reason", ""), obj.get("message", ""), is_warning)
