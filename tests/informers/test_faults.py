"""One case for each way that a watch or a list can fail."""

import asyncio
import time
from dataclasses import replace

import pytest

from informers.resource import Resource
from tests.informers.fake import answer, event, hang, linger, page, reset, stream, thing
from tests.informers.support import QUICK, contents, informing, until, warnings_in

pytestmark = pytest.mark.slow

THINGS = Resource("example.com/v1", "things")

WATCH_FAULTS = {
    "HTTP 410": answer(410),
    "HTTP 500": answer(500, b"<html>\nbad gateway"),
    "redirect": answer(302, headers={"Location": "/elsewhere"}),
    "410 in the stream": stream(event("ERROR", {"code": 410, "message": "too old"})),
    "too large a version": stream(event("ERROR", {"code": 504, "details": {"retryAfterSeconds": 0}})),
    "an error with no code": stream(event("ERROR", {})),
    "not JSON": stream(b"hello\n", then=hang),
    "not an object": stream(b"[]\n", then=hang),
    "not an event": stream(b'{"type": "ADDED"}\n', then=hang),
    "an end at once": stream(),
    "a reset inside a line": stream(b'{"type": "ADD', then=reset),
    "silence before the headers": hang,
    "silence inside a line": stream(b'{"type": "ADD', then=hang),
}

LIST_FAULTS = {
    "HTTP 500": [answer(500)],
    "not JSON": [answer(200, b"<html>")],
    "not a list": [answer(200, b"{}")],
    "a reset": [stream(b'{"items": [', then=reset)] * 10,
    "silence": [stream(b'{"items": [', then=hang)],
    "an expired continue token": [page([thing("deleted", 1)], 1, **{"continue": "next"}), answer(410)],
    "429 without end": [answer(429)] * 10,
}


@pytest.mark.parametrize("fault", WATCH_FAULTS)
async def test_a_failed_watch_leads_to_a_relist_even_of_an_older_state(fake, fault, caplog):
    fake.lists.append(page([thing("a", 8, "new"), thing("b", 9)], 9))
    fake.watches.append(WATCH_FAULTS[fault])
    timings = replace(QUICK, watch=0, watch_grace=0.7, settle=0.3) if "silence" in fault else QUICK
    async with informing("", THINGS, master=fake.url, timings=timings) as (informer, _):
        await until(lambda: informer.synced and informer.stale)
        await until(lambda: not informer.stale)
        assert contents(informer) == {"a": ""}
        assert fake.calls == ["list", "watch from 9", "list", "watch from 1"]
    assert len(warnings_in(caplog)) == 1


@pytest.mark.parametrize("fault", LIST_FAULTS)
async def test_a_failed_list_starts_again(fake, fault, caplog):
    fake.lists += LIST_FAULTS[fault]
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, answer=0.5)) as (informer, _):
        await until(lambda: informer.synced)
        assert (contents(informer), informer.stale) == ({"a": ""}, "")
    assert len(warnings_in(caplog)) == 1


async def test_a_reset_before_the_headers_is_dialled_again_once_and_then_relisted(fake):
    fake.watches += [reset, reset]
    async with informing("", THINGS, master=fake.url) as (informer, _):
        await until(lambda: len(fake.calls) == 5 and not informer.stale)
    assert fake.calls == ["list", "watch from 1", "watch from 1", "list", "watch from 1"]


async def test_a_throttled_watch_resumes_no_sooner_than_it_was_told(fake):
    fake.watches.append(answer(429, b"Too many requests, please try again later.\n", {"Retry-After": "3600"}))
    started, timings = time.monotonic(), replace(QUICK, longest_retry_after=0.4)
    async with informing("", THINGS, master=fake.url, timings=timings) as (informer, _):
        await until(lambda: "Too many requests" in informer.stale)
        await until(lambda: not informer.stale)
    assert time.monotonic() - started > 0.4
    assert fake.calls == ["list", "watch from 1", "watch from 1"]


async def test_a_clean_end_resumes_from_the_last_whole_event(fake, caplog):
    fake.watches += [
        stream(event("ADDED", thing("b", 2)), event("ADDED", thing("c", 3))[:-9]),
        stream(event("BOOKMARK", {"metadata": {"resourceVersion": "7"}}), then=linger),
    ]
    async with informing("", THINGS, master=fake.url) as (informer, _):
        await until(lambda: len(fake.calls) == 4)
        assert contents(informer) == {"a": "", "b": ""}
    assert fake.calls == ["list", "watch from 1", "watch from 2", "watch from 7"]
    assert warnings_in(caplog) == []


async def test_watches_that_keep_ending_at_once_are_paced_and_logged_once(fake, caplog):
    fake.watches += [stream()] * 1000
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, settle=5)) as (informer, _):
        started = time.monotonic()
        await until(lambda: fake.calls.count("list") == 6)
        # The lower halves of five pauses that double from 20 ms to a cap of 200 ms.
        assert time.monotonic() - started > 0.25
        assert "ended at once" in informer.stale
    assert len(warnings_in(caplog)) == 1


async def test_a_passing_403_is_not_taken_for_a_missing_permission(fake):
    fake.watches += [stream(then=linger), answer(403)]
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, watch_again=99)) as (
        informer,
        _,
    ):
        await until(lambda: fake.calls.count("watch from 1") == 3 and not informer.stale)
        assert informer.poll_interval == 0


async def test_a_renewal_that_is_kept_waiting_is_stale(fake):
    fake.watches += [stream(then=linger), hang]
    async with informing("", THINGS, master=fake.url, timings=replace(QUICK, overdue=0.1)) as (informer, _):
        await until(lambda: len(fake.calls) == 3 and informer.stale)
        assert informer.stale == "the API server is slow to answer for things.example.com"


async def test_a_line_may_be_of_any_size(fake):
    fake.watches.append(stream(event("ADDED", thing("b", 2, "big", data="x" * 9_000_000)), then=hang))
    async with informing("", THINGS, master=fake.url) as (informer, _):
        await until(lambda: informer.store.get("b") == "big")


async def test_a_long_page_lets_others_run(fake):
    fake.objects = [thing(f"t{number}", 1) for number in range(20)]
    sizes = set()
    async with informing("", THINGS, lambda _: time.sleep(0.006) or 1, master=fake.url) as (informer, _):
        while not informer.synced:
            sizes.add(len(informer.store))
            await asyncio.sleep(0)
    assert sizes >= set(range(20))


async def test_a_stopped_informer_is_stale(fake):
    async with informing("", THINGS, master=fake.url) as (informer, _):
        await until(lambda: informer.synced)
    assert informer.stale == "things.example.com are no longer watched"
