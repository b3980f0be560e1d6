"""Closes the hooks of a new install once they are seen to work, and reports hooks that are left open.

Our chart installs them failing open, and lists in an annotation those that are to fail closed. So an install
whose server never starts, or can't be reached, blocks nobody.
"""

import asyncio
import itertools
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from admission import kinds
from admission.names import STAGE, TO_CLOSE
from certs.bundle import API_VERSION, PLURALS
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store

log = logging.getLogger(__name__)

_MANAGER = "vc-admission-closing"
_LOOK_SECONDS = 1
_LOOKS_BETWEEN_WARNINGS = 60
# Namespaces that every cluster has, and that our hooks cover unless they are told not to.
_PROBED_NAMESPACES = ("default", "kube-public", "kube-node-lease")
_POD = {"containers": [{"name": "main", "image": "none"}]}
_PROBE = {
    **kinds.JOB.type_fields,
    "metadata": {"name": "vc-admission-probe"},
    "spec": {"tasks": [{"name": "main", "replicas": 1, "template": {"spec": _POD}}]},
}


class _State(NamedTuple):
    """What is kept of one of our two webhook configurations."""

    is_to_close: bool
    # Whether the write that closed it still owns the fields that it changed.
    is_claimed: bool
    # Whether no hook fails closed, although Volcano's webhook is not meant to stand in.
    is_open: bool


def _project(obj: dict[str, Any]) -> _State:
    metadata = obj["metadata"]
    annotations = metadata.get("annotations") or {}
    is_closed = any(
        hook.get("rules") and hook["failurePolicy"] == "Fail" for hook in obj.get("webhooks") or ()
    )
    return _State(
        is_to_close=TO_CLOSE in annotations,
        is_claimed=any(entry.get("manager") == _MANAGER for entry in metadata.get("managedFields") or ()),
        is_open=not is_closed and annotations.get(STAGE) != "beside-volcano",
    )


class OwnHooks:
    """Watches the two webhook configurations of this name with `informers`, and acts in `run`.

    `is_answering` says whether this replica is ready and has been sent a review.
    """

    def __init__(self, client: ApiClient, name: str, is_answering: Callable[[], bool]) -> None:
        self._client, self._name, self._is_answering = client, name, is_answering
        self.informers: dict[str, Informer[_State]] = {
            plural: Informer(
                client,
                Resource(API_VERSION, plural, field_selector=f"metadata.name={name}"),
                Store(),
                _project,
                Changes(),
            )
            for plural in PLURALS
        }

    def _states(self) -> dict[str, _State]:
        found = {plural: informer.store.get(self._name) for plural, informer in self.informers.items()}
        return {plural: state for plural, state in found.items() if state is not None}

    def are_open(self) -> bool:
        return any(state.is_open for state in self._states().values())

    async def run(self) -> None:
        for look in itertools.count(1):
            await asyncio.sleep(_LOOK_SECONDS)
            problem = "no review has reached this replica"
            try:
                await self._close(_PROBED_NAMESPACES[look % len(_PROBED_NAMESPACES)])
            except ApiError as error:
                problem = str(error)
            if look % _LOOKS_BETWEEN_WARNINGS == 0 and any(s.is_to_close for s in self._states().values()):
                log.warning("the hooks of %s still fail open: %s", self._name, problem)

    async def _close(self, namespace: str) -> None:
        states = self._states()
        if any(state.is_to_close for state in states.values()) and not self._is_answering():
            # Whatever the verdict is, the API server calls a replica if it can.
            with suppress(ApiError):
                path = kinds.JOB.within(namespace).path
                await self._client.request("POST", path, _PROBE, query={"dryRun": "All"})
        for plural, state in states.items():
            if state.is_claimed or (state.is_to_close and self._is_answering()):
                await self._update(f"/apis/{API_VERSION}/{plural}/{self._name}")

    async def _update(self, path: str) -> None:
        obj = await self._client.request("GET", path)
        if (
            self._is_answering()
            and (names := obj["metadata"].get("annotations", {}).pop(TO_CLOSE, None)) is not None
        ):
            for hook in obj["webhooks"]:
                if hook["name"] in names.split(","):
                    hook["failurePolicy"] = "Fail"
            obj = await self._client.request("PUT", path, obj, query={"fieldManager": _MANAGER})
            log.info("a review has reached this replica, so the hooks of %s now fail closed", obj["kind"])
        # While that write owns the policies, Helm 4 could not set them to Ignore again.
        entries = obj["metadata"].get("managedFields") or []
        if len(others := [entry for entry in entries if entry.get("manager") != _MANAGER]) < len(entries):
            obj["metadata"]["managedFields"] = others or [{}]
            await self._client.request("PUT", path, obj)
