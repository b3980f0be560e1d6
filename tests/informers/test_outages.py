"""Restarts and compactions, on a control plane that no other module has to live with."""

import asyncio
from dataclasses import replace

import pytest
import urllib3

from informers.client import ApiClient
from informers.credentials import Credentials
from informers.listing import pages
from informers.resource import Resource
from loadtests.sandbox.control_plane import ControlPlane
from tests.informers.support import QUICK, contents, informing, item, until, warnings_in

SHORT_WATCHES = replace(QUICK, watch=1)


@pytest.fixture(scope="module")
def control_plane():
    # Secrets come straight from etcd, so that a compaction shows at once.
    with ControlPlane(apiserver_flags=["--watch-cache-sizes=secrets#0"]) as plane:
        yield plane


def compact(plane):
    for _ in range(2):
        filler = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "filler-"}}
        revision = plane.api.create(filler).checked()["metadata"]["resourceVersion"]
    with urllib3.PoolManager() as pool:
        answer = pool.request("POST", f"{plane.etcd_url}/v3/kv/compaction", json={"revision": revision})
    assert answer.status == 200


async def test_a_quiet_resource_is_neither_relisted_nor_stale(control_plane, namespace):
    resource = Resource("v1", "configmaps", namespace)
    async with informing(control_plane.kubeconfig, resource, timings=SHORT_WATCHES) as (informer, client):
        await until(lambda: informer.synced)
        first_contact = informer.last_contact
        compact(control_plane)
        await until(lambda: informer.stale or client.calls["watch", 200] == 3)
        assert informer.stale == ""
        assert client.calls["list", 200] == 1
        assert informer.last_contact > first_contact + 1


async def test_a_compacted_watch_leads_to_a_relist(control_plane, namespace):
    resource = Resource("v1", "secrets", namespace)
    async with informing(control_plane.kubeconfig, resource, timings=SHORT_WATCHES) as (informer, client):
        await until(lambda: informer.synced)
        compact(control_plane)
        await until(lambda: "410" in informer.stale)
        control_plane.api.create(item(namespace, "a", kind="Secret")).checked()
        await until(lambda: not informer.stale)
        assert contents(informer) == {f"{namespace}/a": ""}
        assert client.calls["list", 200] == 2


async def test_pages_are_one_snapshot_and_start_again_when_it_expires(control_plane, namespace):
    resource = Resource("v1", "secrets", namespace)
    for number in range(130):
        control_plane.api.create(item(namespace, f"s{number}", kind="Secret")).checked()
    # There is one token for each list, and a page that needed another would wait for ever.
    async with ApiClient(Credentials(str(control_plane.kubeconfig)), qps=1e-9, burst=3) as client:
        listing = pages(client, resource)
        first = await anext(listing)
        control_plane.api.create(item(namespace, "too-late", kind="Secret")).checked()
        (last,) = [page async for page in listing]
        assert [(len(page.items), page.remaining) for page in (first, last)] == [(100, 30), (30, 0)]
        assert first.resource_version == last.resource_version

        listing = pages(client, resource)
        found = [await anext(listing)]
        compact(control_plane)
        found += [page async for page in listing]
        names = [obj["metadata"]["name"] for page in found for obj in page.items]
        assert (len(names), len(set(names)), client.calls["list", 410]) == (131, 131, 1)


async def test_serves_through_a_restart_and_catches_up(control_plane, namespace, caplog):
    for name in ("kept", "deleted"):
        control_plane.api.create(item(namespace, name)).checked()
    async with informing(control_plane.kubeconfig, Resource("v1", "configmaps", namespace)) as (
        informer,
        client,
    ):
        await until(lambda: client.calls["watch", 200])
        removed = []
        informer.store.observe(lambda old, new: new is None and removed.append(old))
        control_plane.apiserver.stop()
        await until(lambda: client.calls["list", 0] >= 3)
        assert "cannot connect" in informer.stale
        assert informer.synced
        assert len(informer.store) == 2
        assert len(warnings_in(caplog)) == 1

        await asyncio.to_thread(control_plane.start_apiserver)
        control_plane.api.delete(item(namespace, "deleted")).checked()
        control_plane.api.create(item(namespace, "created")).checked()
        expected = {f"{namespace}/kept": "", f"{namespace}/created": ""}
        await until(lambda: not informer.stale and contents(informer) == expected)
        assert len(removed) == 1
