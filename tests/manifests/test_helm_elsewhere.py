"""Our Helm chart on a cluster without Volcano's webhook, in other namespaces and under other names."""

import pytest
import yaml

from loadtests import objects
from loadtests.sandbox.cluster import NAME
from loadtests.sandbox.processes import wait_for
from tests.dispatch.tenants import Team, is_parked, let_tenants_in
from tests.manifests.helm import MAJORS, merged
from tests.manifests.live import cert_manager
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks
from tests.production import traffic
from tests.production.support import bundles

pytestmark = pytest.mark.api_server

(VALUES,) = blocks("install.md", "Before you start", "yaml")


@pytest.fixture(scope="module")
def cluster():
    with LiveCluster() as cluster:
        yield cluster


@pytest.fixture(params=MAJORS, ids="helm-{}".format)
def reader(request, cluster):
    return Reader(cluster, request.param)


def assert_it_judges_with_all_that_it_needs(cluster, name):
    cluster.await_configurations()
    assert cluster.api.create(objects.job(), dry_run=True).checked()["spec"]["minAvailable"] == 1
    assert traffic.was_denied(cluster.api.create(traffic.invalid_job()))
    assert cluster.servers(name)
    for pod in cluster.servers(name):
        assert "no permission" not in pod.process.output()
        assert '"level":"error"' not in pod.process.output()


def test_one_command_does_for_a_new_cluster_and_one_ends_an_outage(reader):
    cluster = reader.cluster
    reader.write("values.yaml", VALUES + "replicas: 1\n")
    notes = reader.follow("install.md", "On a new cluster")
    wait_for(lambda: "now fail closed" in cluster.servers(NAME)[0].process.output(), "the hooks to close")
    assert_it_judges_with_all_that_it_needs(cluster, NAME)
    trial = notes[notes.index("kubectl create") : notes.index("\nEOF\n") + 5]
    assert "validate.jobs.vc-admission.volcano.sh" in reader.attempt(trial).stderr

    (pod,) = cluster.servers(NAME)
    pod.process.stop()
    assert cluster.api.create(objects.job(), dry_run=True).status == 500
    # The server's own pods are not held up by its hooks.
    reader.run(f"kubectl delete pod -n {pod.namespace} {pod.obj['metadata']['name']}")
    wait_for(lambda: cluster.api.create(objects.job(), dry_run=True).ok, "a new pod", timeout=180)

    reader.follow("runbook.md", "When the server is down", only=0)
    cluster.await_configurations()
    assert cluster.api.create(traffic.invalid_job(), dry_run=True).ok
    for step in ("2. Enforce, failing open", "3. See that it works", "4. Fail closed"):
        reader.follow("install.md", step)
    assert_it_judges_with_all_that_it_needs(cluster, NAME)
    for step in ("3. Take our hooks off", "4. Uninstall"):
        reader.follow("upgrade.md", step)


def test_it_judges_a_job_from_another_namespace_under_another_name_with_each_certificate(reader):
    cluster, namespace, name = reader.cluster, f"202{reader.major}", "vc-admission-7"
    cluster.create_namespace(namespace, labels={"pod-security.kubernetes.io/enforce": "restricted"})
    cluster.api.create(cert_manager.secret_for(namespace, "mine", [f"{name}.{namespace}.svc"])).checked()
    on_gke = yaml.safe_load(blocks("install.md", "GKE", "yaml")[0])
    upgrade = f"helm upgrade --install 7 manifests/chart -n {namespace} -f values.yaml --wait"

    settings = merged(on_gke, {"replicas": 1, "scaleUp": {"enabled": True}, "policy": {"version": 1}})

    def change_to(**certificate):
        reader.write("values.yaml", yaml.safe_dump(settings | {"certificate": certificate}))
        reader.run(f"{upgrade} --set hooks.stage=open && kubectl rollout status deploy/{name} -n {namespace}")
        wait_for(lambda: all(bundles(cluster, name)), "the CA")
        reader.run(upgrade)
        assert_it_judges_with_all_that_it_needs(cluster, name)

    change_to(source="generated")
    assert ["no permission" in pod.process.output() for pod in cluster.servers(f"{name}-scale-up")] == [
        False
    ] * 2
    change_to(source="secret", secretName="mine")
    change_to(source="cert-manager")
    reader.run(f"{upgrade} --set hooks.stage=none && helm uninstall 7 -n {namespace} --wait")
    assert "placeholders" not in reader.run("kubectl get namespaces -o name")
    left = reader.run(f"kubectl get secrets -n {namespace} -o name").split()
    assert {"secret/mine", f"secret/{name}-generated-tls", f"secret/{name}-tls"} <= set(left)


def has_dispatcher(pod):
    """Whether the pod is no running server of the release "8", or one that knows of a dispatcher."""
    is_server = pod.obj["metadata"]["labels"].get("app.kubernetes.io/name") == f"{NAME}-8"
    return not (is_server and pod.process and pod.process.running()) or "--dispatcher" in str(pod.obj["spec"])


def test_turning_the_dispatcher_off_or_uninstalling_frees_held_work(reader):
    cluster, namespace = reader.cluster, f"holding-{reader.major}"
    cluster.create_namespace(namespace)
    upgrade = f"helm upgrade --install 8 manifests/chart -n {namespace} -f values.yaml --wait"
    rolled_out = f"kubectl rollout status deploy/{NAME}-8 -n {namespace}"
    reader.write("values.yaml", VALUES + "replicas: 1\ndispatch: {enabled: true, replicas: 1}\n")
    reader.run(f"{upgrade} && {rolled_out}")
    wait_for(
        lambda: "now fail closed" in cluster.servers(f"{NAME}-8")[0].process.output(), "the hooks to close"
    )
    assert_it_judges_with_all_that_it_needs(cluster, f"{NAME}-8")
    let_tenants_in(cluster)
    team = Team(cluster, in_all=1)
    team.await_free(team.submit("first"))
    for name, step in (
        ("second", f"{upgrade} --set dispatch.enabled=false"),
        ("third", f"helm uninstall 8 -n {namespace} --wait"),
    ):
        reader.run(f"{upgrade} && {rolled_out}")
        # A replica from before the upgrade parks nothing, and keeps its connections until it has stopped.
        wait_for(lambda: all(map(has_dispatcher, cluster.pods.copy().values())), "the old replica to stop")
        job = team.submit(name)
        assert is_parked(cluster.api, job)
        reader.run(step)
        team.await_free(job)
    assert "release" not in reader.run("kubectl get clusterroles -o name")
