import logging
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from admission.logs import QueuedLines
from loadtests.sandbox import peers
from loadtests.sandbox.control_plane import ControlPlane

# The tests that take seconds each without a cluster, by the start of their IDs.
SLOW = (
    "tests/cases/test_older_releases.py",
    "tests/deploy/",
    "tests/fuzz/",
    "tests/informers/",
    "tests/kube/test_model.py",
    "tests/loadtests/",
    "tests/reports/test_check.py::test_a_wrong_type_anywhere",
    "tests/reports/test_ci.py",
    "tests/review/test_large_inputs.py",
    "tests/rules/advice/test_followed.py",
    "tests/rules/test_properties.py",
    "tests/rules/test_undecodable.py",
    "tests/server/",
)

# A shell starts background jobs with SIGINT ignored, which the programs that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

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


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="leave out the tests that need a cluster or are slow"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        items[:] = [item for item in items if not item.nodeid.startswith(SLOW)]


@pytest.fixture(autouse=True, scope="session")
def no_cluster_when_quick(request):
    """Under --quick, starting a control plane skips the test, or the fixture, that does so."""
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--quick"):
            patch.setattr(ControlPlane, "__enter__", lambda self: pytest.skip("--quick starts no cluster"))
        yield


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
