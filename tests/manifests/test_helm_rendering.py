"""What our Helm chart renders. No cluster is needed."""

import json
import re
import tomllib

import pytest
import yaml

from admission.cli import serve
from admission.cli.parser import Parser
from admission.judge import policy
from admission.rules import pod
from admission.settings import OFF
from admission.volcano import resource_groups
from certs.issuing import new_ca
from loadtests.sandbox.cluster import MANIFESTS, NAME
from tests.manifests import generated, kustomize_files
from tests.manifests.helm import ALL_COMPONENTS, CHART, MAJORS, SAME_AS, helm, merged, template
from tests.manifests.kustomize_files import EVERYTHING, HELMS_LABELS, is_helm_hook
from tests.manifests.rendering import COMPONENTS, container, hooks, render

PEM = new_ca("clients").certificate_pem.decode()
EACH_COMPONENT = ["components/scale-up", "components/dispatch", *COMPONENTS]
RULES_FOR_PODS = [c.rule.id for c in pod.KIND.validate.checks["CREATE"] if c.rule.id.startswith("pod-")]


def named(manifests, kind, name=NAME):
    (found,) = (obj for obj in manifests if (obj["kind"], obj["metadata"]["name"]) == (kind, name))
    return found


def arguments(manifests, name=NAME):
    return container(named(manifests, "Deployment", name))["args"]


def hook(manifests, name):
    (found,) = (h for h in hooks(manifests) if h["name"] == f"{name}.vc-admission.volcano.sh")
    return found


def forget_what_an_overlay_adds(scale_up):
    """With kustomize, the controller's image and rule flags are left to the user's overlay."""
    spec, overlaid = container(scale_up), ("--volcano-version", "--policy")
    spec["args"] = [flag for flag in spec["args"] if not flag.startswith(overlaid)]
    spec["image"] = spec["image"].partition(":")[0]
    spec.pop("volumeMounts", None)
    scale_up["spec"]["template"]["spec"].pop("volumes", None)
    scale_up["spec"]["template"]["metadata"].pop("annotations", None)


def forget_who_keeps_the_ca(obj):
    """With kustomize that is cert-manager. The chart leaves it to the server, and has its idle hooks too."""
    if "webhooks" in obj:
        obj["webhooks"] = in_use(obj["webhooks"])
        assert obj["metadata"].pop("annotations")["admissions.enforcer/disabled"] == "true"
    kustomize_files.remove_the_servers_care_of_the_ca(obj)


def in_use(hooks):
    return sorted((hook for hook in hooks if "rules" in hook), key=lambda hook: hook["name"])


def comparable(manifests):
    """The objects by kind and name, without Helm's labels, the order of flags or the layout of files."""
    found = {}
    for obj in (obj for obj in manifests if obj["kind"] != "PodTemplate" and not is_helm_hook(obj)):
        for label in HELMS_LABELS:
            obj["metadata"].get("labels", {}).pop(label, None)
        forget_who_keeps_the_ca(obj)
        if obj["kind"] == "Deployment":
            container(obj)["args"].sort()
            # The shadow component needs this as the source of a replacement.
            obj["metadata"].pop("annotations", None)
        if obj["kind"] == "Deployment" and obj["metadata"]["name"].endswith(("scale-up", "dispatch")):
            forget_what_an_overlay_adds(obj)
        readers = {"policy.yaml": policy.parse, "admission.conf": resource_groups.parse}
        for file, content in obj.get("data", {}).items():
            obj["data"][file] = readers.get(file, json.loads)(content.encode())
        found[obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]] = obj
    return found


@pytest.mark.api_server
def test_with_no_values_it_is_the_narrowed_base(tmp_path):
    assert comparable(template()) == comparable(render(tmp_path, "components/narrow"))


@pytest.mark.api_server
def test_the_pod_hook_comes_back_narrowed(tmp_path):
    expected = render(tmp_path, "components/narrow/updates", "components/narrow/pods")
    assert comparable(template(kustomize_files.SOME_PODS)) == comparable(expected)


@pytest.mark.api_server
def test_reviewing_everything_is_the_base(tmp_path):
    assert comparable(template(EVERYTHING)) == comparable(render(tmp_path))


