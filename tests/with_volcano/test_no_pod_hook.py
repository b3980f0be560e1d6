"""The pods that only a pod hook could have refused or warned of, under the chart's default hooks."""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import MAX_UNAVAILABLE, MIN_AVAILABLE, QUEUE_NAME, cpus
from tests.explain.running import explain
from tests.with_volcano.running import RunningCluster

pytestmark = pytest.mark.peers


def test_such_a_pod_runs_or_is_explained_and_a_bystander_runs():
    with RunningCluster("hierarchy") as cluster:
        cluster.add_node()
        cluster.add_queue("org")
        cluster.add_queue("team", parent="org")

        def pod(name, annotations, cpu="1"):
            containers = [objects.container(resources={"requests": {"cpu": cpu}})]
            return cluster.create(objects.pod(name, {"annotations": annotations}, containers=containers))

        budgets = [
            {MIN_AVAILABLE: "half"},
            {MAX_UNAVAILABLE: "-1"},
            {MIN_AVAILABLE: "0", MAX_UNAVAILABLE: "900%"},
        ]
        running = [pod(f"budget-{number}", budget) for number, budget in enumerate(budgets)]
        waiting = {queue: pod(f"for-{queue}", {QUEUE_NAME: queue}) for queue in ("absent", "org", "root")}
        pod("overflows", {}, cpu="10E")

        for each in running:
            wait_for(
                lambda each=each: cluster.status(each).get("phase") == "Running", "a pod with a bad budget"
            )
        bystander = cluster.create(cpus(2, name="bystander", queue="team"))
        wait_for(lambda: cluster.phase(bystander) == "Running", "the bystander")
        assert not cluster.crashed()
        for queue, each in waiting.items():
            explained = explain(cluster, each, "-o", "json")
            assert cluster.status(each)["phase"] == "Pending"
            assert f'"{queue}"' in str(explained.report["causes"]), explained.report

        def events():
            return str(cluster.api.request("GET", "/api/v1/namespaces/default/events").body["items"])

        wait_for(lambda: "[podgroup-budget]" in events(), "the warning's Event")
