import asyncio

import pytest

from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from informers.listing import pages
from informers.resource import Resource
from loadtests.sandbox.processes import free_port
from tests.informers.fake import answer, page, reset, stream, thing
from tests.informers.support import QUICK, item

pytestmark = pytest.mark.slow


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
    fake.lists += [answer(429, b"Too many requests\n", {"Retry-After": "0"})] * 12
    async with ApiClient(Credentials(master=fake.url), timings=QUICK) as client:
        with pytest.raises(ApiError, match=r"HTTP 429: Too many requests$"):
            await client.request("POST", "/things", {})
        assert "items" in await client.request("POST", "/things", {})
    assert client.calls == {("create", 429): 12, ("create", 200): 1}


@pytest.mark.parametrize("status", [500, 503, 504])
@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_5xx_is_retried_when_the_api_server_asks_for_it(fake, method, status):
    fake.lists += [answer(status, headers={"Retry-After": "0"})] * 2
    async with ApiClient(Credentials(master=fake.url), timings=QUICK) as client:
        assert "items" in await client.request(method, "/things")
    assert len(fake.calls) == 3


@pytest.mark.parametrize(
    "failure",
    [
        answer(503),
        answer(503, headers={"Retry-After": "-1"}),
        answer(403, headers={"Retry-After": "0"}),
        reset,
    ],
)
async def test_other_failures_of_a_write_are_left_to_the_caller(fake, failure):
    fake.lists.append(failure)
    async with ApiClient(Credentials(master=fake.url)) as client:
        with pytest.raises(ApiError):
            await client.request("POST", "/things", {})
    assert len(fake.calls) == 1


async def test_a_read_that_is_cut_off_is_sent_again(fake):
    fake.lists += [stream(b'{"items": [', then=reset)] * 3
    async with ApiClient(Credentials(master=fake.url), timings=QUICK) as client:
        assert "items" in await client.request("GET", "/things")


async def test_a_list_that_keeps_expiring_at_the_same_place_is_given_up(fake):
    fake.lists += [page([thing("a", 1)], 1, **{"continue": "next"}), answer(410)] * 10
    async with ApiClient(Credentials(master=fake.url)) as client:
        with pytest.raises(ApiError, match="HTTP 410"):
            _ = [found async for found in pages(client, Resource("v1", "things"))]
    assert len(fake.calls) == 8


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
