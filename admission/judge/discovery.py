"""The kinds that an API server serves, found by an object's `apiVersion` or by a word as kubectl takes it."""

import asyncio
import re

from admission.judge.reader import Reader
from admission.kinds import ApiKind
from admission.kube.decoding import Json

# An owner reference can hold any text, which must not reach a URL.
_API_VERSION = re.compile(r"(?:[a-z0-9][a-z0-9.-]*/)?[a-z0-9]+")


class Discovery:
    """The API server's lists of groups and kinds, each of which is asked for at most once."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._groups: Json | None = None
        self._served: dict[str, list[ApiKind]] = {}

    async def kind(self, api_version: str, kind: str) -> ApiKind | None:
        return next((each for each in await self._kinds_in(api_version) if each.kind == kind), None)

    async def spelled(self, word: str) -> list[ApiKind]:
        """The kinds outside the core group that the word may mean, each in its preferred version."""
        if self._groups is None:
            self._groups = await self._reader.document("/apis")
        qualifier = word.lower().partition(".")[2]
        versions = [
            version["groupVersion"]
            for group in self._groups.get("groups", ())
            if qualifier.endswith(group["name"]) or not qualifier
            for version in (group["preferredVersion"], *group["versions"])
        ]
        found: dict[tuple[str, str], ApiKind] = {}
        for served in await asyncio.gather(*map(self._kinds_in, dict.fromkeys(versions))):
            for kind in served:
                if kind.is_spelled(word):
                    found.setdefault((kind.api_version.partition("/")[0], kind.kind), kind)
        return list(found.values())

    async def _kinds_in(self, api_version: str) -> list[ApiKind]:
        if api_version not in self._served and _API_VERSION.fullmatch(api_version):
            listed = await self._reader.document(f"/{'apis' if '/' in api_version else 'api'}/{api_version}")
            self._served[api_version] = [
                ApiKind(api_version, r["kind"], r["name"], tuple(r.get("shortNames") or ()), r["namespaced"])
                for r in listed.get("resources") or ()
                if "/" not in r["name"]
            ]
        return self._served.get(api_version, [])
