"""What holds for any object, however broken."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from admission.judge.catalog import WEBHOOKS
from tests.reviewing import Judge
from tests.rules.test_examples import EXAMPLES

pytestmark = pytest.mark.slow

WORDS = ["", "default", "root", "worker", "-1", "1e999999999", "5%", "*", "a/b", "\x1b[31m\n", "é" * 300]
VALUES = st.recursive(
    st.none() | st.booleans() | st.sampled_from([0, 1, -1, 2**31 - 1, 2**63 - 1, 0.5, *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "cpu", *WORDS]), inner, max_size=2)
    ),
    max_leaves=3,
)


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


@st.composite
def damaged(draw):
    """An example, and a copy of its object with a few parts replaced or removed."""
    example = draw(st.sampled_from([example for example in EXAMPLES if isinstance(example.obj, dict)]))
    obj = copy.deepcopy(example.obj)
    for _ in range(draw(st.integers(1, 3))):
        choices = [*slots(obj.get("spec")), *slots(obj["metadata"]), (obj, "spec")]
        parent, key = choices[draw(st.integers(0, len(choices) - 1))]
        parent[key] = draw(VALUES)
        if key != "namespace" and draw(st.integers(0, 3)) == 0:
            del parent[key]
    return example, obj


@settings(max_examples=1500)
@given(damaged(), st.booleans())
def test_no_object_breaks_a_rule_a_patch_or_a_line(case, as_update):
    example, obj = case
    judge = Judge(example.objects, **example.settings)
    for path in (path for path, webhook in WEBHOOKS.items() if webhook.kind.kind == obj["kind"]):
        # The judge applies the patch, and so fails on one that doesn't apply.
        judged = judge(path, obj, example.obj if as_update else None)
        assert all(text.isprintable() and len(text) < 2000 for text in judged.refusals + judged.warnings)


@settings(max_examples=300)
@given(damaged())
def test_defaulting_twice_changes_nothing_more_and_an_unchanged_update_is_admitted(case):
    _, obj = case
    judge = Judge()
    for path in (path for path, webhook in WEBHOOKS.items() if webhook.kind.kind == obj["kind"]):
        once = judge(path, obj).obj
        if path.endswith("mutate"):
            assert judge(path, once).obj == once
        else:
            assert judge(path, obj, obj).allowed
