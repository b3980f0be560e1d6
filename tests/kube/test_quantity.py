import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from admission.kube.quantity import MILLI, UNIT, is_whole, parse, show
from loadtests.objects import container, template
from tests.kube.oracle import dry_run

SUFFIXES = ["", *"numkMGTPE", "Ki", "Mi", "Gi", "Ei", "e0", "e3", "E+2", "e-4", "e-12"]
well_formed = st.tuples(
    st.sampled_from(["", "+", "-"]),
    st.text("0123456789", max_size=6),
    st.sampled_from(["", "."]),
    st.text("0123456789", max_size=10),
    st.sampled_from(SUFFIXES),
).map("".join)
# Too short for an exponent that would keep the API server busy.
garbled = st.text("019.+-eEimKkB _٣", max_size=4)
numbers = st.integers(-(10**12), 10**12) | st.floats(-1e12, 1e12).filter(lambda x: not 0 < abs(x) < 1e-30)


def stored(plane, quantity):
    """How the API server spells the amount in a field that it does not round, or None if it is none."""
    volume = {"name": "a", "emptyDir": {"sizeLimit": quantity}}
    answer = dry_run(plane, template(volumes=[volume]))
    if answer.status == 422:
        return "negative"
    return answer.body["template"]["spec"]["volumes"][0]["emptyDir"]["sizeLimit"] if answer.ok else None


@settings(max_examples=400)
@given(quantity=well_formed | garbled | numbers)
@example(quantity="e-9")
@example(quantity="e-10")
@example(quantity="Ti")
@example(quantity="Pi")
def test_amounts_are_read_as_the_api_server_does(control_plane, quantity):
    ours, theirs = parse(quantity), stored(control_plane, quantity)
    if theirs is None:
        assert ours is None
    elif theirs == "negative":
        assert ours < 0
    else:
        assert ours is not None
        # Past the largest suffix, the API server misspells what it has read.
        assert ours == parse(theirs) or ours >= 10**21 * UNIT


@pytest.mark.parametrize("text", ["1", "1000m", "1.5", "0.9999", "0.999", "1.0001", "1n", "1Ki", "0"])
def test_whole_numbers_are_those_of_the_api_server(control_plane, text):
    gpus = template(containers=[container(resources={"limits": {"nvidia.com/gpu": text}})])
    assert is_whole(parse(text)) == dry_run(control_plane, gpus).ok


@pytest.mark.parametrize(
    ("quantity", "nanos"),
    [
        ("500m", 500 * MILLI),
        (0.2, 200 * MILLI),
        ("2Gi", 2**31 * UNIT),
        ("1e3", 1000 * UNIT),
        ("-0.1n", -1),
        ("1GB", None),
    ],
)
def test_parse(quantity, nanos):
    assert parse(quantity) == nanos


def test_absurd_amounts_saturate():
    assert 10**100 <= parse("1e999999999") < 10**200
    assert 10**100 <= parse("9" * 100_000) < 10**201
    assert parse("1e-999999999") == 1


@pytest.mark.parametrize("text", ["0", "4", "1500m", "2Gi", "3G", "1n", "-250m"])
def test_show_keeps_the_usual_spelling(text):
    assert show(parse(text)) == text


@given(nanos=st.integers(-(10**27), 10**27))
def test_show_loses_nothing(nanos):
    assert parse(show(nanos)) == nanos
