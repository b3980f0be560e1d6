"""Runs `vc-admission dispatch` in a sandbox, under the shipped roles."""

from __future__ import annotations

from admission.names import MAX_RUNNING, MAX_RUNNING_PER_NAMESPACE, MAX_RUNNING_PER_USER
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE, Sandbox
from loadtests.sandbox.controllers import RunningController
from loadtests.sandbox.crds import read_manifests

USER = f"system:serviceaccount:{NAMESPACE}:{NAME}-dispatch"
# The server's flag that makes it hold work.
HOLDING = f"--dispatcher={USER}"


def install(sandbox: Sandbox) -> None:
    """Create the component's roles."""
    for obj in read_manifests(MANIFESTS / "components" / "dispatch" / "rbac.yaml"):
        sandbox.api.apply(obj).checked()


def limits(in_all: int | None = None, user: int | None = None, namespace: int | None = None) -> Json:
    """The metadata of a Queue with these limits on running work."""
    given = {MAX_RUNNING: in_all, MAX_RUNNING_PER_USER: user, MAX_RUNNING_PER_NAMESPACE: namespace}
    return {"annotations": {key: str(limit) for key, limit in given.items() if limit is not None}}


class Dispatch(RunningController):
    """A running copy of the dispatcher."""

    def __init__(self, sandbox: Sandbox, *flags: str, url: str | None = None) -> None:
        super().__init__(sandbox, "dispatch", *flags, url=url)
