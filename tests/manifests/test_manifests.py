import json
import re
from base64 import b64encode

import pytest

from admission.judge.catalog import WEBHOOKS
from admission.rules import workloads
from certs.issuing import new_leaf
from loadtests import objects
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE, Sandbox
from loadtests.sandbox.processes import free_port, wait_for
from tests.manifests import checks, kubelet
from tests.manifests.other_kinds import add_others_crds, open_crd
from tests.manifests.rendering import COMPONENTS, container, hooks, only, render
from tests.production import traffic
from tests.production.support import bundles, inject
from tests.workloads import of_every_kind, path_of, ray, spark

pytestmark = pytest.mark.api_server

# Every component that keeps the hooks failing closed, with the pod hook left on.
ENFORCING = [
    *(name for name in COMPONENTS if not name.endswith(("shadow", "narrow"))),
    *("components/narrow/updates", "components/narrow/pods"),
]
FAILING_OPEN = [kind.validate.path for kind in workloads.KINDS]


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        add_others_crds(sandbox)
        kubelet.restrict(sandbox)
        yield sandbox


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return render(tmp_path_factory.mktemp("overlay"), *ENFORCING)


@pytest.fixture(scope="module")
def server(sandbox, everything):
    port, certificate = free_port(), next(obj for obj in everything if "dnsNames" in obj.get("spec", ()))
    kubelet.apply(sandbox, everything, port)

    # The part of cert-manager.
    leaf = new_leaf(sandbox.ca, certificate["spec"]["dnsNames"])
    data = {"tls.crt": b64encode(leaf.certificate_pem).decode(), "tls.key": b64encode(leaf.key_pem).decode()}
    metadata = {"namespace": NAMESPACE, "name": certificate["spec"]["secretName"]}
    sandbox.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}).checked()
    sources = {
        o["metadata"]["annotations"]["cert-manager.io/inject-ca-from"] for o in everything if hooks([o])
    }
    assert sources == {f"{NAMESPACE}/{certificate['metadata']['name']}"}
    inject(sandbox, sandbox.ca.certificate_pem)

    with kubelet.start(sandbox, only(everything, "Deployment"), port) as server:
        yield server


@pytest.mark.parametrize("components", [[], *([name] for name in COMPONENTS), COMPONENTS], ids=" ".join)
def test_it_applies_as_it_is_under_the_restricted_profile(sandbox, tmp_path, components):
    manifests = render(tmp_path, *components)
    result = sandbox.kubectl("apply", "--dry-run=server", "-k", tmp_path if components else MANIFESTS)
    assert result.returncode == 0, result.stderr
    sandbox.api.create(kubelet.pod_of(only(manifests, "Deployment")), dry_run=True).checked()
    for obj in manifests:
        assert obj["metadata"]["name"].startswith(NAME)
        assert obj["metadata"]["labels"]["app.kubernetes.io/name"] == NAME

    shadow = "components/shadow" in components
    assert ("--shadow" in container(only(manifests, "Deployment"))["args"]) == shadow
    for hook in hooks(manifests):
        is_twin = hook["name"].startswith("own.")
        fails_open = shadow or is_twin or hook["clientConfig"]["service"]["path"] in FAILING_OPEN
        assert hook["failurePolicy"] == ("Ignore" if fails_open else "Fail")


def test_the_service_leads_to_the_servers_ports(everything):
    deployment, service = only(everything, "Deployment"), only(everything, "Service")["spec"]
    ports = {port["name"]: port["containerPort"] for port in container(deployment)["ports"]}
    targets = {port["port"]: ports[port["targetPort"]] for port in service["ports"]}
    (hooked,) = {hook["clientConfig"]["service"]["port"] for hook in hooks(everything)}
    assert f"--port={targets.pop(hooked)}" in container(deployment)["args"]
    assert f"--metrics-address=:{targets.popitem()[1]}" in container(deployment)["args"]
    assert service["selector"] == deployment["spec"]["template"]["metadata"]["labels"]
    ingress = only(everything, "NetworkPolicy")["spec"]["ingress"]
    assert {port["port"] for rule in ingress for port in rule["ports"]} == set(ports.values())


def test_every_path_is_hooked_for_the_operations_that_it_acts_on(everything):
    hooked = {path: set() for path in WEBHOOKS}
    for hook in hooks(everything):
        path, (rule,) = hook["clientConfig"]["service"]["path"], hook["rules"]
        assert (
            f"{rule['apiGroups'][0]}/{rule['apiVersions'][0]}".strip("/") == WEBHOOKS[path].kind.api_version
        )
        assert rule["resources"] == [f"{WEBHOOKS[path].kind.kind.lower()}s"]
        hooked[path].update(rule["operations"])
    assert all(hooked[path] >= set(webhook.checks) for path, webhook in WEBHOOKS.items())


def test_the_flow_schema_covers_the_roles(everything):
    checks.the_flow_schema_covers_the_roles(everything)


