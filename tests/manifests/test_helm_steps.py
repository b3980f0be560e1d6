"""The manual's steps beside Volcano's chart, by its own commands, while Jobs keep coming.

Each test starts and ends with Volcano's webhook alone.
"""

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.processes import wait_for
from tests.manifests.helm import MAJORS, with_one_helm
from tests.manifests.live import volcano
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks
from tests.production import traffic
from tests.production.support import bundles, configurations

pytestmark = pytest.mark.api_server

TRIAL = "1. Try it in shadow mode"
OPEN = "2. Enforce, failing open"
CHECK = "3. See that it works"
CLOSE = "4. Fail closed"
VOLCANO_OFF = "5. Turn Volcano's webhook off"
VOLCANO_ON = ("1. Turn Volcano's webhook on, failing open", "2. Close its hooks")
(VALUES,) = blocks("install.md", "Before you start", "yaml")
(POLICY,) = blocks("upgrade.md", "Change a value", "yaml")
WITH_CERT_MANAGER = VALUES.partition("certificate:")[0]
GROUPS = "resourceGroups: [{resourceGroup: gpu, labels: {accelerator: h100}}]\n"
KINDS = (
    "deployments,services,configmaps,secrets,serviceaccounts,roles,rolebindings,clusterroles,jobs.batch,"
    "clusterrolebindings,poddisruptionbudgets,flowschemas,prioritylevelconfigurations,certificates,issuers,"
    "mutatingwebhookconfigurations,validatingwebhookconfigurations"
)


@pytest.fixture(scope="module", params=MAJORS, ids="helm-{}".format)
def reader(request, volcano_data):
    with LiveCluster(has_volcano=False) as cluster:
        reader = Reader(cluster, request.param)
        volcano.install(reader, volcano_data)
        cluster.create_namespace("team-a")
        cluster.create_queue("small", capability={"cpu": "1"})
        yield reader


def job_hook_policies(cluster, prefix):
    hooks = (hook for found in configurations(cluster, prefix) for hook in found["webhooks"])
    of_jobs = (hook for hook in hooks if hook["clientConfig"]["service"]["path"][:6] == "/jobs/")
    return {hook["failurePolicy"] for hook in of_jobs if not hook["name"].startswith("own.")}


def check_and_close(reader):
    assert "denied the request" in reader.follow("install.md", CHECK)
    reader.follow("install.md", CLOSE)
    assert job_hook_policies(reader.cluster, NAME) == {"Fail"}


def turn_volcano_off(reader):
    reader.follow("install.md", VOLCANO_OFF)
    assert not configurations(reader.cluster, "volcano")


def turn_volcano_on(reader):
    for step in VOLCANO_ON:
        reader.follow("upgrade.md", step)
    assert job_hook_policies(reader.cluster, "volcano") == {"Fail"}


def uninstall(reader):
    reader.follow("upgrade.md", "3. Take our hooks off")
    reader.follow("upgrade.md", "4. Uninstall")
    assert_nothing_is_left(reader)


def assert_nothing_is_left(reader):
    wait_for(lambda: not reader.cluster.servers(NAME), "our pods to go")
    assert NAME not in reader.run(f"kubectl get {KINDS} --all-namespaces -o name")


def assert_no_drift(reader):
    """As Argo CD sees it, and as Flux does. Helm adds annotations, which neither would remove."""
    rendering = f"helm template {NAME} manifests/chart -n {NAMESPACE} -f values.yaml --no-hooks"
    assert all(bundles(reader.cluster, NAME))
    for how in ("", "--server-side --field-manager=gitops --force-conflicts"):
        assert reader.run(f"{rendering} | kubectl diff {how} -f -") == ""


