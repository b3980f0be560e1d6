"""The ordinary requests that must never fail during a soak."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import urllib3

from loadtests import objects
from loadtests.sandbox.api import Answer, Api
from loadtests.sandbox.processes import SandboxError

_THREADS = 3
_PAUSE_SECONDS = 0.05


class OrdinaryTraffic:
    """Threads that send ordinary requests through the API server, for as long as this context is open."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.latencies: list[float] = []
        self.failures: list[str] = []
        # A counter that rises at the start and at the end of each planned outage, so it is odd during one.
        self._epoch = 0
        self._over = threading.Event()
        self._threads = [threading.Thread(target=self._run) for _ in range(_THREADS)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        for thread in self._threads:
            thread.join()

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Mark a planned outage. Requests that overlap it are not counted."""
        self._epoch += 1
        try:
            yield
        finally:
            self._epoch += 1

    def _run(self) -> None:
        while not self._over.wait(_PAUSE_SECONDS):
            if not self._epoch % 2:
                self._round(f"job-{secrets.token_hex(6)}")

    def _round(self, name: str) -> None:
        api, job, invalid = self._api, objects.job(name), objects.job(f"{name}-bad", minAvailable=5)
        label = {"metadata": {"labels": {"round": name}}}
        if self._expect("creating a Job", lambda: api.create(job), _is_defaulted):
            self._expect("labelling a Job", lambda: api.patch(job, label), _is_ok)
            self._expect("deleting a Job", lambda: api.delete(job), _is_ok)
        self._expect("an invalid Job", lambda: api.create(invalid), _is_denied)
        self._expect("a PodGroup", lambda: api.create(objects.pod_group(name), dry_run=True), _is_ok)
        self._expect("a pod", lambda: api.create(objects.pod(name), dry_run=True), _is_ok)
        self._expect("a Queue", lambda: api.create(objects.queue(name), dry_run=True), _is_ok)

    def _expect(self, what: str, call: Callable[[], Answer], is_right: Callable[[Answer], bool]) -> bool:
        epoch, started = self._epoch, time.perf_counter()
        try:
            answer = call()
            failure = "" if is_right(answer) else f"{what}: {answer.status} {answer.message}"
        except (urllib3.exceptions.HTTPError, SandboxError) as error:
            failure = f"{what}: {error}"
        if epoch == self._epoch and not epoch % 2:
            self.latencies.append(time.perf_counter() - started)
            if failure:
                self.failures.append(failure)
        return not failure


def _is_ok(answer: Answer) -> bool:
    return answer.ok


def _is_defaulted(answer: Answer) -> bool:
    return answer.ok and answer.body["spec"].get("minAvailable") == 1


def _is_denied(answer: Answer) -> bool:
    return answer.status == 400 and "denied the request" in answer.message
