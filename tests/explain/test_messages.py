import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.explain.messages import duration, node_reasons, plain

DUMP = (
    "Error creating pods: [failed to create pod a-0, err: &errors.StatusError{ErrStatus:v1.Status{"
    'TypeMeta:v1.TypeMeta{Kind:""}, Status:"Failure", Message:"pods \\"a-0\\" is forbidden: no \\"x\\" here'
)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (DUMP + '", Reason:"Forbidden", Code:403}}]', 'no "x" here'),
        (DUMP, 'no "x" here'),
        ("(combined from similar events): Failed to create PVC, err: too large.", "too large"),
        ("Invalid value: []core.Port{core.Port{N:1}}: is taken", "Invalid value: {...}: is taken"),
        ("two\nlines", "two lines"),
        ("x" * 700, "x" * 600 + "..."),
    ],
)
def test_a_message_is_cut_down_to_its_reason(message, expected):
    assert plain(message) == expected


@given(st.lists(st.sampled_from([DUMP, "v1.A{", "}", '"', "\\", "\n", "err: ", "x" * 300])).map("".join))
def test_any_message_becomes_one_bounded_line(message):
    text = plain(message)
    assert len(text) <= 603
    assert "\n" not in text
    assert "v1.A{" not in text.split()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pod group is not ready, 2 Pending, 2 minAvailable; Pending: 2 Unschedulable", ""),
        ("0/3 nodes are unavailable: 3 Insufficient cpu.", "3 Insufficient cpu"),
        (
            "0/3 nodes are available: 3 Too many pods. preemption: 0/3 nodes are available: 3 x.",
            "3 Too many pods",
        ),
    ],
)
def test_only_reasons_about_nodes_are_kept(message, expected):
    assert node_reasons(message) == expected


def test_durations():
    assert [duration(s) for s in (-3, 119, 150, 7300, 200_000)] == ["0 s", "119 s", "2 min", "2 h", "2 d"]
