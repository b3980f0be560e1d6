"""The server inside Volcano's rendered charts: first as they are, then with the swap."""

import re
from collections import Counter
from typing import NamedTuple

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import free_port, wait_for
from tests.builders import MAX_JOBS
from tests.manifests import checks, kubelet
from tests.manifests.rendering import container, hooks, only, render
from tests.production import traffic
from tests.production.support import bundles

pytestmark = pytest.mark.api_server

CHART = "volcano-admission-service"
ALL_CHARTS = ("1.8.2-default", "1.15.1-default", "1.15.1-all-paths")


class Release(NamedTuple):
    version: str
    crds: str
    # Permissions that the server must report as missing from the stock role.
    lacks: tuple[str, ...]


@pytest.fixture(
    scope="module",
    params=[
        Release("1.8.2", "crds-1.8.2", ("watch queues.scheduling.volcano.sh", "list namespaces")),
        Release("1.15.1", "crds", ()),
    ],
    ids=lambda release: release.version,
)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def chart(release, volcano_data):
    return volcano_data / "chart" / f"{release.version}-default.yaml"


@pytest.fixture(scope="module")
def sandbox(release, volcano_data):
    with Sandbox(crds=volcano_data / release.crds, queues=()) as sandbox:
        for name in ("root", "default"):
            sandbox.create_queue(name)
        yield sandbox


def await_ca(sandbox):
    wait_for(lambda: all(bundles(sandbox, CHART)), "the CA bundles")
    sandbox.await_configurations()


def test_it_admits_with_the_stock_arguments_and_role(sandbox, chart, release):
    manifests, port = read_manifests(chart), free_port()
    kubelet.apply(sandbox, manifests, port)
    assert not any(bundles(sandbox, CHART))
    assert kubelet.run_job(sandbox, only(manifests, "Job")).startswith("created")

    with kubelet.start(sandbox, only(manifests, "Deployment"), port) as server:
        await_ca(sandbox)
        with traffic.jobs(sandbox):
            for name in ("first", "second"):
                sandbox.create_queue(name)
                sandbox.api.create(objects.job(name, queue=name)).checked()
            sandbox.api.create(objects.pod_group(queue="default"), dry_run=True).checked()
            sandbox.api.create(objects.pod(), dry_run=True).checked()

            # The stock role can at best confirm a Queue as the subject of an Event.
            uid = sandbox.api.get(objects.queue("first")).body["metadata"]["uid"]
            owner = {
                "apiVersion": "scheduling.volcano.sh/v1beta1",
                "kind": "Queue",
                "name": "first",
                "uid": uid,
            }
            for _ in range(2):
                child = objects.queue("x", {"ownerReferences": [owner], "annotations": {MAX_JOBS: "many"}})
                assert traffic.was_denied(sandbox.api.create(child))
            wait_for(lambda: server.log("no permission to create events"), "the line about Events")

        lines = (line["message"] for line in server.log("no permission to"))
        named = Counter(re.search(r"no permission to (\w+ [\w.]+)", line)[1] for line in lines)
        assert set(named) >= {*release.lacks, "create events"}
        assert set(named.values()) == {1}
        assert not [line for line in server.log() if line["level"] == "error"]


def test_it_admits_with_the_swap(sandbox, chart, release, tmp_path):
    port, flags = free_port(), [f"--volcano-version={release.version}"]
    first, second = (
        render(tmp_path, s, chart=chart, flags=flags) for s in ("chart-swap/server", "chart-swap")
    )
    job, deployment = only(first, "Job"), only(first, "Deployment")
    kubelet.restrict(sandbox)
    for workload in (job, deployment):
        sandbox.api.create(kubelet.pod_of(workload), dry_run=True).checked()

    # A Job's template is immutable.
    sandbox.api.request("DELETE", f"{sandbox.api.path(job)}?propagationPolicy=Background")
    kubelet.apply(sandbox, first, port)
    kubelet.run_job(sandbox, job)
    assert kubelet.run_job(sandbox, job).startswith("kept")
    with kubelet.start(sandbox, deployment, port) as server:
        await_ca(sandbox)
        with traffic.jobs(sandbox):
            kubelet.apply(sandbox, second, port)
            await_ca(sandbox)
            checks.a_second_apply_keeps_the_defaults(sandbox)
            checks.only_a_change_to_a_pod_groups_spec_or_status_is_reviewed(sandbox, server)
        lost = sandbox.api.create(objects.pod_group(queue="nowhere"))
        assert traffic.was_denied(lost) or lost.warnings
        # The CRDs at hand for 1.8 lack JobTemplate and JobFlow.
        said = [line for line in server.log() if "flow.volcano.sh" not in line["message"]]
        assert [line for line in said if line["level"] != "info"] == []
        assert not server.metric("api_calls_total", code="403")


@pytest.mark.parametrize("name", ALL_CHARTS)
def test_the_swap_loses_nothing_of_a_chart(volcano_data, tmp_path, name):
    def calls(manifests):
        return Counter(
            (hook["clientConfig"]["service"]["path"], operation)
            for hook in hooks(manifests)
            for operation in hook["rules"][0]["operations"]
        )

    chart = volcano_data / "chart" / f"{name}.yaml"
    stock, swapped = read_manifests(chart), render(tmp_path, "chart-swap", chart=chart)
    added = [("/jobs/mutate", "UPDATE"), ("/podgroups/validate", "CREATE"), ("/podgroups/validate", "UPDATE")]
    added += [(path, "UPDATE") for path, _ in calls(stock) if path in ("/queues/mutate", "/podgroups/mutate")]
    added += [
        (f"/{kind}/validate", each) for kind in ("jobflows", "jobtemplates") for each in ("CREATE", "UPDATE")
    ]
    added += [("/commands/validate", "CREATE")]
    assert calls(swapped) == calls(stock) | Counter(added)
    namespaced = [hook for hook in hooks(swapped) if hook["rules"][0]["resources"] != ["hypernodes"]]
    assert all(hook["namespaceSelector"] == hooks(stock)[0]["namespaceSelector"] for hook in namespaced)
    assert {container(only(swapped, kind))["image"] for kind in ("Deployment", "Job")} == {"vc-admission"}
    assert only(swapped, "Deployment")["spec"]["replicas"] == 2
    checks.the_flow_schema_covers_the_roles(swapped)

    # Volcano's pods are still answering during the first of the two steps.
    assert calls(render(tmp_path, "chart-swap/server", chart=chart)) == calls(stock)
