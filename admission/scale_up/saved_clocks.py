"""Keeps the give-up clocks in a ConfigMap beside the placeholders, for the next leader."""

import heapq
import logging
from collections.abc import Mapping

import msgspec

from admission import kinds
from admission.scale_up.clocks import GiveUpClock
from informers.client import ApiClient, ApiError

log = logging.getLogger(__name__)

NAME = "vc-admission-scale-up"
_KEY = "clocks.json"
# A ConfigMap holds 1 MiB, and a clock takes under 70 bytes. Past this number, the newest are kept.
MAX_CLOCKS = 10_000
_NOT_FOUND = 404


class SavedClocks:
    """The ConfigMap. Both calls can raise ApiError."""

    def __init__(self, client: ApiClient, namespace: str) -> None:
        self._client, self._collection = client, kinds.CONFIG_MAP.within(namespace).path
        self._saved: Mapping[str, GiveUpClock] = {}

    async def load(self) -> dict[str, GiveUpClock]:
        try:
            stored = await self._client.request("GET", f"{self._collection}/{NAME}")
            clocks = msgspec.json.decode(
                (stored.get("data") or {}).get(_KEY, "{}"), type=dict[str, GiveUpClock]
            )
        except ApiError as error:
            if error.status != _NOT_FOUND:
                raise
            clocks = {}
        except msgspec.DecodeError as error:
            log.warning("the ConfigMap %s can't be read, so each gang's time starts again: %s", NAME, error)
            clocks = {}
        self._saved = clocks
        return clocks

    async def save(self, clocks: Mapping[str, GiveUpClock]) -> None:
        """Write the clocks, unless they are the ones that were last loaded or saved."""
        if clocks == self._saved:
            return
        newest = heapq.nlargest(
            MAX_CLOCKS, clocks.items(), key=lambda item: item[1].asked_at or item[1].retry_at
        )
        data = {"data": {_KEY: msgspec.json.encode(dict(newest)).decode()}}
        try:
            await self._client.request("PATCH", f"{self._collection}/{NAME}", data)
        except ApiError as error:
            if error.status != _NOT_FOUND:
                raise
            created = kinds.CONFIG_MAP.type_fields | {"metadata": {"name": NAME}} | data
            await self._client.request("POST", self._collection, created)
        self._saved = clocks
