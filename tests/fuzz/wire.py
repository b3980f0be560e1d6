"""Fuzz targets for what arrives over the network: reviews, the patterns in them, and the lines of a watch."""

import asyncio
import logging
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from unittest.mock import Mock, patch

import aiohttp
import orjson

from admission.judge.catalog import WEBHOOKS
from admission.server.endpoints import Response
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store
from informers.timings import Timings
from loadtests import objects
from tests.informers.fake import event, thing
from tests.informers.support import running, value_of
from tests.server.test_handler import Scene


@contextmanager
def logged_errors():
    """Collects the exceptions that the product catches and logs, and keeps its log quiet."""
    errors = []

    def collect(_, record):
        if record.exc_info:
            errors.append(record.exc_info[1])

    with patch.object(logging.Logger, "callHandlers", collect):
        yield errors


@cache
def _scene():
    return Scene(wait=0)


def answer_review(body):
    """Post the body to the paths of the kind that it names. Each must give a verdict, or reject the body."""
    paths = [path for path, webhook in WEBHOOKS.items() if f'"kind":"{webhook.kind.kind}"'.encode() in body]

    async def post():
        return [await _scene().post(path, body) for path in paths or ["/jobs/validate"]]

    with logged_errors() as errors:
        answers = asyncio.run(post())
    if errors:
        raise errors[0]
    for answer in answers:
        assert (
            answer.status in (400, 413)
            if isinstance(answer, Response)
            else answer["allowed"] in (True, False)
        )
    return answers


def _hyper_node(pattern):
    member = {"type": "Node", "selector": {"regexMatch": {"pattern": pattern}}}
    kind = {"apiVersion": "topology.volcano.sh/v1alpha1", "kind": "HyperNode"}
    return kind | {"metadata": {"name": "rack"}, "spec": {"tier": 1, "members": [member]}}


def answer_pattern(content):
    """The pattern goes through a review, so that the limits on its size apply."""
    answers = answer_review(_body(_hyper_node(content.decode(errors="replace"))))
    assert not any(isinstance(answer, Response) for answer in answers)


def _body(obj, old=None):
    review = objects.review(obj, old)
    review["request"]["uid"] = "1"
    return orjson.dumps(review)


_RESOURCES = {"requests": {"cpu": "500m"}, "limits": {"nvidia.com/gpu": 1}}
_TASK = objects.task(template=objects.template(containers=[objects.container(resources=_RESOURCES)]))
_JOB = objects.job(
    tasks=[_TASK], plugins={"ssh": ["--no-root"]}, policies=[{"event": "*", "action": "AbortJob"}]
)
_MANAGED = {"managedFields": [{"fieldsV1": {"f:spec": {}}}], "annotations": {"a": "b"}}
_CRON_JOB = _JOB | {"kind": "CronJob", "spec": {"schedule": "@daily", "jobTemplate": {"spec": _JOB["spec"]}}}
REVIEWS = (
    _body(_JOB),
    _body(_JOB, objects.job()),
    _body(_CRON_JOB),
    _body(objects.queue("a", _MANAGED, capability={"cpu": 4}, parent="root"), objects.queue("a", _MANAGED)),
    _body(None, objects.queue("a")),
    _body(objects.pod_group(queue="default", minResources={"cpu": "1"})),
    _body(objects.pod(metadata={"annotations": {"scheduling.k8s.io/group-name": "gang"}})),
    _body(_hyper_node("^a$")),
)


class _OneWatch(ApiClient):
    """A client with no network: its lists are empty, and its first watch delivers `content`."""

    def __init__(self, content):
        super().__init__(credentials=None, qps=-1, timings=Timings(settle=0))
        self._content = content
        self.watch_ended = asyncio.Event()

    @asynccontextmanager
    async def _open(self, call):
        is_watch = call.verb == "watch"
        stream = aiohttp.StreamReader(Mock(), 2**30, loop=asyncio.get_running_loop())
        if not self.watch_ended.is_set():
            stream.feed_data(
                self._content if is_watch else b'{"metadata":{"resourceVersion":"1"},"items":[]}'
            )
            stream.feed_eof()
        try:
            yield stream
        finally:
            if is_watch:
                self.watch_ended.set()


def apply_watch(content):
    """An informer must outlive any stream. At worst it gives up the watch, and lists again."""

    async def watch():
        client, store = _OneWatch(content), Store()
        informer = Informer(client, Resource("v1", "things"), store, value_of, Changes())
        async with running(informer.run()):
            await asyncio.wait_for(client.watch_ended.wait(), 20)
        return store

    with logged_errors() as errors:
        store = asyncio.run(watch())
    if errors:
        raise errors[0]
    return store


WATCHES = (
    event("ADDED", thing("a", 2, "first", spec={"n": [1.5]})),
    event("MODIFIED", {"metadata": {"namespace": "n", "name": "a", "resourceVersion": "3", **_MANAGED}}),
    event("DELETED", thing("a", 4)),
    event("BOOKMARK", {"metadata": {"resourceVersion": "5"}}),
    event("ERROR", {"code": 429, "message": "slow down", "details": {"retryAfterSeconds": 1}}),
)
