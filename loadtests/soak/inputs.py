"""The objects and requests of a careless or hostile tenant during a soak."""

from __future__ import annotations

import itertools
import secrets
from collections.abc import Callable, Iterator
from functools import partial

import orjson
import uvloop

from admission.server.limits import MAX_BODY_BYTES
from loadtests import costly, objects, odd, workloads
from loadtests.bench import generator, limits, scene
from loadtests.bench.servers import Server
from loadtests.sandbox.cluster import Sandbox

_NAMESPACE = "tenant"
_DEEP_QUEUE = objects.queue("deep")
_ODD_NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "not-utf-8"}}


class Tenant:
    """A hostile tenant. The constructor stores its objects, and `scale` below 1 makes the load smaller."""

    def __init__(self, sandbox: Sandbox, scale: float) -> None:
        self._api = sandbox.api
        sandbox.create_namespace(_NAMESPACE)
        scene.limit_namespace(sandbox, _NAMESPACE)
        # Lists come in the order of names, so small Jobs come first and large ones follow.
        place = {"namespace": _NAMESPACE}
        worker = workloads.training_job("soak", _NAMESPACE, "default")["spec"]["tasks"][-1]
        tasks = [worker | {"name": f"t{number}"} for number in range(300)]
        scene.create_all(sandbox, (objects.job(f"a-{number}", place) for number in range(120)))
        scene.create_all(
            sandbox, (objects.job(f"b-{n}", place, tasks=tasks) for n in range(int(400 * scale)))
        )
        odd.store_with_managed_fields(self._api, _ODD_NAMESPACE, odd.NOT_UTF_8)
        odd.store_with_managed_fields(self._api, _DEEP_QUEUE, odd.nested_fields(1200))
        self._posts = [(path, body) for _, path, body in costly.bodies(scale)]
        path, body = max(self._posts, key=lambda post: len(post[1]))
        self._largest = path, body.ljust(int(scale * MAX_BODY_BYTES))

    def inputs(self) -> Iterator[Callable[[Server], object]]:
        """An endless series of actions. Each takes a replica, and raises on a wrong answer."""
        others: Iterator[Callable[[Server], object]] = itertools.cycle(
            [
                self._change_odd_objects,
                self._change_limit_range,
                self._send_patterns,
                self._flood_with_refusals,
                self._open_many_connections,
                partial(limits.send_at_once, post=self._largest),
            ]
        )
        for number, post in enumerate(itertools.cycle(self._posts)):
            if number < 6 or number % 4 == 0:
                yield next(others)
            yield partial(limits.send, post=post)

    def delete_odd_objects(self) -> None:
        for obj in (_DEEP_QUEUE, _ODD_NAMESPACE):
            odd.send(self._api, "DELETE", self._api.path(obj))

    def _change_odd_objects(self, _: Server) -> None:
        change = orjson.dumps({"metadata": {"labels": {"changed": secrets.token_hex(4)}}})
        for obj in (_DEEP_QUEUE, _ODD_NAMESPACE):
            odd.send(self._api, "PATCH", self._api.path(obj), change)

    def _change_limit_range(self, _: Server) -> None:
        """Change the default CPU limit, which makes the server recount the namespace's waiting Jobs."""
        metadata = {"namespace": _NAMESPACE, "name": _NAMESPACE}
        limit = {"type": "Container", "default": {"cpu": f"{1 + secrets.randbelow(999)}m"}}
        limit_range = {"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata}
        self._api.patch(limit_range, {"spec": {"limits": [limit]}}).checked()

    def _send_patterns(self, server: Server) -> None:
        for pattern in costly.PATTERNS.values():
            review = objects.review(costly.hyper_node([pattern] * costly.PATTERNS_CHECKED))
            server.webhook.review("/hypernodes/validate", review)

    def _flood_with_refusals(self, server: Server) -> None:
        """Cause more Events than their queue holds, and more log lines than a pipe holds."""
        for number in range(1200):
            job = objects.job(f"refused-{number}", {"namespace": _NAMESPACE}, minAvailable=5)
            server.webhook.review("/jobs/validate", objects.review(job, user="system:serviceaccount:a:b"))

    def _open_many_connections(self, server: Server) -> None:
        source = generator.requests("/pods/validate", orjson.dumps(objects.review(objects.pod())))
        uvloop.run(generator.cold(server.target, source, 600))
