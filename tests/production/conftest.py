import pytest

from loadtests.sandbox.cluster import Sandbox

# So few seats that a test can fill a priority level. The administrator needs none.
SEATS = ("--max-requests-inflight=20", "--max-mutating-requests-inflight=10")


@pytest.fixture(scope="package")
def sandbox():
    with Sandbox(apiserver_flags=SEATS) as sandbox:
        yield sandbox
