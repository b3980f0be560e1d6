import pytest

from certs.issuing import new_ca


@pytest.fixture
def ca():
    return new_ca("first")
