"""That the changelog names what a cluster on an earlier release has to know."""

import re

from admission.judge.catalog import RULES, modes_under
from admission.settings import ENFORCE, WARN, Settings
from admission.volcano import versions
from loadtests.sandbox.cluster import MANIFESTS
from loadtests.sandbox.crds import read_manifests
from tests.docs.version import VERSION
from tests.manifests.rendering import only

PAGE = (MANIFESTS.parent / "CHANGELOG.md").read_text()
# A minor release of Volcano -> the rules that our first release enforced on it and on every later one.
ENFORCED_FROM = {
    8: (
        "cronjob-name cronjob-schedule cronjob-template field-types hypernode-members job-counts"
        " job-dependencies job-derived-names job-immutable job-names job-plugin-fatal job-plugins"
        " job-pod-template job-policies job-queue-open job-topology-policy job-volumes pod-budget"
        " podgroup-topology queue-access queue-delete queue-hierarchy queue-max-jobs queue-quantities"
        " queue-weight"
    ),
    11: "job-leaf-queue queue-cycle queue-delete-parent queue-parent",
    12: "jobflow-dependencies pod-budget-in-group podgroup-queue-open",
    13: "queue-resource-order",
    14: "queue-children-sums queue-nested-capability",
    15: "queue-root-protection",
}
# The rules that it enforced only up to a minor release.
ENFORCED_UNTIL = {
    11: "pod-group-exists pod-queue-open",
    14: "job-mpi-worker",
}
WATCHED_AT_FIRST = {"queues", "podgroups", "jobs", "namespaces", "resourcequotas", "limitranges", "nodes"}
WATCHED_AT_FIRST |= {"runtimeclasses", "events"}


def switches(heading):
    """The rules in the last column of the table under a heading."""
    section = PAGE.partition(f"### {heading}\n")[2].partition("\n#")[0]
    cells = re.findall(r"\| ([^|]*) \|$", section, re.M)
    return set(re.findall(r"`([a-z]+(?:-[a-z]+)+)`", " ".join(cells)))


def enforced_at_first(minor):
    since = (names for first, names in ENFORCED_FROM.items() if first <= minor)
    until = (names for last, names in ENFORCED_UNTIL.items() if minor <= last)
    return set(" ".join([*since, *until]).split())


def test_it_names_exactly_the_rules_that_are_newly_enforced_on_some_volcano():
    newly = set()
    for minor in range(versions.OLDEST[1], versions.LATEST[1] + 1):
        modes = modes_under(Settings(volcano_version=(1, minor)))
        newly |= {rule for rule, mode in modes.items() if mode is ENFORCE} - enforced_at_first(minor)
    named = switches("Newly refused") | switches("Newly refused in 0.2.0")
    assert newly == {rule for rule in named - enforced_at_first(15) if not rule.startswith("fits-")}


def test_each_rule_that_it_gives_as_a_switch_can_be_set_to_warn():
    named = switches("Newly refused") | switches("Newly refused in 0.2.0")
    assert [rule for rule in named if WARN not in RULES[rule].allowed_modes] == []


def test_it_names_each_new_permission():
    role = only(read_manifests(MANIFESTS / "base" / "rbac.yaml"), "ClusterRole")
    added = {resource for rule in role["rules"] for resource in rule["resources"]} - WATCHED_AT_FIRST
    assert added
    assert [resource for resource in added if f"`{resource}`" not in PAGE] == []


def test_it_starts_with_this_version():
    assert re.search(r"^## (.*)", PAGE, re.M)[1] == VERSION