@pytest.mark.api_server
def test_for_an_old_volcano_only_updates_are_narrowed(tmp_path):
    expected = hooks(render(tmp_path, "components/narrow/updates"))
    assert in_use(hooks(template({"volcanoVersion": "1.11"}))) == in_use(expected)


@pytest.mark.api_server
def test_an_old_volcano_is_told_by_the_apis_that_helm_sees():
    old = ["--api-versions=batch.volcano.sh/v1alpha1"]
    assert "--pod-hook-narrowed" not in arguments(template({}, *old))
    assert "--pod-hook-narrowed" in arguments(
        template({}, *old, "--api-versions=topology.volcano.sh/v1alpha1")
    )


@pytest.mark.api_server
@pytest.mark.parametrize("components", [*([name] for name in EACH_COMPONENT), EACH_COMPONENT], ids=" ".join)
def test_each_component_has_values_that_do_the_same(tmp_path, components):
    values = merged(EVERYTHING, *(SAME_AS[name.removeprefix("components/")] for name in components))
    assert comparable(template(values)) == comparable(render(tmp_path, *components))


@pytest.mark.parametrize("maker", [generated, pytest.param(kustomize_files, marks=pytest.mark.api_server)])
def test_the_generated_files_are_current(maker):
    stale = [path for path, content in maker.files().items() if path.read_text() != content]
    assert not stale, "run make docs"


