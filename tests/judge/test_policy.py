"""The policy file: how it is read, and the modes that it gives each namespace."""

import random
import re
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import orjson
import pytest
import yaml

from admission.cli import main
from admission.cluster import JOBS, NAMESPACES
from admission.documents.errors import ConfigurationError
from admission.engine.evaluator import Evaluator
from admission.judge.catalog import WEBHOOKS, modes_under
from admission.judge.policy import parse
from admission.settings import ENFORCE, OFF, WARN, Settings
from loadtests.objects import job, queue
from tests.builders import BUILT_IN, cpus, cron_job, stored_queue
from tests.reviewing import Judge
from tests.server.test_handler import Scene, State

MANUAL = (Path(__file__).parents[2] / "docs" / "queues.md").read_text(encoding="utf-8")
SAMPLE, _ = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)
GOLD = {"matchLabels": {"tier": "gold"}}
SMALL_QUEUE = stored_queue("small", capability={"cpu": 1})


def policy(*overrides, **top):
    return parse(orjson.dumps({"version": 1, "overrides": overrides, **top}))


def labelled_namespace(name, **labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


def mode_shown(judged):
    return ENFORCE if judged.refusals else WARN if judged.warnings else OFF


def too_large(namespace):
    return cpus(2, queue="small", namespace=namespace)


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        f"# Équipe\n---\n{SAMPLE}---\n".encode(),
        SAMPLE.replace("off", '"off"').replace("enforce", "Enforce").replace("1", '"1"').encode(),
        SAMPLE.replace('["team-*"]', "team-*").encode(),
        # YAML 1.1 has made `off` false in these two.
        yaml.safe_dump(yaml.safe_load(SAMPLE)).encode(),
        orjson.dumps(yaml.safe_load(SAMPLE)),
    ],
    ids=range(8),
)
def test_the_file_reads_the_same_however_it_was_saved(saved):
    read = parse(saved)
    assert read == parse(SAMPLE.encode())
    assert read.rules == {"fits-queue": WARN, "queue-max-jobs": OFF}


def test_an_override_can_merge_shared_modes_and_change_one():
    shared = SAMPLE.replace("rules: {fits-queue: warn", "rules: &all {fits-queue: warn")
    read = parse(shared.replace("{fits-queue: enforce}", "{<<: *all, fits-queue: enforce}").encode())
    assert read.overrides[0].rules == {"fits-queue": ENFORCE, "queue-max-jobs": OFF}


def test_names_and_labels_that_look_like_numbers_or_booleans_stay_text():
    entry = b"{namespaces: [007, no], namespaceSelector: {matchLabels: {a: 1.10, b: on}}, rules: }"
    (override,) = parse(b"version: 1\noverrides: [%b]" % entry).overrides
    assert (override.namespaces, override.selector.match_labels) == (("007", "no"), {"a": "1.10", "b": "on"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SAMPLE, "# nothing\n", "the file is empty"),
        (SAMPLE, "- a", "line 1: must be a map"),
        ("version: 1\n", "", "line 1: version: is missing"),
        ("version: 1", "version: 2", 'line 1: version: "2" is not a version'),
        ("overrides:", "rules:", 'line 3: "rules" is also on line 2; merge the two'),
        ("version: 1", "apiVersion: v1", "line 1: this is a Kubernetes object"),
        ("overrides:", "---\noverrides:", "line 4: a second document"),
        ("overrides:", "overides:", 'line 3: overides: there is no key "overides"; did you mean overrides?'),
        ("overrides:", "fits-quota: warn\noverrides:", "line 3: fits-quota: a rule's mode belongs under"),
        (
            "{fits-queue: enforce}",
            "{fit-queue: enforce}",
            MANUAL.partition("policy.yaml: ")[2].split("\n")[0],
        ),
        ("enforce", "on", 'line 5: overrides[0].rules: fits-queue can be off or warn or enforce, not "on"'),
        ("enforce", "[warn]", "line 5: overrides[0].rules.fits-queue: must be a single value, not a list"),
        ("fits-queue: warn", "field-types: warn", "line 2: rules: field-types can be enforce"),
        (
            "fits-queue: enforce",
            "queue-cycle: off",
            "line 5: overrides[0].rules.queue-cycle: this rule is for",
        ),
        ("namespaces:", "users:", 'line 4: overrides[0].users: there is no key "users"; the keys here are'),
        ('["team-*"]', "[]", "line 4: overrides[0].namespaces: is empty"),
        ('["team-*"]', "", "line 4: overrides[0]: needs `namespaces` or `namespaceSelector`"),
        ("team-*", "team-.*", 'line 4: overrides[0].namespaces[0]: "team-.*" is no namespace or glob'),
        ('"team-*"', "*-dev", "if it is text, put it in quotes"),
        ("    rules: {fits-queue: enforce}", "  - rules: {}", "line 4: overrides[0]: has no `rules`"),
        ("{matchLabels: {tier: gold}}", "{tier: gold}", "the keys here are matchLabels, matchExpressions"),
        ("gold", "a b", 'line 6: overrides[1].namespaceSelector.matchLabels["tier"]: "a b"'),
        (
            "matchLabels: {tier: gold}",
            "matchExpressions: [{key: a, operator: In}]",
            "needs at least one value",
        ),
        ("    rules: {fits-queue: off}", "\trules: {}", "line 7: this line is indented with a tab"),
        ("overrides:", '"\\e[2J":', "line 3: \\x1b[2J: there is no key"),
    ],
    ids=lambda value: value[:16],
)
def test_a_fault_is_told_with_its_line_and_a_way_out(old, new, message):
    with pytest.raises(ConfigurationError, match=re.escape(message)):
        parse(SAMPLE.replace(old, new).encode())


