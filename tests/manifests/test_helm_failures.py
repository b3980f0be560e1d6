"""Installs that fail, upgrades from the last release, and rollbacks. Each ends working or untouched."""

import json
import re
import subprocess

import pytest

from admission.names import TO_CLOSE
from loadtests import objects
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE
from loadtests.sandbox.processes import wait_for
from tests.builders import job_of, workers
from tests.docs.version import VERSION
from tests.manifests.helm import MAJORS, with_one_helm
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks
from tests.production import traffic
from tests.production.support import bundles, configurations

pytestmark = pytest.mark.api_server

RELEASED = "6c33045"
(POLICY,) = blocks("upgrade.md", "Change a value", "yaml")
OPTIONS = f"-n {NAMESPACE} --set replicas=1"
UPGRADE = f"helm upgrade --install {NAME} manifests/chart {OPTIONS}"
ROLLBACK = f"helm rollback {NAME} -n {NAMESPACE} --wait"


@pytest.fixture(scope="module")
def cluster():
    with LiveCluster() as cluster:
        yield cluster


@pytest.fixture(params=MAJORS, ids="helm-{}".format)
def reader(request, cluster):
    reader = Reader(cluster, request.param)
    yield reader
    for release in json.loads(reader.run("helm list -A -o json")):
        reader.run(f"helm uninstall {release['name']} -n {release['namespace']} --wait")
    assert not configurations(cluster, NAME)
    assert_untouched(cluster)


def assert_untouched(cluster):
    cluster.await_configurations()
    assert "minAvailable" not in cluster.api.create(objects.job(), dry_run=True).checked()["spec"]


def await_working(cluster):
    def is_closed():
        found = configurations(cluster, NAME)
        claims = [entry["manager"] for each in found for entry in each["metadata"]["managedFields"]]
        is_done = not any(TO_CLOSE in each["metadata"]["annotations"] for each in found)
        return is_done and "vc-admission-closing" not in claims and all(bundles(cluster, NAME))

    wait_for(is_closed, "the hooks to close", 90)
    assert [each["webhooks"][0]["failurePolicy"] for each in configurations(cluster, NAME)] == ["Fail"] * 2
    cluster.await_configurations()
    wait_for(lambda: traffic.was_denied(cluster.api.create(traffic.invalid_job(), dry_run=True)), "a refusal")


def edit_as_aks_does(cluster):
    for found in configurations(cluster, NAME):
        if found["metadata"]["annotations"].get("admissions.enforcer/disabled") != "true":
            term = {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}
            for hook in found["webhooks"]:
                hook["namespaceSelector"].setdefault("matchExpressions", []).append(term)
            cluster.api.request(
                "PUT", f"{cluster.api.path(found)}?fieldManager=admissionsenforcer", found
            ).checked()


def test_a_failed_install_blocks_nobody_and_can_be_repeated_and_rolled_back(reader):
    cluster = reader.cluster
    for broken in ("extraArgs={--no-such-flag}", "certificate.source=secret,certificate.secretName=absent"):
        assert reader.attempt(f"{UPGRADE} --set '{broken}' --wait --timeout=8s").returncode == 1
        assert_untouched(cluster)
    reader.run(f"{UPGRADE} --wait")
    await_working(cluster)

    edit_as_aks_does(cluster)
    reader.run(f"{UPGRADE} --set hooks.stage=open,hooks.exemptNamespaces={{ci}} --wait")
    # Back to the revision whose hooks started open, and from there to the one that left them so.
    assert "after-this-rollback" not in reader.attempt(ROLLBACK).stderr
    await_working(cluster)
    to_open = reader.attempt(ROLLBACK)
    assert (to_open.returncode, "the-hooks-fail-open" in to_open.stderr) == (0, True), to_open.stderr


