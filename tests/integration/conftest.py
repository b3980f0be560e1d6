import secrets

import pytest

from loadtests.burst import STRICT_POD_RULES
from loadtests.sandbox.cluster import Sandbox


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        yield started


@pytest.fixture(scope="module")
def webhook(sandbox):
    """Our server, with the API server calling it."""
    with sandbox.serving(*STRICT_POD_RULES) as served:
        yield served


@pytest.fixture
def name():
    return f"t-{secrets.token_hex(4)}"