def test_any_value_in_any_place_gives_a_policy_or_a_message():
    dice, odd = random.Random(1), ["", "~", "[]", "{}", "[[a]]", "{a: {b: c}}", "1", "!!int 1", "[~]", '"["']
    words = list(re.finditer(r"\{[^{}]*\}|\[.*\]|[\w-]+", SAMPLE))
    messages = []
    for word in words:
        for value in dice.sample(odd, 6):
            try:
                parse((SAMPLE[: word.start()] + value + SAMPLE[word.end() :]).encode())
            except ConfigurationError as error:
                messages.append(str(error))
    assert len(messages) > len(words)
    assert all(re.match(r"line \d: .*\Z", message) for message in messages)


def test_each_namespace_is_judged_in_its_own_mode():
    namespaces = [
        labelled_namespace("team-a"),
        labelled_namespace("team-b", tier="gold"),
        labelled_namespace("x"),
    ]
    judge = Judge((*BUILT_IN, SMALL_QUEUE, *namespaces), policy=parse(SAMPLE.encode()))

    def modes():
        names = ("team-a", "team-b", "x", "team-unseen")
        return [mode_shown(judge("/jobs/validate", too_large(name))) for name in names]

    assert modes() == [ENFORCE, OFF, WARN, WARN]
    for relabelled in (labelled_namespace("team-b"), labelled_namespace("x", tier="gold")):
        judge.stores.add(relabelled)
    assert modes() == [ENFORCE, ENFORCE, OFF, WARN]


def test_the_last_match_wins_for_each_rule_and_all_that_an_override_gives_has_to_match():
    modes = policy(
        {"namespaces": ["a*"], "rules": {"fits-queue": "off", "fits-quota": "off"}},
        {"namespaces": ["ab", "c?"], "namespaceSelector": GOLD, "rules": {"fits-queue": "enforce"}},
    ).overridden_modes
    assert modes("ab", {"tier": "gold"}) == {"fits-queue": ENFORCE, "fits-quota": OFF}
    assert modes("ab", {}) == modes("abc", {"tier": "gold"}) == {"fits-queue": OFF, "fits-quota": OFF}
    assert modes("ba", {"tier": "gold"}) == {}
    # Unknown labels matter only to the rules and namespaces of the selector's override.
    assert (modes("ab", None), modes("abc", None)) == ({"fits-quota": OFF}, modes("abc", {}))


def test_an_object_without_a_namespace_takes_the_top_level_modes():
    everywhere = policy({"namespaces": ["*"], "rules": {"job-counts": "off"}})
    assert everywhere.overridden_modes("", {}) == {}
    assert not Judge(policy=everywhere)("/queues/validate", queue("q", weight=-1)).allowed


def test_the_flag_comes_between_the_top_level_and_the_overrides():
    settings = Settings(policy=parse(SAMPLE.encode()), rule_overrides={"fits-queue": OFF})
    assert (modes_under(settings)["fits-queue"], modes_under(settings)["queue-max-jobs"]) == (OFF, OFF)
    assert modes_under(settings, "team-a", {})["fits-queue"] is ENFORCE


