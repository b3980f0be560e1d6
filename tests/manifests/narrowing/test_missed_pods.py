"""What a server with `--pod-hook-narrowed` reports, and that its verdicts stay the same."""

import pytest

from admission.judge import policy
from admission.rules import pod
from admission.server.upkeep.narrowing import NEEDS_EVERY_POD, NarrowingCheck
from admission.settings import ENFORCE, OFF, Settings
from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import wait_for
from tests.builders import GROUP_NAME, MAX_UNAVAILABLE, MIN_AVAILABLE, annotated
from tests.manifests.narrowing.calls import WITH_POD_HOOK
from tests.manifests.rendering import container, only, render
from tests.production.support import Server, project

EXISTS, OPEN = "pod-group-exists", "pod-queue-open"


def with_policy(text, **settings):
    return Settings(policy=policy.parse(f"version: 1\n{text}".encode()), **settings)


def overrides(*rules):
    return "overrides:\n" + "".join(f"- {{namespaces: [a], rules: {{{each}}}}}\n" for each in rules)


@pytest.mark.parametrize(
    ("settings", "causes"),
    [
        (Settings(), {}),
        (Settings(volcano_version=(1, 12)), {}),
        (Settings(volcano_version=(1, 11)), dict.fromkeys((EXISTS, OPEN), "Volcano 1.11")),
        (Settings(volcano_version=(1, 8), rule_overrides={EXISTS: OFF, OPEN: OFF}), {}),
        (Settings(rule_overrides={OPEN: ENFORCE}), {OPEN: "--rule"}),
        (with_policy(f"rules: {{{EXISTS}: warn, {OPEN}: warn}}"), {EXISTS: "the policy"}),
        (with_policy(f"rules: {{{EXISTS}: enforce}}", rule_overrides={EXISTS: OFF}), {}),
        (with_policy("rules: {pod-budget: warn, pod-budget-in-group: enforce}"), {}),
        (
            with_policy(overrides(f"{OPEN}: warn", f"{OPEN}: enforce"), rule_overrides={OPEN: OFF}),
            {OPEN: "the policy's overrides[1]"},
        ),
    ],
)
def test_each_rule_that_needs_every_pod_is_reported_with_its_cause(caplog, settings, causes):
    NarrowingCheck(narrowed=False).check(settings)
    assert not caplog.messages
    narrowing = NarrowingCheck(narrowed=True)
    narrowing.check(settings)
    assert narrowing.misses_pods == {rule: rule in causes for rule in (EXISTS, OPEN)}
    for message, (rule, cause) in zip(caplog.messages, causes.items(), strict=True):
        assert message.startswith(f"{cause} sets {rule} to ")


def test_every_rule_for_pods_is_accounted_for():
    """A new rule has to join the hook's condition, or else `NEEDS_EVERY_POD` and the chart's choice."""
    rules = {check.rule for checks in pod.KIND.validate.checks.values() for check in checks}
    assert {rule.id for rule in rules - set(NEEDS_EVERY_POD)} == {
        *("pod-budget", "pod-budget-in-group", "pod-leaf-queue"),
        # For pods, it runs only on the releases whose pods are all reviewed.
        "amount-crashes-scheduler",
    }


@pytest.mark.api_server
@pytest.mark.parametrize(("component", "told"), [("narrow", True), ("narrow/updates", False)])
def test_the_component_that_skips_pods_tells_the_server(tmp_path, component, told):
    deployment = only(render(tmp_path, f"components/{component}"), "Deployment")
    assert ("--pod-hook-narrowed" in container(deployment)["args"]) == told


@pytest.mark.api_server
def test_the_server_reports_at_start_and_at_each_reload_and_judges_what_it_is_sent(tmp_path):
    def write_policy(rules):
        project(tmp_path, {"policy.yaml": f"version: 1\nrules: {{{rules}}}".encode()})

    def missing():
        return {rule for rule in (EXISTS, OPEN) if server.metric("rule_misses_pods", rule=rule)}

    write_policy(f"{EXISTS}: enforce")
    flags = ("--pod-hook-narrowed", f"--policy={tmp_path / 'policy.yaml'}")
    with Sandbox() as sandbox, Server(sandbox, *flags) as server:
        assert missing() == {EXISTS}
        orphan = objects.pod(metadata=annotated(GROUP_NAME, "absent"))
        assert not server.webhook.review("/pods/validate", objects.review(orphan))["allowed"]

        write_policy(f"{OPEN}: enforce")
        wait_for(lambda: missing() == {OPEN}, "the first reload")
        write_policy("")
        wait_for(lambda: not missing(), "the second reload")
        wait_for(lambda: len(server.log("narrowed")) >= 2, "the log")
        logged = [(line["level"], line["rule"]) for line in server.log("narrowed")]
        assert logged == [("warning", EXISTS), ("warning", OPEN)]

        with sandbox.hooked(server.port, components=["narrow"]):
            before = server.metric("reviews_total", path="/pods/validate")
            sandbox.api.create(objects.pod(metadata=annotated(MIN_AVAILABLE, "0")), dry_run=True).checked()
            assert server.metric("reviews_total", path="/pods/validate") == before

        with sandbox.hooked(server.port, components=WITH_POD_HOOK):
            sandbox.api.create(orphan, dry_run=True).checked()
            for key in (MIN_AVAILABLE, MAX_UNAVAILABLE):
                for group in ({}, {GROUP_NAME: "gang"}):
                    answer = sandbox.api.create(objects.pod(metadata={"annotations": {key: "0"} | group}))
                    assert '"0" is neither a whole number above 0' in answer.message