def test_the_chart_installs_this_version():
    version = tomllib.loads((MANIFESTS.parent / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.api_server
@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize("values", [{}, ALL_COMPONENTS, {"certificate": {"source": "generated"}}])
def test_lint_passes_and_every_rendering_is_the_same(major, values):
    result = helm(major, "lint", "--strict", CHART, values=values)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert sorted(map(str, template(values, major=major))) == sorted(map(str, template(values)))


def test_nothing_depends_on_chance_or_on_the_revision():
    source = "".join(path.read_text() for path in (CHART / "templates").rglob("*.*"))
    actions = " ".join(re.findall(r"\{\{-? (?!/\*)(.*?)\}\}", source, re.S))
    assert not re.findall(r"\b(rand\w+|uuidv4|now|gen[A-Z]\w+|Revision|IsInstall|IsUpgrade)\b", actions)


@pytest.mark.api_server
def test_the_release_and_volcano_each_have_their_namespace():
    values = merged(ALL_COMPONENTS, {"volcanoNamespace": "batch"})
    manifests = template(values, release="gate", namespace="hooks")
    name = "vc-admission-gate"
    assert "volcano-system" not in json.dumps(manifests)
    assert all(obj["metadata"]["name"].startswith(name) for obj in manifests)
    assert {obj["kind"] for obj in manifests if obj["metadata"].get("namespace") == "batch"} == {
        "Role",
        "RoleBinding",
    }
    assert "--webhook-namespace=batch" in arguments(manifests, name)
    assert (
        "system:serviceaccount:batch:"
        in hook(manifests, "move.podgroups")["matchConditions"][0]["expression"]
    )
    assert named(manifests, "Certificate", name)["spec"]["dnsNames"] == [f"{name}.hooks.svc"]
    for found in in_use(hooks(manifests)):
        assert found["clientConfig"]["service"].items() >= {"namespace": "hooks", "name": name}.items()
        if found["rules"][0]["resources"] not in (["queues"], ["hypernodes"]):
            exempt = found["namespaceSelector"]["matchExpressions"][0]["values"]
            assert exempt[:3] == ["hooks", "batch", "kube-system"]


@pytest.mark.api_server
def test_releases_whose_names_had_to_be_changed_stay_apart():
    releases = ("a.b", "a-b", "x" * 52 + "a", "x" * 52 + "b")
    assert (
        len({hooks(template(release=name))[0]["clientConfig"]["service"]["name"] for name in releases}) == 4
    )


@pytest.mark.api_server
def test_a_schedulers_name_reaches_the_flag_and_every_condition():
    manifests = template({"schedulerNames": ["gpu", "123"]})
    assert [flag for flag in arguments(manifests) if "scheduler-name" in flag] == [
        "--scheduler-name=gpu",
        "--scheduler-name=123",
    ]
    conditions = [c["expression"] for found in hooks(manifests) for c in found.get("matchConditions", ())]
    lists = [listed for text in conditions for listed in re.findall(r"[sS]cheduler.{0,7} in (\[.*?\])", text)]
    assert lists == ['["gpu","123"]'] * 11


@pytest.mark.api_server
def test_the_server_reads_every_setting_as_it_was_meant():
    values = """
        volcanoVersion: v1.14.2
        volcanoNamespace: batch
        schedulerConfigMap: other-scheduler-configmap
        rules: {queue-max-jobs: off}
        queueAllocationGate: true
        rootCapacity: cpu=4000,memory=32Ti
        maxQueueDepth: 7
        rootQueueProtection: false
        queueAllocatedPodsCheck: true
        extraArgs: [--cache-wait=1s]
        hooks: {overrides: {mutate-podgroups: {enabled: false}}}
    """
    parser = Parser("serve", None)
    serve.add_arguments(parser)
    options = serve.options_from(parser.parse(arguments(template(values))))
    settings = options.settings
    assert (settings.volcano_version, settings.volcano_patch) == ((1, 14), 2)
    assert settings.scheduler_config == "batch/other-scheduler-configmap"
    assert settings.rule_overrides == {"queue-max-jobs": OFF}
    assert set(settings.root_capacity.figures) == {"cpu", "memory"}
    assert (settings.max_queue_depth, options.cache_wait) == (7, 1)
    assert (settings.queue_allocation_gate, settings.queue_allocated_pods_check) == (True, True)
    assert (settings.root_queue_protection, settings.namespace_queues) == (False, False)


@pytest.mark.api_server
def test_scale_up_sizes_a_gang_as_the_server_does():
    values = {"volcanoVersion": "1.13", "rootCapacity": "120%", "schedulerNames": ["gpu"]}
    manifests = template(merged(values, SAME_AS["scale-up"], SAME_AS["policy"]))
    server, controller = (named(manifests, "Deployment", name) for name in (NAME, f"{NAME}-scale-up"))
    assert set(container(server)["args"]) & set(container(controller)["args"]) == {
        "--volcano-version=1.13",
        "--root-capacity=120%",
        "--scheduler-name=gpu",
        "--policy=/etc/vc-admission/policy/policy.yaml",
        "--metrics-address=:8080",
    }
    assert container(controller)["volumeMounts"] == container(server)["volumeMounts"][-1:]
    assert container(controller)["image"] == container(server)["image"]


@pytest.mark.api_server
def test_an_edit_of_the_policy_replaces_only_the_pod_that_does_not_reload_it():
    before, after = (
        template(merged(SAME_AS["scale-up"], {"policy": {"rules": {"fits-queue": mode}}}))
        for mode in ("warn", "enforce")
    )
    changed = [obj["metadata"]["name"] for obj in after if obj not in before]
    assert changed == [f"{NAME}-policy", f"{NAME}-scale-up"]


@pytest.mark.api_server
@pytest.mark.parametrize(
    ("values", "narrowed"),
    [
        ("volcanoVersion: 1.8", False),
        ("volcanoVersion: 1.10", False),
        ("volcanoVersion: v1.11.2", False),
        ("volcanoVersion: 1.12", True),
        ("volcanoVersion: '1.110'", True),
        ("rules: {pod-queue-open: enforce}", False),
        ("rules: {pod-group-exists: warn}", False),
        ("rules: {pod-group-exists: off, pod-queue-open: warn}", True),
        ("policy: {rules: {pod-group-exists: enforce}}", False),
        ("{policy: {rules: {pod-group-exists: enforce}}, rules: {pod-group-exists: off}}", True),
        ("policy: {overrides: [{namespaces: [a], rules: {pod-queue-open: enforce}}]}", False),
        (
            "{policy: {overrides: [{namespaces: a, rules: {pod-queue-open: enforce}}]},"
            " rules: {pod-queue-open: off}}",
            False,
        ),
        ("policy: {overrides: [{namespaces: [a], rules: }]}", True),
        ("resourceGroups: [{resourceGroup: a, schedulerName: volcano}]", True),
    ],
)
def test_pods_are_skipped_only_where_no_rule_in_force_needs_them(values, narrowed):
    manifests = template(values)
    assert len(hook(manifests, "validate.pods")["matchConditions"]) == 2 + narrowed
    assert ("--pod-hook-narrowed" in arguments(manifests)) == narrowed


@pytest.mark.api_server
@pytest.mark.parametrize(
    ("values", "hooked"),
    [
        ("{}", False),
        ("volcanoVersion: 1.12", False),
        ("rules: {pod-budget: off, pod-queue-open: off, pod-fits-node: enforce}", False),
        ("hooks: {overrides: {validate-pods: {failurePolicy: Ignore}}}", False),
        ("volcanoVersion: 1.11", True),
        ("hooks: {reviewEverything: true}", True),
        ("policy: {overrides: [{namespaces: [a], rules: {pod-budget: enforce}}]}", True),
        *((f"rules: {{{rule}: warn}}", True) for rule in RULES_FOR_PODS),
    ],
)
def test_pods_are_hooked_only_for_an_old_release_or_on_request(values, hooked):
    names = [
        each["name"] for each in in_use(hooks(template(values))) if each["rules"][0]["resources"] == ["pods"]
    ]
    assert len(names) == 2 * hooked


@pytest.mark.api_server
@pytest.mark.parametrize("major", MAJORS)
def test_values_as_people_type_them(major):
    typed = (
        "\ufeffvolcanoVersion: 1.10\r\n"
        "policy:\r\n"
        "  rules: {fits-queue: off, fits-quota: Off}\r\n"
        "  overrides:\r\n"
        "    - namespaces: ['007', no-gpus]\r\n"
        "      namespaceSelector: {matchLabels: {gpu: 'true'}}\r\n"
        "      rules: {job-no-pods: off}\r\n"
    )
    manifests = template(typed, major=major)
    assert "--volcano-version=1.10" in arguments(manifests)
    read = policy.parse(named(manifests, "ConfigMap", f"{NAME}-policy")["data"]["policy.yaml"].encode())
    assert read.rules == {"fits-queue": OFF, "fits-quota": OFF}
    assert read.overridden_modes("007", {"gpu": "true"}) == {"job-no-pods": OFF}
    assert "--volcano-version=1.10" in arguments(template("", "--set=volcanoVersion=1.10", major=major))


@pytest.mark.api_server
@pytest.mark.parametrize("major", MAJORS)
def test_a_key_with_nothing_after_it_is_as_good_as_an_empty_one(major):
    blanks = []
    for value in generated.values():
        if value.default in ("", [], {}):
            group, _, key = value.path.rpartition(".")
            blanks.append({group: {key: None}} if group else {key: None})
    on = {"monitoring": {"enabled": True}, "outsideServiceMesh": True}
    assert template(merged(on, *blanks), major=major) == template(on, major=major)


@pytest.mark.api_server
@pytest.mark.parametrize("major", MAJORS)
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("replica: 3", "replica"),
        ("replicas: 0", "replicas"),
        ("shadow: 'false'", "shadow"),
        ("namespaceQueues:", "namespaceQueues"),
        ("hooks: {stage: off}", "stage"),
        ("hooks: {overrides: {validate-pod: {enabled: false}}}", "validate-pod"),
        ("hooks: {overrides: {validate-pods: {failurePolicy: ignore}}}", "failurePolicy"),
        ("hooks: {exemptNamespaces: ['team-*']}", "exemptNamespaces"),
        ("image: {tag: 1.10}", "tag"),
        ("image: {repository: 'example.com:5000/vc-admission:1'}", "repository"),
        ("resources: {request: {cpu: 1}}", "request"),
        ("schedulerNames: ['a\"]']", "schedulerNames"),
        ("volcanoVersion: 1.20", "write it in quotes"),
        ("volcanoVersion: latest", "volcanoVersion"),
        ("policy: {rules: {fit-queue: warn}}", "fit-queue"),
        ("policy: {rules: {fits-queue: on}}", "fits-queue"),
        ("policy: {fits-queue: warn}", "fits-queue"),
        ("policy: {overrides: [{rules: {fits-queue: warn}}]}", "namespaces"),
        ("policy: {overrides: [{namespaces: [007], rules: {}}]}", "namespaces"),
        ("policy: {overrides: [{namespaces: [a], rules: {queue-cycle: warn}}]}", "queue-cycle"),
        ("hooks: {namespaceSelector: {matchExpressions: [{key: a, operator: In}]}}", "values"),
        ("certificate: {source: secret}", "certificate.secretName"),
        ("certificate: {secretName: mine}", "certificate.source"),
        ("extraArgs: [--scheduler_name, gpu]", "schedulerNames"),
        ("{hostNetwork: true, ports: {webhook: 10250}}", "kubelet"),
        ("ports: {webhook: 8080}", "differ"),
    ],
)
def test_a_mistake_is_refused_by_name(major, values, cause):
    result = helm(major, "template", CHART, values=values)
    assert result.returncode == 1
    assert cause in result.stderr


