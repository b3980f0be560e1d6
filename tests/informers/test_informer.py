"""The informer against a real API server."""

import asyncio
from dataclasses import replace

import orjson
import pytest

from informers.changes import Changes
from informers.resource import Resource
from loadtests.sandbox.crds import stand_in_crds
from loadtests.sandbox.processes import free_port
from loadtests.sandbox.proxy import Proxy
from tests.informers.support import QUICK, Account, contents, informing, item, until, value_of, warnings_in


@pytest.fixture
def maps(namespace):
    return Resource("v1", "configmaps", namespace)


async def test_follows_creation_change_and_deletion(control_plane, namespace, maps):
    api, changes = control_plane.api, Changes()
    async with informing(control_plane.kubeconfig, maps, changes=changes) as (informer, client):
        assert not informer.synced
        assert informer.stale
        assert await changes.wait(30)
        assert (informer.synced, informer.stale, informer.unavailable) == (True, "", "")
        for call, value in ((api.create, "1"), (api.replace, "2"), (api.delete, None)):
            call(item(namespace, "a", value)).checked()
            assert await changes.wait(30)
            assert informer.store.get(f"{namespace}/a") == value
        assert client.calls == {("list", 200): 1, ("watch", 200): 1}


async def test_metadata_only_and_a_selector_hold_for_list_and_watch(control_plane, namespace, maps):
    resource = replace(maps, metadata_only=True, field_selector="metadata.name!=other")
    for name in ("other", "listed"):
        control_plane.api.create(item(namespace, name, data={"a": "b"})).checked()
    async with informing(control_plane.kubeconfig, resource, lambda obj: "data" in obj) as (informer, _):
        await until(lambda: informer.synced)
        control_plane.api.replace(item(namespace, "other", "changed")).checked()
        control_plane.api.create(item(namespace, "watched", data={"a": "b"})).checked()
        await until(lambda: f"{namespace}/watched" in contents(informer))
        assert contents(informer) == {f"{namespace}/listed": False, f"{namespace}/watched": False}


async def test_an_object_leaves_the_store_when_project_gives_none(control_plane, namespace, maps):
    control_plane.api.create(item(namespace, "a", "wanted")).checked()
    async with informing(control_plane.kubeconfig, maps, lambda obj: value_of(obj) or None) as (informer, _):
        await until(lambda: len(informer.store) == 1)
        control_plane.api.replace(item(namespace, "a")).checked()
        await until(lambda: len(informer.store) == 0)


async def test_a_failing_projection_skips_one_object(control_plane, namespace, maps, caplog):
    api = control_plane.api
    for name, value in (("a", "1"), ("b", "odd"), ("c", "3")):
        api.create(item(namespace, name, value)).checked()
    async with informing(control_plane.kubeconfig, maps, lambda obj: int(value_of(obj))) as (informer, _):
        await until(lambda: informer.synced)
        for name, value in (("a", "odd"), ("a", "odder"), ("c", "4")):
            api.replace(item(namespace, name, value)).checked()
        await until(lambda: informer.store.get(f"{namespace}/c") == 4)
        assert contents(informer) == {f"{namespace}/a": 1, f"{namespace}/c": 4}
    assert [line.split()[1] for line in warnings_in(caplog)] == [f"{namespace}/b", f"{namespace}/a"]


async def test_an_object_nested_too_deeply_for_the_parser_is_cached_too(control_plane, namespace, maps):
    fields = orjson.Fragment('{"f:a":' * 2000 + "{}" + "}" * 2000)
    entry = {"operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields}

    async def create(client, name):
        obj = item(namespace, name, "deep")
        obj["metadata"]["managedFields"] = [{"manager": "deep", **entry}]
        created = await client.request("POST", maps.path, obj)
        assert "deep" in [found["manager"] for found in created["metadata"]["managedFields"]]

    async with informing(control_plane.kubeconfig, maps) as (informer, client):
        await until(lambda: informer.synced)
        await create(client, "a")
        await until(lambda: informer.store.get(f"{namespace}/a") == "deep")
        assert client.calls["list", 200] == 1
    async with informing(control_plane.kubeconfig, maps) as (informer, _):
        await until(lambda: informer.store.get(f"{namespace}/a") == "deep")


async def test_permissions_are_picked_up_as_they_are_granted(control_plane, namespace, caplog):
    account, resource = Account(control_plane, namespace), Resource("v1", "configmaps")
    key = f"{namespace}/a"
    async with informing(account.kubeconfig, resource) as (informer, client):
        await until(lambda: client.calls["list", 403] >= 3)
        assert informer.unavailable == informer.stale == "no permission to list configmaps"
        assert not informer.synced

        account.allow("", ["configmaps"], ["list"])
        await until(lambda: client.calls["watch", 403] >= 2)
        assert (informer.unavailable, informer.stale, informer.poll_interval) == ("", "", QUICK.poll)
        control_plane.api.create(item(namespace, "a", "1")).checked()
        await until(lambda: informer.store.get(key) == "1")
        control_plane.api.delete(item(namespace, "a")).checked()
        await until(lambda: informer.store.get(key) is None)

        account.allow("", ["configmaps"], ["list", "watch"])
        await until(lambda: informer.poll_interval == 0)
        lists = client.calls["list", 200]
        control_plane.api.create(item(namespace, "a", "2")).checked()
        await until(lambda: informer.store.get(key) == "2")
        assert client.calls["list", 200] == lists
    assert warnings_in(caplog) == [
        "no permission to list configmaps; will keep trying",
        "no permission to watch configmaps; listing every 0.05 s",
    ]


async def test_waits_for_a_crd_and_notices_its_removal(control_plane):
    crd = next(crd for crd in stand_in_crds() if crd["spec"]["names"]["kind"] == "Queue")
    crd["spec"]["group"], crd["metadata"]["name"] = "late.example.com", "queues.late.example.com"
    resource = Resource("late.example.com/v1beta1", "queues")
    async with informing(control_plane.kubeconfig, resource) as (informer, _):
        await until(lambda: informer.unavailable)
        assert informer.unavailable == "the API server does not serve queues.late.example.com"
        control_plane.api.create(crd).checked()
        await until(lambda: informer.synced and not informer.stale)
        assert informer.unavailable == ""
        control_plane.api.delete(crd).checked()
        await until(lambda: informer.unavailable)
        assert informer.synced


async def test_a_silently_dead_connection_is_noticed_and_replaced(control_plane, namespace, maps, caplog):
    control_plane.api.create(item(namespace, "deleted")).checked()
    timings = replace(QUICK, watch=1, watch_grace=1)
    with Proxy([free_port(), control_plane.port]) as proxy:
        master = f"https://127.0.0.1:{proxy.port}"
        async with informing(control_plane.kubeconfig, maps, master=master, timings=timings) as (
            informer,
            client,
        ):
            # These leave idle connections in the pool, to die with the watch.
            await asyncio.gather(*(client.request("GET", "/version") for _ in range(3)))
            await until(lambda: client.calls["watch", 200])
            proxy.freeze()
            control_plane.api.delete(item(namespace, "deleted")).checked()
            control_plane.api.create(item(namespace, "created")).checked()
            await until(lambda: "silent" in informer.stale)
            await until(lambda: not informer.stale)
            assert contents(informer) == {f"{namespace}/created": ""}
            assert client.calls["list", 0] == 0
    assert len(warnings_in(caplog)) == 1
