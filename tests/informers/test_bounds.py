"""Memory and time on the loop are bounded by bytes, and a cache that falls behind says so."""

import asyncio
import time
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import orjson
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from informers import backlog, events, listing
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from informers.decoding import decode
from informers.resource import Resource
from informers.sharing import MIN_SLICE_SECONDS, LoopShare
from tests.informers.fake import answer, event, hang, linger, stream, thing
from tests.informers.support import QUICK, contents, informing, item, running, until, value_of

pytestmark = pytest.mark.slow

THINGS = Resource("example.com/v1", "things")


def paged(objects):
    """A handler that pages by `limit` and `continue`, and holds no more than one object's JSON at a time."""

    async def handle(request):
        start = int(request.query.get("continue", 0))
        end = start + int(request.query["limit"])
        metadata = {"resourceVersion": "1", **({"continue": str(end)} if end < len(objects) else {})}
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b'{"items":[')
        for number, obj in enumerate(objects[start:end]):
            await response.write(b"," * bool(number) + orjson.dumps(obj))
        await response.write(b'],"metadata":%b}' % orjson.dumps(metadata))
        return response

    return handle


@pytest.mark.parametrize(
    "order",
    ["s" * 120 + "L" * 150, "L" * 150 + "s" * 120, ("s" * 300 + "L" * 50) * 3],
    ids=["small first", "large first", "mixed"],
)
async def test_memory_does_not_depend_on_the_order_of_the_objects(fake, order):
    data = {"s": "", "L": "x" * 400_000}
    objects = [thing(f"t{number}", 1, data=data[size]) for number, size in enumerate(order)]
    fake.lists += [paged(objects)] * 1000
    tracemalloc.start()
    try:
        async with informing("", THINGS, master=fake.url) as (informer, _):
            await until(lambda: informer.synced)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(informer.store) == len(order)
    assert peak < 30 * 2**20


async def test_a_dropped_page_loses_and_repeats_nothing(control_plane, namespace, monkeypatch):
    monkeypatch.setattr(listing, "_TARGET_PAGE_BYTES", 5000)
    monkeypatch.setattr(listing, "MAX_PAGE_BYTES", 40_000)
    sizes = [0] * 12 + [3000] * 4 + [0] * 9 + [50_000] * 2 + [0] * 3
    for number, size in enumerate(sizes):
        control_plane.api.create(item(namespace, f"m{number:02}", data={"a": "x" * size})).checked()
    async with ApiClient(Credentials(str(control_plane.kubeconfig))) as client:
        found = [page async for page in listing.pages(client, Resource("v1", "configmaps", namespace))]
    assert [len(obj["data"]["a"]) for page in found for obj in page.items] == sizes
    done = 0
    for page in found:
        done += len(page.items)
        assert page.remaining == len(sizes) - done
        assert len(orjson.dumps(page.items[:-1])) < 5100


@pytest.mark.parametrize("time_out", [hang, answer(504)], ids=["silence", "504"])
async def test_a_page_that_times_out_is_not_asked_for_again_at_that_size(fake, time_out):
    listed = paged([thing(f"t{number}", 1) for number in range(300)])

    async def handle(request):
        return await (time_out if int(request.query["limit"]) > 100 else listed)(request)

    fake.lists += [handle] * 1000
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, answer=0.5)) as (informer, _):
        await until(lambda: informer.synced)
        assert len(informer.store) == 300


async def test_a_line_without_an_end_leads_to_a_relist(fake, monkeypatch):
    monkeypatch.setattr(events, "MAX_LINE_BYTES", 2**20)
    fake.watches.append(stream(b"x" * 2**21, then=hang))
    async with informing("", THINGS, master=fake.url) as (informer, _):
        await until(lambda: "longer than 1 MiB" in informer.stale)
        await until(lambda: fake.calls.count("list") == 2 and not informer.stale)


JSON = st.recursive(
    st.none() | st.integers(-1, 999) | st.sampled_from(["ERROR", "ADDED", ""]),
    lambda inner: st.dictionaries(
        st.sampled_from(["code", "details", "retryAfterSeconds", "metadata", "resourceVersion"]), inner
    ),
    max_leaves=6,
)


@given(st.sampled_from(["ERROR", "ADDED", 1]), JSON)
def test_a_line_of_any_shape_is_an_event_or_an_api_error(kind, obj):
    try:
        outcome = events.event_of(decode(event(kind, obj), "test"), "test").resource_version
    except ApiError as error:
        outcome = (type(error.status), type(error.retry_after))
    assert outcome in ("ERROR", "ADDED", "", (int, int), (int, type(None)))


