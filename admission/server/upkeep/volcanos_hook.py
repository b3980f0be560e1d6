"""Keeps the server from parking PodGroups while Volcano's own /podgroups/validate is registered.

That hook refuses a queue that doesn't exist, and the controller terminates a Job whose PodGroup is refused.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from admission.settings import Settings
from certs.bundle import API_VERSION
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store

log = logging.getLogger(__name__)

NAME = "volcano-admission-service-podgroups-validate"
NOT_LOOKED_YET = "the server has not looked for Volcano's own webhook yet"
_REGISTERED = (
    "Volcano's own /podgroups/validate would end held Jobs (drop that path from custom.enabled_admissions in"
    " Volcano's chart)"
)
# How long readiness waits for the first list.
_FIRST_LIST_SECONDS = 20


def _is_called(configuration: dict[str, Any]) -> bool:
    return any(hook.get("rules") for hook in configuration.get("webhooks") or ())


class VolcanosHook:
    """Watches that hook's configuration with `informer`, and sets `cannot_hold` by it in `run`."""

    def __init__(
        self, client: ApiClient, change_settings: Callable[[Callable[[Settings], Settings]], Awaitable[None]]
    ) -> None:
        self._change_settings, self._changes = change_settings, Changes()
        resource = Resource(
            API_VERSION, "validatingwebhookconfigurations", field_selector=f"metadata.name={NAME}"
        )
        self.informer: Informer[bool] = Informer(client, resource, Store(), _is_called, self._changes)
        # Why no work can be held, or an empty string.
        self.problem = NOT_LOOKED_YET

    def _problem_now(self) -> str:
        if self.informer.unavailable:
            return f"the server can't tell whether Volcano's own webhook runs: {self.informer.unavailable}"
        return _REGISTERED if self.informer.store.get(NAME) else ""

    async def run(self) -> None:
        informer = self.informer
        await self._changes.wait_until(lambda: informer.synced or informer.unavailable, _FIRST_LIST_SECONDS)
        informer.do_without()
        while True:
            await self._changes.wait_until(lambda: self._problem_now() != self.problem)
            problem = self._problem_now()
            await self._change_settings(partial(replace, cannot_hold=problem))
            self.problem = problem
            if problem:
                log.warning("no new work is held, so limits have no effect: %s", problem)