@pytest.mark.api_server
def test_the_stage_wins_over_a_hooks_own_settings():
    def pod_hook(stage):
        selector = {"matchLabels": {"team": "ml"}}
        own = {"enabled": True, "failurePolicy": "Fail", "timeoutSeconds": 5, "namespaceSelector": selector}
        settings = {"stage": stage, "exemptNamespaces": ["ci"], "overrides": {"validate-pods": own}}
        return hook(template({"hooks": settings}), "validate.pods")

    closed = pod_hook("closed")
    assert (closed["failurePolicy"], closed["timeoutSeconds"]) == ("Fail", 5)
    assert [term["values"] for term in closed["namespaceSelector"]["matchExpressions"]] == [
        ["volcano-system", "kube-system", "ci", "cert-manager"],
        ["ml"],
    ]
    assert pod_hook("open") == closed | {"failurePolicy": "Ignore"}
    assert "rules" not in pod_hook("none")


@pytest.mark.api_server
def test_the_same_hooks_are_rendered_whatever_is_on():
    names = [[found["name"] for found in hooks(template(values))] for values in ({}, ALL_COMPONENTS)]
    assert names[0] == names[1]


@pytest.mark.api_server
def test_beside_volcano_every_hook_fails_open():
    manifests = template({"hooks": {"stage": "beside-volcano"}})
    assert {found["failurePolicy"] for found in hooks(manifests)} == {"Ignore"}
    assert hook(manifests, "validate.jobs")["rules"]


