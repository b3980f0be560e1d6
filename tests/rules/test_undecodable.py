"""No value that Volcano can't decode gets in, in any field of any kind, and a stored one can be repaired."""

import copy
import functools
from itertools import pairwise

import pytest

from admission import kinds
from admission.judge.catalog import RULES
from admission.settings import Mode, Override, Policy
from admission.volcano.schema.description import field_types
from admission.volcano.schema.go_values import fallible_fields
from loadtests import objects
from loadtests.sandbox.crds import crds_in
from tests import builders
from tests.builders import CLAIM, SCHEDULER, defaulted_job, with_spec
from tests.reviewing import Judge
from tests.rules.slips_examples import job_template

VALID = {
    "Job": defaulted_job(),
    "CronJob": builders.cron_job(),
    "JobTemplate": job_template(),
    "JobFlow": builders.job_flow(["a"]),
    "PodGroup": objects.pod_group(),
    "Queue": objects.queue("q"),
    "HyperNode": builders.hyper_node(builders.regex("a")),
}
BAD = {
    "quantity": "1e1.5",
    "duration": "1d",
    "time": "2030-01-01t00:00:00z",
    "int32": 2**31,
    "int-or-string": -(2**31) - 1,
    "int64": 2**63,
    "int": 2**63,
}
ALL_OFF = {rule.id: Mode.OFF for rule in RULES.values() if Mode.OFF in rule.allowed_modes}


def fields_of(name, steps=()):
    """The way to each field of a described type whose value can fail to decode, and that field's type."""
    if name in BAD:
        yield steps, name
    elif name[0] in "[{":
        yield from fields_of(name[1:-1], (*steps, 0 if name[0] == "[" else "key"))
    else:
        for field, of in field_types(name).items():
            yield from fields_of(of, (*steps, field))


def written_fields(kind):
    return [each for each in fields_of(kind) if each[0][0] == "spec" or kind == "PodGroup"]


def with_value(obj, steps, value):
    holder = obj = copy.deepcopy(obj)
    for step, following in pairwise(steps):
        empty = [None] if following == 0 else {}
        holder[step] = (holder[step] if step == 0 else holder.get(step)) or empty
        holder = holder[step]
    holder[steps[-1]] = value
    return obj


def path_of(obj):
    return f"/{obj['kind'].lower()}s/validate"


def admitted_update(new, old):
    """The refusals of an update, by both of its kind's paths."""
    judge, mutate = Judge(), path_of(new).replace("validate", "mutate")
    mutated = judge(mutate, new, old) if new["kind"] in ("Job", "PodGroup", "Queue") else None
    return (mutated and mutated.refusals) or judge(
        path_of(new), mutated.obj if mutated else new, old
    ).refusals


def test_every_kind_of_volcanos_is_covered():
    assert VALID.keys() == {kind for _, kind in kinds.DESCRIBED}
    assert all(map(fallible_fields, VALID))


@pytest.mark.parametrize("kind", VALID)
def test_each_field_is_refused_whatever_the_modes_and_even_for_a_known_shape(kind):
    valid, path = VALID[kind], path_of(VALID[kind])
    lax = Judge(rule_overrides=ALL_OFF, policy=Policy(overrides=(Override(ALL_OFF),)))
    for steps, of in written_fields(kind):
        bad = with_value(valid, steps, BAD[of])
        for judge in (lax, _usual_judge()):
            # Two reviews of the same object with a sound value put its shape into the memo.
            sound = with_value(valid, steps, {"duration": "1h", "time": "2030-01-01T00:00:00Z"}.get(of, 1))
            judge(path, sound)
            judge(path, sound)
            for old in (None, valid):
                named = [step for step in steps if step not in (0, "key")][-1]
                assert any(named in refusal for refusal in judge(path, bad, old).refusals), (steps, old)


@functools.cache
def _usual_judge():
    return Judge()


@pytest.mark.slow
@pytest.mark.parametrize("kind", VALID)
def test_a_stored_value_can_be_kept_repaired_or_removed(kind):
    valid = VALID[kind]
    for steps, of in written_fields(kind):
        stored = with_value(valid, steps, BAD[of])
        finalized = stored | {"metadata": stored["metadata"] | {"finalizers": ["a/b"]}}
        sound = with_value(valid, steps, {"duration": "24h", "time": "2030-01-01T00:00:00Z"}.get(of, 1))
        assert not admitted_update(stored, finalized), steps
        assert not admitted_update(sound, stored), steps


def _volume(size):
    return {"mountPath": "/data", "volumeClaim": CLAIM | {"resources": {"requests": {"storage": size}}}}


def test_a_repair_may_go_step_by_step_or_drop_the_entry():
    def timeouts(*values):
        return [{"exitCode": int(value[0]), "action": "AbortJob", "timeout": value} for value in values]

    stored = defaulted_job(policies=timeouts("1d", "2d"), maxRetry=2**31, minSuccess=2**31)
    assert not admitted_update(with_spec(stored, policies=timeouts("2d")), stored)
    assert not admitted_update(with_spec(stored, maxRetry=3), stored)
    assert not admitted_update(defaulted_job(), stored)
    assert admitted_update(with_spec(stored, policies=timeouts("3d", "2d")), stored)


def test_what_comes_with_a_repair_is_judged_as_usual():
    stored = defaulted_job(volumes=[_volume("1e1.5")])
    (refusal,) = admitted_update(defaulted_job(volumes=[_volume("10Gi")], queue="other"), stored)
    assert refusal.startswith("spec.queue: can't change")


def test_only_the_scheduler_is_trusted_with_a_pod_groups_status():
    old = objects.pod_group()
    new = old | {"status": {"running": 2**31}}
    assert not Judge()(path_of(old), new, old, builders.CONTROLLER).allowed
    assert Judge()(path_of(old), new, old, SCHEDULER).allowed


@pytest.mark.parametrize("amount", ["1e-999999999", "1e1001", "1" * 1001])
def test_a_quantity_that_go_would_take_minutes_over_is_refused(amount):
    (refusal,) = Judge()("/jobs/validate", defaulted_job(volumes=[_volume(amount)])).refusals
    assert "has too many digits" in refusal


def test_a_field_is_reported_once_and_days_are_given_in_hours():
    judged = Judge()("/jobtemplates/validate", job_template(runningEstimate="1d"))
    assert (judged.warnings, [each.rpartition("; ")[2] for each in judged.refusals]) == ([], ["write 24h"])
    assert len(Judge()("/jobs/validate", defaulted_job(runningEstimate="1d")).refusals) == 1


def test_the_fields_are_those_that_volcanos_crds_give_such_a_type(volcano_data):
    def typed(schema, steps=()):
        if schema.get("x-kubernetes-int-or-string") or schema.get("type") == "integer" or "format" in schema:
            yield steps
        parts = schema.get("properties", {}) | {
            0: schema.get("items"),
            "key": schema.get("additionalProperties"),
        }
        for step, part in parts.items():
            yield from typed(part, (*steps, step)) if part else ()

    for crd in (*crds_in(volcano_data / "crds"), *crds_in(volcano_data / "crds-1.8.2")):
        schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        assert set(typed(schema)) <= {steps for steps, _ in fields_of(crd["spec"]["names"]["kind"])}
