import asyncio

import pytest

from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from informers.listing import pages
from informers.resource import Resource
from loadtests.sandbox.processes import free_port
from tests.informers.fake import answer, page, thing
from tests.informers.support import QUICK, item


async def test_calls_are_made_and_counted(control_plane, namespace, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    path = Resource("v1", "configmaps", namespace).path
    async with ApiClient(Credentials(str(control_plane.kubeconfig))) as client:
        await client.request("POST", path, item(namespace, "dry"), query={"dryRun": "All"})
        created = await client.request("POST", path, item(namespace, "a"))
        change = {"data": {"b": "c"}}
        patched = await client.request(
            "PATCH", f"{path}/a", change, content_type="application/merge-patch+json"
        )
        assert patched["data"] == {"b": "c"}
        with pytest.raises(ApiError, match=r"HTTP 409: .* has been modified"):
            await client.request("PUT", f"{path}/a", created)
        with pytest.raises(ApiError) as raised:
            await client.request("GET", f"{path}/dry")
    assert (raised.value.status, str(raised.value)) == (
        404,
        f'get {path}/dry: HTTP 404: configmaps "dry" not found',
    )
    assert client.calls == {("create", 201): 2, ("patch", 200): 1, ("update", 409): 1, ("get", 404): 1}


async def test_a_429_is_retried_a_bounded_number_of_times(fake):
    fake.lists += [answer(429, b"Too many requests\n", {"Retry-After": "0"})] * 7
    async with ApiClient(Credentials(master=fake.url), timings=QUICK) as client:
        with pytest.raises(ApiError, match=r"HTTP 429: Too many requests$"):
            await client.request("POST", "/things", {})
        assert "items" in await client.request("POST", "/things", {})
    assert client.calls == {("create", 429): 7, ("create", 200): 1}


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("-1", 0), ("Fri, 1 Jan 2100 00:00:00 GMT", 0)])
async def test_other_failures_are_left_to_the_caller(fake, header, seconds):
    fake.lists.append(answer(503, headers={"Retry-After": header}))
    async with ApiClient(Credentials(master=fake.url)) as client:
        with pytest.raises(ApiError) as raised:
            await client.request("POST", "/things", {})
    assert (raised.value.status, raised.value.retry_after, len(fake.calls)) == (503, seconds, 1)


async def test_a_transport_fault_has_status_0():
    async with ApiClient(Credentials(master=f"127.0.0.1:{free_port()}")) as client:
        with pytest.raises(ApiError, match=r"get /version: cannot connect to 127\.0\.0\.1") as raised:
            await client.request("GET", "/version")
    assert raised.value.status == 0
    assert client.calls == {("get", 0): 1}


async def test_a_list_does_not_queue_behind_writes(fake):
    async with ApiClient(Credentials(master=fake.url), qps=4, burst=1) as client:
        writes = [asyncio.create_task(client.request("POST", "/things", {})) for _ in range(200)]
        await writes[0]
        assert [len(found.items) async for found in pages(client, Resource("v1", "things"))] == [1]
        assert sum(write.done() for write in writes) < 20
        assert client.limiter_seconds > 0
        for write in writes:
            write.cancel()
        await asyncio.wait(writes)


async def test_pages_shrink_for_large_objects(fake):
    async def second(request):
        return await page(None, request.query["limit"])(request)

    fake.lists += [page([thing("a", 1, data="x" * 100_000)] * 3, 1, **{"continue": "next"}), second]
    async with ApiClient(Credentials(master=fake.url)) as client:
        _, last = [found async for found in pages(client, Resource("v1", "things"))]
    assert (last.items, last.resource_version) == ([], "5")