async def hog(turns, seconds=0.05):
    while True:
        time.sleep(seconds)
        turns.append(seconds)
        await asyncio.sleep(0)


async def test_an_informer_gets_as_much_of_a_busy_loop_as_the_rest(fake):
    turns, applied_in = [], set()

    def project(obj):
        # Busy, since a sleep this short can take much longer.
        end = time.thread_time() + 0.001
        while time.thread_time() < end:
            pass
        applied_in.add(len(turns))
        return obj["metadata"]["resourceVersion"]

    fake.watches.append(stream(b"".join(event("MODIFIED", thing("a", n)) for n in range(2, 201)), then=hang))
    async with running(hog(turns, 0.1)), informing("", THINGS, project, master=fake.url) as (informer, _):
        await until(lambda: informer.store.get("a") == "200")
    # Slices of 5 ms would take 34 turns or more.
    assert len(applied_in) < 25


async def test_informers_do_not_take_each_other_for_load():
    share, runs = LoopShare(), []

    async def work(name):
        async for _ in share.paced(range(15)):
            time.sleep(MIN_SLICE_SECONDS * 1.2)
            runs.append(name)

    await asyncio.gather(*map(work, "abc"))
    turns_taken = sum(one != other for one, other in pairwise(runs))
    assert turns_taken > 20


@pytest.mark.parametrize("read_ahead", [backlog.READ_AHEAD_BYTES, 1000])
async def test_a_cache_that_falls_behind_is_stale_until_it_has_caught_up(fake, monkeypatch, read_ahead):
    monkeypatch.setattr(backlog, "READ_AHEAD_BYTES", read_ahead)
    lines = [event("MODIFIED", thing("a", n, str(n), data="x" * 40_000)) for n in range(2, 101)]
    fake.watches.append(stream(*lines, then=hang))
    timings = replace(QUICK, max_lag=0.5)

    def slowly(obj):
        time.sleep(0.01)
        return value_of(obj)

    async with informing("", THINGS, slowly, master=fake.url, timings=timings) as (informer, _):
        await until(lambda: informer.synced and informer.stale)
        assert informer.stale == "changes to things.example.com arrive faster than they can be applied"
        assert informer.lag > 0.5
        await until(lambda: not informer.stale)
        assert (contents(informer), informer.lag) == ({"a": "100"}, 0)
    assert fake.calls == ["list", "watch from 1"]


async def test_neither_silence_nor_a_steady_stream_nor_a_stalled_loop_is_lag(fake):
    async def steady(request):
        response = await stream()(request)
        await asyncio.sleep(0.6)
        for version in range(2, 60):
            obj = thing("a", version, str(version))
            obj["metadata"]["creationTimestamp"] = "2001-01-01T00:00:00Z"
            await response.write(event("MODIFIED", obj))
            await asyncio.sleep(0.01)
        await hang(request)

    fake.watches.append(steady)
    seen = set()
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, max_lag=0.5)) as (informer, _):
        await until(lambda: informer.synced)
        informer.store.observe(lambda *_: seen.add(informer.stale))
        await until(lambda: seen.add(informer.stale) or informer.store.get("a") == "59")
        time.sleep(0.6)
        assert (seen, informer.lag) == ({""}, 0)


async def test_a_forbidden_relist_is_stale_at_first_and_unavailable_in_the_end(fake):
    fake.watches.append(stream(then=linger))
    fake.watches.append(answer(410))
    async with informing("", THINGS, master=fake.url) as (informer, client):
        await until(lambda: informer.synced)
        fake.lists += [answer(403)] * 1000
        await until(lambda: client.calls["list", 403] >= 3)
        assert (informer.stale, informer.unavailable) == ("no permission to list things.example.com", "")
        informer._timings = replace(QUICK, forbidden_grace=0.01)
        await until(lambda: informer.unavailable)
        assert informer.unavailable == "no permission to list things.example.com"
        fake.lists.clear()
        await until(lambda: not informer.stale)


async def test_each_run_of_403s_gets_its_own_grace(fake):
    listed = paged([thing("a", 1)])
    fake.lists += [listed, answer(403), listed, answer(403), listed]
    fake.watches += [answer(410), stream(then=linger), answer(410)]
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, forbidden_grace=0.2)) as (
        informer,
        _,
    ):
        await until(lambda: informer.unavailable or not fake.lists)
        assert not informer.unavailable
