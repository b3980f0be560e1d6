"""Volcano's release, as a real server and the commands tell it from the CRDs of a real API server."""

import asyncio
import os
from pathlib import Path

import pytest

from admission.judge.releases import volcano_version
from admission.volcano.versions import LATEST, OLDEST
from informers.client import ApiClient
from informers.credentials import Credentials
from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.crds import crds_in, stand_in_crds
from loadtests.sandbox.processes import wait_for
from tests.production.support import Server

pytestmark = pytest.mark.api_server

MINORS = [(1, minor) for minor in range(OLDEST[1], LATEST[1] + 1)]
NO_WORKER = objects.job(
    queue="default", plugins={"mpi": [], "svc": [], "ssh": []}, tasks=[objects.task("master")]
)


def told(sandbox):
    async def read():
        async with ApiClient(Credentials(str(sandbox.webhook_kubeconfig))) as client:
            return await volcano_version(client)

    return asyncio.run(read())


def upgrade(sandbox, crds):
    for crd in crds:
        stored = sandbox.api.get(crd)
        (
            sandbox.api.replace(stored.body | {"spec": crd["spec"]}) if stored.ok else sandbox.api.create(crd)
        ).checked()


def test_the_real_crds_of_each_release():
    if not (folder := os.environ.get("VOLCANO_CRDS")):
        pytest.skip("set VOLCANO_CRDS to a folder that has Volcano's CRDs in one folder for each tag")
    tags = {tuple(map(int, each.name.lstrip("v").split("."))): each for each in Path(folder).iterdir()}
    assert {tag[:2] for tag in tags} >= set(MINORS)
    with Sandbox(crds=tags[min(tags)], queues=()) as sandbox:
        for tag in sorted(tags):
            upgrade(sandbox, crds_in(tags[tag]))
            wait_for(lambda tag=tag: told(sandbox) == tag[:2], f"the release of {tag}", 20)
            assert told(sandbox) == tag[:2]


def test_a_server_follows_an_upgrade_and_a_flag_wins(volcano_data):
    def release_is(server, release, source):
        return server.metric("volcano_release_info", release=release, source=source) == 1

    with (
        Sandbox(crds=volcano_data / "crds-1.8.2") as sandbox,
        Server(sandbox, "--pod-hook-narrowed") as server,
        Server(sandbox, "--volcano-version=1.13") as pinned,
    ):
        assert (release_is(server, "1.8", "crds"), release_is(pinned, "1.13", "flag")) == (True, True)
        assert server.log("those of Volcano 1.8")
        assert not server.verdict(NO_WORKER)["allowed"]
        assert server.metric("rule_misses_pods", rule="pod-group-exists") == 1

        upgrade(sandbox, crds_in(volcano_data / "crds"))
        wait_for(lambda: release_is(server, "1.15", "crds"), "the new release", 90)
        assert server.verdict(NO_WORKER)["allowed"]
        assert server.metric("rule_misses_pods") == 0
        assert release_is(pinned, "1.13", "flag")


def test_crds_that_are_no_releases_leave_it_unknown():
    crds = stand_in_crds()
    for crd in crds:
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].pop("properties")
    with Sandbox() as sandbox:
        upgrade(sandbox, crds)
        wait_for(
            lambda: (
                "workloadRef"
                not in sandbox.kubectl("get", "--raw=/openapi/v3/apis/batch.volcano.sh/v1alpha1").stdout
            ),
            "the schema",
        )
        with Server(sandbox) as server:
            assert server.metric("volcano_release_info", source="unknown") == 1
            assert server.log("release is unknown")
            assert server.verdict(NO_WORKER)["allowed"]