@with_one_helm
def test_without_a_namespace_the_jobs_in_default_are_reviewed(reader):
    reader.run(f"helm install {NAME} manifests/chart --set replicas=1,queueAllocationGate=true --wait")
    await_working(reader.cluster)
    reader.run(f"kubectl scale deployment/{NAME} --replicas=0")
    wait_for(lambda: not reader.cluster.servers(NAME), "the pod to go")
    reader.run(f"kubectl scale deployment/{NAME} --replicas=1")
    wait_for(lambda: reader.cluster.servers(NAME), "a new pod", 90)


@with_one_helm
def test_under_the_name_that_flux_gives_the_release_the_outage_command_works(reader):
    reader.run(f"helm install {NAMESPACE}-{NAME} manifests/chart {OPTIONS} --wait")
    await_working(reader.cluster)
    reader.follow("runbook.md", "When the server is down", only=0)
    assert_untouched(reader.cluster)


def install_the_last_release(reader, flags=""):
    cluster, released = reader.cluster, reader.folder / "released"
    archive = subprocess.run(
        ["git", "archive", RELEASED], cwd=MANIFESTS.parent, capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip(f"this copy has no commit {RELEASED}")
    released.mkdir()
    subprocess.run(["tar", "-x"], cwd=released, input=archive.stdout, check=True)
    cluster.sources["released"] = released
    reader.run(
        f"helm install {NAME} released/manifests/chart {OPTIONS} {flags} --set image.tag=released --wait"
    )
    await_working(cluster)


def test_the_changelogs_steps_keep_queues_policy_and_certificate_and_fail_no_request(reader):
    cluster, source = reader.cluster, {3: "cert-manager", 4: "generated"}[reader.major]
    reader.write("values.yaml", f"certificate: {{source: {source}}}\n{POLICY}")
    install_the_last_release(reader, "-f values.yaml --set replicas=2")
    team = f"team-{reader.major}"
    cluster.create_namespace(team)
    queue = cluster.create_queue(team, capability={"cpu": "1"})
    limits = {"vc-admission/allowed-namespaces": "team-*", "vc-admission/max-jobs": "50"}
    queue = cluster.api.patch(queue, {"metadata": {"annotations": limits}}).checked()
    large = job_of(workers(2, {"cpu": "1"}), namespace=team, queue=team)

    def refusing_rules():
        messages = (cluster.api.create(job, dry_run=True).message for job in (large, objects.job(queue=team)))
        return [re.findall(r"\[([a-z-]+)\]$", message) for message in messages]

    secret = f"{NAME}-generated-tls" if source == "generated" else f"{NAME}-tls"
    reading = f"kubectl get secret {secret} -n {NAMESPACE} -o jsonpath={{.data}}"
    certificate = reader.run(reading)
    assert refusing_rules() == [["fits-queue"], ["queue-access"]]
    with traffic.jobs(cluster) as jobs:
        assert reader.attempt("vc-admission audit").returncode == 0
        reader.follow("../CHANGELOG.md", "To upgrade from 0.2.0")
        reader.follow("install.md", "3. See that it works")
        reader.follow("install.md", "4. Fail closed")
        await_working(cluster)
        jobs.flow()
    assert {pod.obj["spec"]["containers"][0]["image"] for pod in cluster.servers(NAME)} == {
        f"{NAME}:{VERSION}"
    }
    assert refusing_rules() == [["fits-queue"], ["queue-access"]]
    assert (reader.run(reading), cluster.api.get(queue).body) == (certificate, queue)


def test_upgrade_from_the_last_release_and_back(reader):
    cluster = reader.cluster
    install_the_last_release(reader)
    with traffic.jobs(cluster) as jobs:
        for command in (
            f"{UPGRADE} --wait",
            ROLLBACK,
            f"{UPGRADE} --set operators.kuberay=true --wait",
            ROLLBACK,
        ):
            reader.run(f"{command} && kubectl rollout status deployment/{NAME} -n {NAMESPACE}")
            await_working(cluster)
            jobs.flow()
