import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.documents import numbers
from admission.volcano.gosyntax import cron, duration, flags, regexp

FLAGS = {"name": "x", "port": 22, "on": False}


@pytest.mark.parametrize(
    ("text", "nanoseconds"),
    [
        ("0", 0),
        ("-1.5h", -5400 * 10**9),
        ("1h30m.5s", 5400_500_000_000),
        ("+3µs", 3000),
        ("9223372036854775807ns", 2**63 - 1),
        ("-9223372036854775808ns", -(2**63)),
        *((bad, None) for bad in ("", "5", "1d", ".s", "1 s", "1e3s", "٣s", "9223372036854775808ns", "1s\n")),
    ],
)
def test_durations(text, nanoseconds):
    assert duration.parse(text) == nanoseconds


@pytest.mark.parametrize(
    ("text", "value"),
    [("0x1F", 31), ("017", 15), ("0o17", 15), ("-0b11", -3), ("1_000", 1000), ("0", 0)]
    + [(bad, None) for bad in ("", "08", "1__0", "_1", "1.0", " 1", "9" * 20)],
)
def test_integer_literals(text, value):
    assert numbers.integer_literal(text) == value


@pytest.mark.parametrize(
    ("arguments", "changed", "stopped_at"),
    [
        (["-name", "a", "--name=b", "--on"], {"name": "b", "on": True}, None),
        (["--on", "false", "--port=1"], {"on": True}, 1),
        (["--port 23"], {}, 0),
        (["--name=a", "--port=ssh", "--on"], {"name": "a", "port": 0}, 1),
        (["--on=yes"], {}, 0),
        (["--port"], {}, 0),
        (["--", "--on"], {}, 0),
    ],
)
def test_flags(arguments, changed, stopped_at):
    parsed = flags.parse(arguments, FLAGS)
    assert (parsed.values, parsed.stopped_at) == (FLAGS | changed, stopped_at)


@pytest.mark.parametrize("schedule", ["*/5 1-5,7 ? JAN-mar sun", "  0\t0 1/2 * *", "@midnight", "@every 90s"])
def test_schedules_that_read(schedule):
    assert cron.fault(schedule) == ""


@pytest.mark.parametrize(
    "schedule",
    ["", "* * * * * *", "60 * * * *", "5-1 * * * *", "*/0 * * * *", "* * L * *", "@reboot", "@every 1d"],
)
def test_schedules_that_do_not(schedule):
    assert cron.fault(schedule)


@pytest.mark.parametrize(
    ("pattern", "compiles"),
    [
        (r"\pL{1000}", True),
        (r"\Q\C\E", True),
        (r"a\z", True),
        (r"(a)\1", False),
        (r"a\Z", False),
        (r"\C", False),
    ],
)
def test_patterns_follow_re2(pattern, compiles):
    assert (regexp.fault(pattern) == "") is compiles


@given(st.integers(0, 2000), st.integers(0, 10**6), st.integers(0, 999))
def test_a_duration_is_the_sum_of_its_terms(hours, seconds, millis):
    assert (
        duration.parse(f"{hours}h{seconds}.{millis:03}s")
        == ((hours * 3600 + seconds) * 1000 + millis) * 10**6
    )


@given(
    st.lists(st.text("0159.+-*/,?@ _xbeEphmsµ\\([{}])^\n\0٣", max_size=12) | st.just("9" * 5000), max_size=6)
)
def test_no_text_breaks_a_parser_or_leaks_a_control_character(words):
    for text in ("".join(words), " ".join(words)):
        for parse in (duration.parse, numbers.decimal, numbers.integer_literal, numbers.floating):
            assert isinstance(parse(text), int | float | None)
        assert (cron.fault(text) + regexp.fault(text)).isprintable()
    assert flags.parse([f"--port={word}" for word in words], FLAGS).values.keys() == FLAGS.keys()
