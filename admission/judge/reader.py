"""Reads the cluster as the user, and keeps a list of what the user may not read."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import TypeVar

import msgspec

from admission.kinds import ApiKind
from admission.kube import names
from admission.kube.decoding import Json
from admission.volcano.schema.sources import Schemas, in_openapi
from informers.client import ApiClient, ApiError
from informers.listing import Decode, pages
from informers.resource import Resource

T = TypeVar("T")
# Called after each page with the resource's plural, the number of objects read, and their total if known.
Progress = Callable[[str, int, int | None], None]
_FORBIDDEN, _NOT_FOUND = 403, 404


class Absent(Enum):
    """Why there is no object to look at. Only MISSING says anything about the cluster."""

    MISSING = "missing"
    FORBIDDEN = "forbidden"


class _Skipped(msgspec.Struct):
    """An object of which no field is decoded."""


class _Matches(msgspec.Struct):
    items: list[_Skipped] | None = None


class Reader:
    """Gets and lists only. A refused call is noted in `forbidden`, and any other failure raises ApiError."""

    def __init__(self, client: ApiClient, progress: Progress | None = None) -> None:
        self._client, self._progress = client, progress
        # Each refused call, such as "list nodes" -> the kind that it was for.
        self.forbidden: dict[str, ApiKind] = {}

    def quiet(self) -> "Reader":
        """A reader for calls that may well be refused, and are then made in another form."""
        return Reader(self._client)

    async def get(self, kind: ApiKind, namespace: str, name: str) -> Json | Absent:
        # No object has any other name, and one could change the meaning of the URL.
        if not (names.is_dns_subdomain(name) and names.is_dns_subdomain(namespace or "none")):
            return Absent.MISSING
        resource = kind.within(namespace)
        try:
            return _whole(await self._client.request("GET", f"{resource.path}/{name}"), kind)
        except ApiError as error:
            return self._absent(error, f"get {resource}", kind)

    async def visit(
        self,
        kind: ApiKind,
        resource: Resource,
        visit: Callable[[Json], object],
        decode: Decode | None = None,
    ) -> Absent | None:
        """Call `visit` with each object, a page at a time. Returns why not, if they can't be listed."""
        done = 0
        try:
            async for page in pages(self._client, resource, decode):
                for item in page.items:
                    visit(_whole(item, kind))
                done += len(page.items)
                if self._progress is not None:
                    self._progress(
                        kind.plural, done, None if page.remaining is None else done + page.remaining
                    )
        except ApiError as error:
            return self._absent(error, f"list {resource}", kind)
        return None

    async def collect(
        self,
        kind: ApiKind,
        namespace: str,
        keep: Callable[[Json], T | None],
        selector: str = "",
        decode: Decode | None = None,
    ) -> list[T] | None:
        """What `keep` gives for each object, without the Nones. None if they may not be listed."""
        kept: list[T] = []

        def visit(obj: Json) -> None:
            if (item := keep(obj)) is not None:
                kept.append(item)

        absent = await self.visit(kind, kind.within(namespace, selector), visit, decode)
        return None if absent is Absent.FORBIDDEN else kept

    async def schemas(self, api_version: str) -> Schemas | None:
        """The schemas of the kinds in one group and version, which any user may read. None if it has none."""
        try:
            return in_openapi(await self._client.request("GET", f"/openapi/v3/apis/{api_version}"))
        except ApiError as error:
            if error.status not in (_FORBIDDEN, _NOT_FOUND):
                raise
            return None

    async def document(self, path: str) -> Json:
        """One of the API server's lists of groups or kinds. Empty if its server is down."""
        try:
            return await self._client.request("GET", path)
        except ApiError as error:
            if error.status < _FORBIDDEN:
                raise
            return {}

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
            self._absent(error, f"list {resource}", kind)
            return False
        return not msgspec.json.decode(page, type=_Matches).items

    def _absent(self, error: ApiError, call: str, kind: ApiKind) -> Absent:
        if error.status == _NOT_FOUND:
            return Absent.MISSING
        if error.status != _FORBIDDEN:
            raise error
        self.forbidden[call] = kind
        return Absent.FORBIDDEN


def _whole(item: Json, kind: ApiKind) -> Json:
    """An item from the API server with its kind, and without its managedFields."""
    # No rule reads managedFields, and they can be nested without bound.
    item["metadata"].pop("managedFields", None)
    # Items of built-in kinds, and those listed as metadata only, don't name their kind.
    return item | kind.type_fields
