"""From the chart's webhook to ours and back, by the steps of docs/other-installs.md."""

import signal

import pytest

from certs.issuing import new_leaf, service_names
from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import NAMESPACE, SERVE
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import LOOPBACK, free_port, wait_for
from loadtests.sandbox.proxy import Proxy
from tests.manifests.rendering import render
from tests.production import traffic
from tests.production.support import Server, bundles, configurations, inject, patch_hooks

pytestmark = pytest.mark.api_server

CHART = "volcano-admission-service"


def add(sandbox, manifests, port, **fields):
    """Create the webhook configurations among these, with the empty caBundle that they come with."""
    for obj in manifests:
        if obj["kind"].endswith("WebhookConfiguration"):
            for hook in obj["webhooks"]:
                hook["clientConfig"]["service"]["port"] = port
                hook.update(fields)
            sandbox.route(obj["webhooks"][0]["clientConfig"]["service"]["name"])
            sandbox.api.create(obj).checked()
    sandbox.await_configurations()


def remove(sandbox, prefix):
    for configuration in configurations(sandbox, prefix):
        sandbox.api.delete(configuration).checked()
    sandbox.await_configurations()


@pytest.fixture
def service(sandbox):
    """What stands for our Service. No configuration outlives it."""
    with Proxy() as proxy:
        yield proxy
        remove(sandbox, "vc-admission")
        remove(sandbox, CHART)


def start_the_charts_server(sandbox, chart, port):
    """Volcano's own if it is at hand, and otherwise a second one of ours."""
    (deployment,) = (obj for obj in chart if obj["kind"] == "Deployment")
    paths = deployment["spec"]["template"]["spec"]["containers"][0]["args"][0]
    leaf = new_leaf(sandbox.ca, [*service_names(CHART, NAMESPACE), LOOPBACK])
    volcano = peers.program("1.15.1")
    webhook = sandbox.start_webhook(
        paths,
        f"--kubeconfig={peers.kubeconfig_for(sandbox, peers.ACCOUNT)}",
        f"--tls-cert-file={sandbox.write('chart.crt', leaf.certificate_pem)}",
        f"--tls-private-key-file={sandbox.write('chart.key', leaf.key_pem)}",
        f"--ca-cert-file={sandbox.ca_file}",
        f"--webhook-service-name={CHART}",
        program=[volcano] if volcano else SERVE,
        port=port,
    )
    wait_for(lambda: all(bundles(sandbox, CHART)), "the chart's CA bundles")
    sandbox.await_configurations()
    return webhook


def test_there_is_no_gap_on_the_way_over_or_back(sandbox, service, volcano_data, tmp_path):
    chart, chart_port = read_manifests(volcano_data / "chart" / "1.15.1-default.yaml"), free_port()
    add(sandbox, chart, chart_port)
    theirs = start_the_charts_server(sandbox, chart, chart_port)
    with traffic.jobs(sandbox) as jobs:
        add(sandbox, render(tmp_path, "components/shadow"), service.port)
        jobs.flow()
        with Server(sandbox, "--shadow", "--shutdown-delay=2s") as trial:
            service.backends = [trial.port]
            inject(sandbox, sandbox.ca.certificate_pem)
            wait_for(lambda: trial.metric("reviews_total", verdict="refused"), "the trial to see traffic")

            patch_hooks(sandbox, "vc-admission", failurePolicy="Fail")
            ours = Server(sandbox)
            service.backends = [ours.port]
            assert trial.process.stop(signal.SIGTERM) == 0

        with ours:
            jobs.flow()
            remove(sandbox, CHART)
            jobs.flow()
            theirs.process.stop()
            jobs.flow()

            add(sandbox, chart, chart_port, failurePolicy="Ignore")
            jobs.flow()
            theirs = start_the_charts_server(sandbox, chart, chart_port)
            patch_hooks(sandbox, CHART, failurePolicy="Fail")
            jobs.flow()
            remove(sandbox, "vc-admission")
            jobs.flow()
    theirs.process.stop()


def test_a_shadow_changes_nothing_and_tells_what_it_would_have_done(sandbox):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": "1"}
    invalid = traffic.invalid_job("shadowed", {"ownerReferences": [owner]})
    with Server(sandbox, "--shadow") as server, sandbox.hooked(server.port):
        assert "minAvailable" not in sandbox.api.create(objects.job(), dry_run=True).checked()["spec"]
        answer = sandbox.api.create(invalid)
        assert (answer.status, answer.warnings) == (201, [])
        sandbox.api.delete(invalid).checked()
        (line,) = wait_for(lambda: server.log("would refuse"), "the log line")
        assert (line["name"], line["rules"]) == ("shadowed", ["job-counts"])
        assert server.metric("reviews_total", verdict="refused") == 1
        assert server.metric("shadow") == 1
        assert not server.metric("events_total")