def test_the_server_works_with_exactly_these_arguments_and_roles(sandbox, everything, server):
    with traffic.jobs(sandbox):
        kubelet.apply(sandbox, everything, server.port)
        assert all(bundles(sandbox, NAME))
        checks.a_second_apply_keeps_the_defaults(sandbox)
    sandbox.api.create(objects.pod(), dry_run=True).checked()
    assert server.metric("reviews_total", path="/pods/mutate") == 1
    assert {line["level"] for line in server.log()} == {"info"}
    assert not server.metric("api_calls_total", code="403")


def test_an_operators_kind_is_warned_through_its_hook_unless_it_is_for_another_scheduler(sandbox, server):
    ours = [obj for obj in of_every_kind("absent") if "." in obj["apiVersion"]]
    # The two versions of MPIJob share one CRD.
    versions = {}
    for obj in ours:
        group, version = obj["apiVersion"].split("/")
        versions.setdefault((obj["kind"], group), []).append(version)
    for (kind, group), served in versions.items():
        sandbox.api.create(open_crd(kind, group, *served)).checked()
    for obj in (*ours, ray(queue="absent", scheduler=None)):
        answer = wait_for(lambda obj=obj: (a := sandbox.api.create(obj, dry_run=True)).ok and a, obj["kind"])
        assert ["does not exist" in warning for warning in answer.warnings] == [True], obj["kind"]
    # The components say that both operators choose Volcano by a flag. Only Spark lets an object overrule it.
    for obj, reviews in (
        (ray(scheduler="yunikorn"), 1),
        (spark(scheduler="yunikorn"), 0),
        (spark(scheduler=None), 1),
    ):
        before = server.metric("reviews_total", path=path_of(obj))
        sandbox.api.create(obj, dry_run=True).checked()
        assert server.metric("reviews_total", path=path_of(obj)) == before + reviews


def test_only_a_change_to_a_pod_groups_spec_or_status_is_reviewed(sandbox, server):
    checks.only_a_change_to_a_pod_groups_spec_or_status_is_reviewed(sandbox, server)


def test_the_role_reads_one_config_map_and_no_secret(sandbox, server):
    api, root = sandbox.client(sandbox.token(NAMESPACE, NAME)), f"/api/v1/namespaces/{NAMESPACE}"
    named = f"{root}/configmaps?fieldSelector=metadata.name%3Dvolcano-scheduler-configmap"
    paths = (named, f"{root}/configmaps", f"{root}/secrets")
    assert [api.request("GET", path).status for path in paths] == [200, 403, 403]


def test_alerts_and_dashboard_and_docs_name_only_metrics_that_are_exported(everything, server):
    (group,) = only(everything, "PrometheusRule")["spec"]["groups"]
    (dashboard,) = (o["data"] for o in everything if "grafana_dashboard" in o["metadata"]["labels"])
    panels = json.loads(dashboard["vc-admission.json"])["panels"]
    alerts = [rule for rule in group["rules"] if not re.search("ScaleUp|HeldWork", rule["alert"])]
    queries = [rule["expr"] for rule in alerts]
    queries += [target["expr"] for panel in panels for target in panel.get("targets", ())]
    exported = set(re.findall(r"^(?:# TYPE )?(\w+)", server.scrape(), re.MULTILINE))
    # prometheus_client reads these from /proc, which not every system has.
    exported |= {"process_cpu_seconds_total", "process_resident_memory_bytes"}
    for query in queries:
        names = set(re.findall(r"(?<![\w$])[a-z]+_\w+\b(?!\()", query))
        assert names, query
        assert names <= exported, query

    manual = (MANIFESTS.parent / "docs" / "runbook.md").read_text()
    assert set(re.findall(r"vc_admission_\w+", manual)) <= exported


def test_with_the_server_down_the_pods_that_it_needs_can_still_start(sandbox, everything, server):
    def status(namespace, scheduler="default-scheduler"):
        # With a disruption budget, a pod is sent even where the hook is narrowed.
        metadata = {"namespace": namespace, "annotations": {"volcano.sh/jdb-min-available": "1"}}
        pod = objects.pod(metadata=metadata, schedulerName=scheduler)
        return sandbox.api.create(pod, dry_run=True).status

    sandbox.create_namespace("cert-manager")
    sandbox.create_namespace("network", labels={"vc-admission.volcano.sh/pods-mutate": "disabled"})
    kubelet.apply(sandbox, everything, free_port())
    try:
        sandbox.await_configurations()
        sandbox.api.create(kubelet.pod_of(only(everything, "Deployment")), dry_run=True).checked()
        assert [status(name, "volcano") for name in ("kube-system", "cert-manager")] == [201, 201]
        assert [status("network"), status("network", "volcano"), status("default")] == [201, 500, 500]
    finally:
        kubelet.apply(sandbox, everything, server.port)
        sandbox.await_configurations()