@pytest.mark.parametrize(("top", "lab"), list(permutations(("off", "warn", "enforce"), 2)))
def test_a_cron_job_s_template_is_held_to_the_rules_that_its_namespace_enforces(top, lab):
    judge = Judge(
        policy=policy({"namespaces": ["lab"], "rules": {"job-counts": lab}}, rules={"job-counts": top})
    )
    nightly = cron_job(jobTemplate={"spec": job(minAvailable=5)["spec"]})
    for namespace, mode in (("default", top), ("lab", lab)):
        nightly["metadata"]["namespace"] = namespace
        judged = judge("/cronjobs/validate", nightly)
        assert (len(judged.refusals), len(judged.warnings)) == (mode == "enforce", mode == "warn")


def test_caches_are_asked_for_if_any_namespace_needs_them():
    off = dict.fromkeys(modes_under(Settings()).keys() - {"field-types"}, "off")
    evaluator = Evaluator([WEBHOOKS["/jobs/validate"]], Judge(policy=policy(rules=off)).stores.cluster)
    by_name = {"namespaces": ["a"], "rules": {"job-counts": "warn"}}
    assert evaluator.caches() == evaluator.caches(Settings(policy=policy(by_name, rules=off))) == []
    assert evaluator.caches(Settings(policy=policy(by_name | {"namespaceSelector": GOLD}, rules=off))) == [
        NAMESPACES
    ]
    assert JOBS in evaluator.caches(
        Settings(policy=policy(by_name | {"rules": {"queue-max-jobs": "enforce"}}, rules=off))
    )


async def test_a_refusal_waits_for_the_label_that_would_lift_it():
    exempting = policy({"namespaceSelector": GOLD, "rules": {"job-counts": "off"}})
    invalid = job(metadata={"namespace": "new"}, queue="default", minAvailable=5)
    late = labelled_namespace("new", tier="gold")
    assert (await Scene(policy=exempting).ask_and_then_add("/jobs/validate", invalid, late))["allowed"]
    forbidden = Scene(policy=exempting)
    forbidden.states[NAMESPACES] = State(False, "forbidden", "forbidden")
    assert (await forbidden.ask("/jobs/validate", invalid))["status"]["code"] == 400


def test_a_rule_is_skipped_while_a_cache_that_it_needs_is_filling():
    judge = Judge((*BUILT_IN, SMALL_QUEUE))
    strict = replace(parse(SAMPLE.encode()), rules={"fits-queue": ENFORCE})
    for filling, mode in ((judge.evaluator.caches(Settings(policy=strict)), OFF), ((), ENFORCE)):
        judge.evaluator.use_settings(Settings(policy=strict), filling)
        assert mode_shown(judge("/jobs/validate", too_large("x"))) is mode


@pytest.fixture
def flag(tmp_path):
    (tmp_path / "policy.yaml").write_text(SAMPLE)
    return f"--policy={tmp_path / 'policy.yaml'}"


@pytest.mark.parametrize(
    ("flags", "mode"),
    [([], WARN), (["-n", "team-a"], ENFORCE), (["-n", "team-a", "--namespace-labels=a=b,tier=gold"], OFF)],
)
def test_rules_shows_the_modes_of_a_namespace(capsys, flag, flags, mode):
    assert main(["rules", flag, "-o", "json", "fits-queue", *flags]) == 0
    assert orjson.loads(capsys.readouterr().out)[0]["mode"] == mode


def test_a_flag_that_hides_a_top_level_mode_is_logged(caplog, flag):
    assert main(["rules", flag, "--rule=fits-queue=off,queue-max-jobs=off"]) == 0
    assert caplog.messages == ["the policy sets fits-queue to warn, but --rule fits-queue=off wins"]


@pytest.mark.parametrize(("labels", "status"), [({}, 1), ({"tier": "gold"}, 0)])
def test_check_goes_by_the_namespace_among_its_inputs(tmp_path, flag, labels, status):
    objects = [labelled_namespace("team-a", **labels), SMALL_QUEUE, too_large("team-a")]
    (tmp_path / "work.yaml").write_text(yaml.safe_dump_all(objects))
    assert main(["check", flag, str(tmp_path / "work.yaml")]) == status


@pytest.mark.parametrize(
    "command", [["rules"], ["check", "-"], ["--tls-cert-file=a", "--tls-private-key-file=b"]]
)
def test_a_bad_or_missing_file_stops_the_command_with_one_line(capsys, tmp_path, command):
    (tmp_path / "bad.yaml").write_text(SAMPLE.replace("queue-max-jobs", "queue-max-job"))
    for name, cause in (("bad.yaml", "line 2: rules: there is no rule"), ("absent.yaml", "can't be read")):
        assert main([*command, f"--policy={tmp_path / name}"]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert f"{name}: {cause}" in line
