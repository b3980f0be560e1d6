"""What we take Go to decode, against what Volcano's own webhook decodes."""

import pytest

from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import Sandbox
from tests.builders import defaulted_job
from tests.differential.generators.dice import Dice
from tests.reviewing import Judge
from tests.with_volcano.harness import NEW

COUNT = 400


def quantity(dice):
    number = dice.word("0 1 10 1.5 .5 1. 007 123456789012345678901234")
    text = dice.pick("", "", "+", "-") + number + dice.word("m k Ki Ei n e3 E-3 e1.5 e+.5 e E e-400 K")
    return dice.slip(text, "1.e-i", 0.3)


def time(dice):
    day = dice.word("2030-01-31 2030-02-29 2028-02-29 0000-02-29 2030-04-31 9999-12-31")
    clock = dice.word("00:00:00 23:59:59 24:00:00 1:00:00 23:59:60") + dice.pick("", "", ".5", ",5", "x5")
    return dice.slip(
        day + dice.pick("T", "T", "t") + clock + dice.word("Z Z z +24:60 -25:00 +01:61"), "0:T-", 0.2
    )


def duration(dice):
    terms = dice.times(1, 2, lambda: dice.word("1 .5 0 2562047 2562048") + dice.word("h h m s ms us ns d"))
    return dice.slip(dice.pick("", "", "-") + "".join(terms), "1.h ", 0.2)


def integer(dice):
    return dice.pick(2**31, -(2**31), 0) + dice.randint(-2, 2)


# A maker of values -> the path, and an object that is valid if the value is.
HOLDERS = {
    quantity: ("/podgroups/validate", lambda value: objects.pod_group(minResources={"a": value})),
    time: (
        "/podgroups/validate",
        lambda value: objects.pod_group() | {"status": {"conditions": [{"lastTransitionTime": value}]}},
    ),
    duration: ("/jobs/validate", lambda value: defaulted_job(runningEstimate=value)),
    integer: ("/podgroups/validate", lambda value: objects.pod_group() | {"status": {"running": value}}),
}


@pytest.fixture(scope="module")
def volcano(volcano_program, volcano_data):
    volcano_program(NEW)
    with Sandbox(crds=volcano_data / "crds") as sandbox:
        yield peers.start_volcano_webhook(sandbox, NEW)


@pytest.mark.parametrize("make", HOLDERS, ids=lambda make: make.__name__)
def test_a_value_is_refused_if_and_only_if_go_cant_decode_it(volcano, make):
    (path, holding), dice, judge = HOLDERS[make], Dice(1), Judge()
    values = {make(dice) for _ in range(COUNT)}
    theirs = {value: volcano.review(path, objects.review(holding(value)))["allowed"] for value in values}
    assert {value: judge(path, holding(value)).allowed for value in values} == theirs
    assert set(theirs.values()) == {True, False}
