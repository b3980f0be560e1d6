"""What the tests of informers, and of those who drive something from them, share."""

import asyncio
import logging
import secrets
import time
from contextlib import asynccontextmanager, suppress

from informers.changes import Changes
from informers.client import ApiClient
from informers.credentials import Credentials
from informers.informer import Informer
from informers.store import Store
from informers.timings import Timings
from loadtests.sandbox.processes import wait_for

# Pauses are short, but deadlines stay long: a busy machine must not look like a fault.
QUICK = Timings(
    first_pause=0.02,
    longest_pause=0.2,
    settle=0.1,
    overdue=30,
    forbidden_pause=0.1,
    unserved_pause=0.1,
    poll=0.05,
    watch_again=0.3,
)


async def until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.005)


@asynccontextmanager
async def running(*coroutines):
    """Background tasks, whose exceptions fail the test."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        for task in tasks:
            with suppress(asyncio.CancelledError):
                await task


def value_of(obj):
    return obj["metadata"].get("labels", {}).get("value", "")


@asynccontextmanager
async def informing(kubeconfig, resource, project=value_of, *, master="", timings=QUICK, changes=None):
    async with ApiClient(Credentials(str(kubeconfig), master), qps=-1, timings=timings) as client:
        informer = Informer(client, resource, Store(), project, changes or Changes())
        async with running(informer.run()):
            yield informer, client


def contents(informer):
    return dict(zip(informer.store.keys(), informer.store.values(), strict=True))


def warnings_in(caplog):
    assert not any(record.exc_info for record in caplog.records)
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def new_namespace(plane):
    name = f"test-{secrets.token_hex(4)}"
    plane.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).checked()
    return name


def item(namespace, name, value="", kind="ConfigMap", **fields):
    metadata = {"namespace": namespace, "name": name, "labels": {"value": value}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


class Account:
    """A service account of its own, with real RBAC."""

    def __init__(self, plane, namespace):
        self._plane, self._namespace = plane, namespace
        self.name = f"account-{secrets.token_hex(4)}"
        self.token = plane.token(namespace, self.name)
        self.kubeconfig = plane.write_kubeconfig(self.name, self.token)

    def allow(self, group, resources, verbs):
        """Replace what it may do, and wait until that is in force."""
        rbac = "rbac.authorization.k8s.io"
        common = {"apiVersion": f"{rbac}/v1", "metadata": {"name": self.name}}
        rule = {"apiGroups": [group], "resources": list(resources), "verbs": verbs}
        binding = {
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": self.name},
            "subjects": [{"kind": "ServiceAccount", "namespace": self._namespace, "name": self.name}],
        }
        self._plane.api.apply({**common, "kind": "ClusterRole", "rules": [rule]}).checked()
        self._plane.api.apply({**common, "kind": "ClusterRoleBinding", **binding}).checked()
        wait_for(lambda: self._may(group, resources[0], verbs[-1]), "the role to take effect")

    def _may(self, group, resource, verb):
        spec = {
            "user": f"system:serviceaccount:{self._namespace}:{self.name}",
            "resourceAttributes": {"group": group, "resource": resource, "verb": verb},
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self._plane.api.request("POST", path, {"spec": spec}).checked()["status"]["allowed"]