def refuses_an_oversized_gang(cluster):
    task = {"name": "main", "replicas": 1, "template": objects.template()}
    task["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "2"}}
    job = objects.job("large", {"namespace": "team-a"}, queue="small", tasks=[task])
    return traffic.was_denied(cluster.api.create(job, dry_run=True))


def steers_a_pod(cluster):
    pod = objects.pod(metadata={"annotations": {"volcano.sh/resource-group": "gpu"}})
    return "nodeSelector" in cluster.api.create(pod, dry_run=True).checked()["spec"]


def test_install_migrate_upgrade_roll_back_and_uninstall(reader):
    cluster = reader.cluster
    reader.write("values.yaml", VALUES)
    with traffic.jobs(cluster) as jobs:
        reader.follow("install.md", TRIAL)
        wait_for(
            lambda: any("would refuse" in p.process.output() for p in cluster.servers(NAME)), "the trial"
        )
        # Volcano's webhook has to admit the probe, or its refusal would race with ours in the next step.
        unrefused = reader.attempt(*blocks("install.md", CHECK))
        assert unrefused.returncode == 1
        assert "has.a.dot created (server dry run)" in unrefused.stdout
        reader.follow("install.md", OPEN)
        check_and_close(reader)
        turn_volcano_off(reader)
        jobs.flow()
        assert_no_drift(reader)
        certificate = bundles(cluster, NAME)

        assert not refuses_an_oversized_gang(cluster)
        reader.write("values.yaml", VALUES + POLICY + "operators: {kuberay: true}\n")
        reader.follow("upgrade.md", "Change a value")
        wait_for(lambda: refuses_an_oversized_gang(cluster), "the policy")
        reader.follow("upgrade.md", "Roll back")
        wait_for(lambda: not refuses_an_oversized_gang(cluster), "the policy to go")
        assert bundles(cluster, NAME) == certificate

        turn_volcano_on(reader)
        reader.write("values.yaml", VALUES)
        reader.follow("upgrade.md", "3. Take our hooks off")
        reader.follow("upgrade.md", "Roll back")
        reader.follow("install.md", CHECK)
        uninstall(reader)


def test_move_from_kustomize_and_change_the_hooks(reader):
    cluster = reader.cluster
    install_open, close = blocks("other-installs.md", "Install with kustomize")
    reader.write("values.yaml", WITH_CERT_MANAGER + POLICY)
    with traffic.jobs(cluster):
        reader.run(install_open)
        reader.follow("install.md", CHECK)
        reader.run(close)
        turn_volcano_off(reader)
        certificate = set(bundles(cluster, NAME))

        reader.follow("other-installs.md", "Move to the Helm chart")
        check_and_close(reader)
        assert set(bundles(cluster, NAME)) == certificate
        assert_no_drift(reader)

        reader.write("values.yaml", WITH_CERT_MANAGER + POLICY + GROUPS)
        reader.follow("upgrade.md", "Changes that take two steps")
        check_and_close(reader)
        assert steers_a_pod(cluster)
        reader.write("values.yaml", WITH_CERT_MANAGER)
        reader.follow("upgrade.md", "Change a value")
        cluster.await_configurations()
        assert not steers_a_pod(cluster)
        assert set(bundles(cluster, NAME)) == certificate
        assert_no_drift(reader)

        turn_volcano_on(reader)
        uninstall(reader)


@with_one_helm
def test_beside_volcano_an_outage_of_ours_costs_no_request_and_no_default(reader):
    cluster = reader.cluster
    reader.write("values.yaml", VALUES + "replicas: 1\n")
    with traffic.jobs(cluster) as jobs:
        reader.follow("install.md", "Stay beside Volcano")
        assert "denied the request" in reader.follow("install.md", CHECK)
        reader.run(f"kubectl scale deployment/{NAME} -n {NAMESPACE} --replicas=0")
        wait_for(lambda: not cluster.servers(NAME), "our pods to go")
        jobs.flow()
        assert cluster.api.create(objects.job(), dry_run=True).checked()["spec"]["minAvailable"] == 1
        reader.follow("upgrade.md", "4. Uninstall")
        assert_nothing_is_left(reader)


@with_one_helm
def test_kustomize_leaves_nothing_behind(reader):
    reader.follow("other-installs.md", "Install with kustomize", only=0)
    reader.follow("other-installs.md", "Uninstall with kustomize")
    assert_nothing_is_left(reader)