@pytest.mark.api_server
def test_a_release_in_the_namespace_default_exempts_only_its_own_pods():
    manifests = template(ALL_COMPONENTS | {"shadow": False}, namespace="default")
    exempt = (found["namespaceSelector"] for found in hooks(manifests) if "namespaceSelector" in found)
    assert not any("default" in selector["matchExpressions"][0]["values"] for selector in exempt)
    assert "not-our-own" in [each["name"] for each in hook(manifests, "mutate.pods")["matchConditions"]]


@pytest.mark.api_server
@pytest.mark.parametrize("namespace", ["hooks", "n" * 63])
def test_another_issuer_gets_a_common_name_that_fits(namespace):
    manifests = template({"certificate": {"issuerRef": {"name": "vault"}}}, namespace=namespace)
    spec = named(manifests, "Certificate")["spec"]
    assert len(spec["commonName"]) <= 64
    assert {spec["commonName"], f"{NAME}.{namespace}.svc"} == set(spec["dnsNames"])


@pytest.mark.api_server
def test_argo_cd_waits_for_the_server_before_closed_hooks_and_for_nothing_to_take_them_off():
    def annotations(stage):
        manifests = template({"hooks": {"stage": stage}, "certificate": {"source": "generated"}})
        found = named(manifests, "ValidatingWebhookConfiguration"), named(manifests, "Job", f"{NAME}-certs")
        return found[0]["metadata"]["annotations"] | found[1]["metadata"]["annotations"]

    assert {k: v for k, v in annotations("closed").items() if "argo" in k} == {
        "argocd.argoproj.io/sync-wave": "1"
    }
    assert {k: v for k, v in annotations("none").items() if "argo" in k} == {
        "argocd.argoproj.io/hook": "Skip"
    }


@pytest.mark.api_server
@pytest.mark.parametrize(
    ("values", "shown"),
    [({}, "NONE"), ({"clientCA": PEM}, "OWN_NAMESPACE"), ({"showAllNames": True}, "ALL")],
)
def test_which_names_the_server_shows(values, shown):
    parser = Parser("serve", None)
    serve.add_arguments(parser)
    assert serve.options_from(parser.parse(arguments(template(values)))).settings.names_shown.name == shown


@pytest.mark.api_server
def test_the_manuals_values_are_accepted():
    pages = ("install.md", "upgrade.md", "chart-values.md")
    for page in pages:
        samples = re.findall(r"```yaml\n(.*?)```", (MANIFESTS.parent / "docs" / page).read_text(), re.S)
        assert samples, page
        for sample in samples:
            assert template(sample)
