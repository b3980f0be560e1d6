import asyncio
import logging
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from admission.process.logs import QueuedLines
from loadtests.sandbox import binaries, peers
from loadtests.sandbox.control_plane import ControlPlane
from tests.virtual_clock import VirtualClockLoop

# A shell starts background jobs with SIGINT ignored, which the programs that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The API server, etcd and Volcano then spend less of the two cores on collecting their garbage.
os.environ.setdefault("GOGC", "400")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def volcano_data():
    """Volcano's own CRDs, rendered charts and examples, which are not part of this project."""
    folder = Path(os.environ.get("VOLCANO_DATA") or Path(__file__).parents[2] / "shared" / "volcano")
    if not folder.is_dir():
        pytest.skip("set VOLCANO_DATA to a folder with Volcano's crds/, crds-1.8.2/, chart/ and examples/")
    return folder


@pytest.fixture(scope="session")
def control_plane():
    """A bare API server, for tests that leave no webhook or other cluster-wide setting behind."""
    with ControlPlane() as plane:
        yield plane


@pytest.fixture(scope="session")
def volcano_program():
    """Gives the path of one of Volcano's programs, or skips the test."""

    def find(version, name="vc-webhook-manager"):
        return peers.program(version, name) or pytest.skip(
            f"set {peers.VARIABLES[version]} to a folder with Volcano {version}'s {name}"
        )

    return find


def pytest_asyncio_loop_factories(config, item):
    is_virtual = item.get_closest_marker("virtual_clock")
    return {"loop": VirtualClockLoop if is_virtual else asyncio.new_event_loop}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests whose need shows in a shared fixture."""
    for item in items:
        if "volcano_program" in item.fixturenames:
            item.add_marker("peers")
        if "control_plane" in item.fixturenames:
            item.add_marker("api_server")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Fails a test that would download or start a program without the mark which says so."""

    def refuse(*arguments):
        pytest.fail("this test needs etcd, kube-apiserver, kubectl or Helm; mark it `api_server`")

    with pytest.MonkeyPatch.context() as patch:
        if not (item.get_closest_marker("api_server") or item.get_closest_marker("peers")):
            patch.setattr(binaries, "fetched", refuse)
        return (yield)


class _Fail(logging.Handler):
    def emit(self, record):
        # This is no `Exception`, so nothing that keeps a server running can swallow it.
        pytest.fail(logging.Formatter().format(record))


@pytest.fixture(autouse=True)
def no_rule_fails_quietly():
    """The evaluator only logs a bug in a rule that warns, and a check that reads more than it declares.

    Here either fails the test. The fixture's value lets a test that expects one remove it.
    """
    logger, handler = logging.getLogger("admission.engine.evaluator"), _Fail()
    logger.addHandler(handler)
    yield lambda: logger.removeHandler(handler)
    logger.removeHandler(handler)


@pytest.fixture(autouse=True)
def own_logging_undone():
    """Removes the log handler that a command installed, so that later tests don't log JSON to stderr."""
    level = logging.root.level
    yield
    for handler in logging.root.handlers[:]:
        if isinstance(handler, QueuedLines):
            logging.root.removeHandler(handler)
            logging.root.setLevel(level)
            logging.captureWarnings(False)
