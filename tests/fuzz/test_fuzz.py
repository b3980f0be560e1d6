"""A quick, seeded run of the fuzzer. `make fuzz` is the long one."""

import random

import pytest

from tests.fuzz import wire
from tests.fuzz.search import Shape, mutated, random_shape, superlinear
from tests.fuzz.targets import TARGETS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", TARGETS)
def test_no_input_raises(name):
    target, dice = TARGETS[name], random.Random(1)
    inputs = [*target.seeds, *(mutated(target, dice) for _ in range(1000))]
    inputs += [random_shape(target, dice).of_size(2000) for _ in range(50)]
    for content in inputs:
        try:
            target.run(content)
        except Exception as error:
            error.add_note(f"input: {content!r}")
            raise


def test_the_seeds_get_past_the_decoders():
    assert all("allowed" in answer for body in wire.REVIEWS for answer in wire.answer_review(body))
    assert list(wire.apply_watch(wire.WATCHES[0]).values()) == ["first"]


@pytest.mark.parametrize(
    ("seconds", "found"),
    [
        (lambda size: 1e-6 * size, False),
        (lambda size: 1e-6 * size * size.bit_length(), False),
        (lambda size: 1e-8 * size**2, True),
        (lambda size: 1e-6 * size + 1e-10 * size**2, True),
    ],
    ids=["linear", "n log n", "quadratic", "quadratic only when large"],
)
def test_growth_is_told_from_linear_cost(seconds, found):
    spent = []
    shape = Shape(b"a", b"(%d", b"", b")", b"")
    growth = superlinear(lambda content: spent.append(seconds(len(content))), shape, lambda: sum(spent))
    assert bool(growth) == found
