"""That the real API server takes what our Helm chart renders, in a namespace that is `restricted`."""

import json
from itertools import product

import pytest
import yaml

from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.control_plane import ControlPlane
from tests.manifests import kubelet
from tests.manifests.helm import ALL_COMPONENTS, SAME_AS, merged, template
from tests.manifests.live.manual import blocks
from tests.manifests.other_kinds import add_others_crds
from tests.manifests.rendering import container, only

pytestmark = pytest.mark.api_server

PLATFORMS = {
    name: yaml.safe_load(blocks("install.md", name, "yaml")[0])
    for name in ("GKE", "A service mesh", "kube-prometheus-stack")
} | {"OpenShift": {"podSecurityContext": {"runAsUser": 65532, "runAsGroup": 65532}}}
GENERATED = {"certificate": {"source": "generated"}}
SCHEDULING = {
    "image": {"repository": "example.com:5000/a", "digest": "sha256:" + "0" * 64, "pullPolicy": "Always"},
    "imagePullSecrets": [{"name": "registry"}],
    "replicas": 1,
    "tolerations": [{"key": "system", "operator": "Exists"}],
    "affinity": {"podAntiAffinity": {}},
    "topologySpreadConstraints": [{"topologyKey": "a", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}],
    "priorityClassName": None,
    "resources": None,
    "podLabels": {"team": "1"},
    "schedulerNames": ["volcano", "gpu"],
    "hooks": {
        "namespaceSelector": {"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]},
        "overrides": {"validate-jobs": {"objectSelector": {"matchLabels": {"a": "b"}}, "timeoutSeconds": 30}},
    },
}
# The values that bear on one another. Each choice on a line is combined with every choice on the others.
MAIN_VALUES = (
    [{}, GENERATED, {"certificate": {"source": "secret", "secretName": "1"}}],
    [{}, {"shadow": True}, {"hooks": {"stage": "open"}}, {"hooks": {"stage": "none"}}],
    [{}, {"volcanoVersion": "1.8"}, {"policy": {"rules": {"fits-queue": "enforce"}}}],
    [{}, {"resourceGroups": [{"resourceGroup": "gpu", "labels": {"a": "b"}}]}],
    [{}, merged(*(SAME_AS[name] for name in SAME_AS.keys() - {"shadow", "policy", "pods-mutate"}))],
)


@pytest.fixture(scope="module")
def sandbox():
    with ControlPlane() as plane:
        add_others_crds(plane)
        plane.kubectl("create", "namespace", NAMESPACE).check_returncode()
        kubelet.restrict(plane)
        yield plane


def pods_of(manifests):
    for obj in manifests:
        if obj["kind"] in ("Deployment", "Job"):
            pod = obj["spec"]["template"]
            yield {
                "apiVersion": "v1",
                "kind": "Pod",
                **merged(pod, {"metadata": obj["metadata"] | pod["metadata"]}),
            }


def assert_admitted(sandbox, manifests):
    """Each distinct object, and each workload's pod, passes a strict dry run with no warning."""
    for text in dict.fromkeys(map(json.dumps, [*manifests, *pods_of(manifests)])):
        obj = json.loads(text)
        if obj["kind"] == "Namespace":
            assert sandbox.api.apply(obj).ok
            continue
        answer = sandbox.api.request(
            "POST", f"{sandbox.api.collection_path(obj)}?dryRun=All&fieldValidation=Strict", obj
        )
        # The hook of a rollback is there to draw a warning.
        assert (answer.status, bool(answer.warnings)) == (201, obj["kind"] == "PodTemplate"), (
            f"{answer.message}\n{text}"
        )


def test_each_combination_of_the_main_values(sandbox):
    manifests = [obj for choice in product(*MAIN_VALUES) for obj in template(merged(*choice))]
    assert_admitted(sandbox, manifests)


def test_each_other_value_by_itself_and_all_together(sandbox):
    others = [*SAME_AS.values(), *PLATFORMS.values(), {"queueAllocationGate": True}]
    choices = [*others, SCHEDULING, merged(GENERATED, *others), merged(GENERATED, ALL_COMPONENTS, SCHEDULING)]
    choices.append({"certificate": {"issuerRef": {"kind": "ClusterIssuer", "name": "corp"}}})
    assert_admitted(sandbox, [obj for values in choices for obj in template(values)])


@pytest.mark.parametrize(
    ("release", "namespace"), [("123", "456"), ("1e3", "true"), ("a.b", "null"), ("r" * 53, "n" * 63)]
)
@pytest.mark.parametrize("certificate", [{}, GENERATED])
def test_names_that_are_long_or_look_like_something_else(sandbox, release, namespace, certificate):
    sandbox.kubectl("create", "namespace", namespace)
    values = merged(ALL_COMPONENTS, certificate, {"volcanoNamespace": namespace})
    assert_admitted(sandbox, template(values, release=release, namespace=namespace))


def test_server_side_apply_finds_no_default_missing(sandbox):
    """A second tool conflicts with the first wherever a stored list differs from the rendered one."""
    sandbox.kubectl("create", "namespace", "applied").check_returncode()
    values = merged(ALL_COMPONENTS, PLATFORMS["GKE"], {"hooks": {"stage": "open"}})
    manifests = template(values, release="twice", namespace="applied")
    # A FlowSchema is stored with `namespaces: null`, which always conflicts but is no difference.
    rendering = yaml.safe_dump_all(obj for obj in manifests if obj["kind"] != "FlowSchema")
    for manager in ("first", "second"):
        result = sandbox.kubectl(
            "apply", "--server-side", f"--field-manager={manager}", "-f-", stdin=rendering
        )
        assert result.returncode == 0, result.stderr
    sandbox.kubectl("delete", "--wait=false", "-f-", stdin=rendering).check_returncode()


def test_in_the_nodes_network_each_port_follows_its_value(sandbox):
    (values,) = map(yaml.safe_load, blocks("install.md", "EKS with another network plugin", "yaml"))
    sandbox.kubectl("create", "namespace", "privileged").check_returncode()
    manifests = template(merged(values, SAME_AS["network-policy"]), namespace="privileged")
    assert_admitted(sandbox, manifests)

    deployment, ports = only(manifests, "Deployment"), values["ports"]
    spec = container(deployment)
    assert deployment["spec"]["template"]["spec"]["hostNetwork"]
    assert deployment["spec"]["strategy"]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}
    assert {port["name"]: port["containerPort"] for port in spec["ports"]} == ports
    flags = "--port={webhook} --healthz-address=:{probes} --metrics-address=:{metrics}".format(**ports)
    assert set(flags.split()) <= set(spec["args"])
    ingress = only(manifests, "NetworkPolicy")["spec"]["ingress"]
    assert {port["port"] for rule in ingress for port in rule["ports"]} == set(ports.values())


def test_no_pod_has_a_fixed_user_or_joins_a_mesh():
    pods = list(pods_of(template(merged(GENERATED, ALL_COMPONENTS, PLATFORMS["A service mesh"]))))
    assert [pod["metadata"]["name"] for pod in pods] == [
        NAME,
        *(f"{NAME}-{part}" for part in ("dispatch", "scale-up", "certs", "release")),
    ]
    for pod in pods:
        assert not any(field in json.dumps(pod) for field in ("runAsUser", "runAsGroup", "fsGroup"))
        assert pod["metadata"]["labels"]["sidecar.istio.io/inject"] == "false"
        assert pod["metadata"]["labels"]["istio.io/dataplane-mode"] == "none"
        assert pod["metadata"]["annotations"]["linkerd.io/inject"] == "disabled"


def test_prometheus_finds_its_label_on_the_monitor_and_the_rules():
    manifests = template(PLATFORMS["kube-prometheus-stack"])
    for kind in ("ServiceMonitor", "PrometheusRule"):
        assert only(manifests, kind)["metadata"]["labels"]["release"] == "kube-prometheus-stack"
