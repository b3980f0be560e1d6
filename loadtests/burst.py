"""The burst that stalls Volcano's old webhook: many gangs of pods, created through the API server at once."""

from __future__ import annotations

import asyncio
import secrets
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import aiohttp
import orjson
import uvloop

from loadtests import objects
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import NAME, NAMESPACE, Sandbox

GANG_SIZE = 100
# The flags that make us enforce the pod checks for which Volcano 1.11 and older call the API server.
STRICT_POD_RULES = ("--rule=pod-group-exists=enforce", "--rule=pod-queue-open=enforce")


def percentile(values: Sequence[float], share: float) -> float:
    """The value at `share`, from 0 to 1, of the sorted values."""
    # The soak's threads go on appending, so the length is taken from the copy.
    ranked = sorted(values)
    return ranked[min(len(ranked) - 1, int(share * len(ranked)))]


@dataclass
class BurstResult:
    """The measurements of one burst."""

    seconds: float = 0
    # The seconds that each pod's create took, as its client saw it.
    latencies: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # GET and LIST calls by the webhook's service account, from the API server's audit log.
    reads: int = 0


def burst(
    sandbox: Sandbox,
    pods: int = 2000,
    in_flight: int = 300,
    on_pod: Callable[[], object] = lambda: None,
    *,
    account: str = NAME,
    most_seconds: float = 600,
) -> BurstResult:
    """Create the pods in a new namespace, each gang's PodGroup just before its first pod.

    `account` is the webhook's service account, whose reads are counted. No pod is sent after `most_seconds`.
    """
    namespace = f"burst-{secrets.token_hex(4)}"
    sandbox.create_namespace(namespace)
    reads_before = api_reads(sandbox, account)
    deadline = time.monotonic() + most_seconds
    numbers = takewhile(lambda _: time.monotonic() < deadline, range(pods))
    result = uvloop.run(_create_all(sandbox, namespace, numbers, in_flight, on_pod))
    result.reads = api_reads(sandbox, account) - reads_before
    return result


def api_reads(sandbox: Sandbox, account: str) -> int:
    """The GET and LIST calls that a service account has made so far, from the API server's audit log."""
    return sum(call["verb"] in ("get", "list") for call in sandbox.calls_by(NAMESPACE, account))


def admin_session(sandbox: Sandbox, timeout: float | None) -> aiohttp.ClientSession:
    """An asynchronous client of the API server, with admin rights and any number of connections."""
    return aiohttp.ClientSession(
        sandbox.url,
        connector=aiohttp.TCPConnector(limit=0, ssl=ssl.create_default_context(cafile=sandbox.ca_file)),
        headers={"Authorization": f"Bearer {sandbox.api.token}", "Content-Type": "application/json"},
        timeout=aiohttp.ClientTimeout(total=timeout),
    )


async def _create_all(
    sandbox: Sandbox, namespace: str, numbers: Iterator[int], in_flight: int, on_pod: Callable[[], object]
) -> BurstResult:
    result = BurstResult()
    groups: dict[str, asyncio.Task[None]] = {}
    place = {"namespace": namespace}
    pods_path = sandbox.api.collection_path(objects.pod(metadata=place))
    groups_path = sandbox.api.collection_path(objects.pod_group(metadata=place))

    async def create(path: str, obj: Json) -> None:
        try:
            async with session.post(path, data=orjson.dumps(obj)) as response:
                body = await response.read()
            if response.status != 201:
                result.failures.append(f"{response.status}: {body[:300].decode(errors='replace')}")
        except (aiohttp.ClientError, TimeoutError) as error:
            result.failures.append(repr(error))

    async def submit() -> None:
        for number in numbers:
            gang = f"gang-{number // GANG_SIZE}"
            if gang not in groups:
                group = objects.pod_group(gang, minMember=GANG_SIZE, queue="default")
                groups[gang] = asyncio.create_task(create(groups_path, group))
            await groups[gang]
            metadata = {"annotations": {"scheduling.k8s.io/group-name": gang}}
            sent = time.perf_counter()
            await create(pods_path, objects.pod(f"{gang}-{number}", metadata))
            result.latencies.append(time.perf_counter() - sent)
            on_pod()

    async with admin_session(sandbox, timeout=90) as session:
        started = time.perf_counter()
        await asyncio.gather(*(submit() for _ in range(in_flight)))
        result.seconds = time.perf_counter() - started
    return result
