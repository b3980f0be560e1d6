import pytest

from tests.informers.fake import FakeApiServer
from tests.informers.support import new_namespace


@pytest.fixture(autouse=True)
def no_ambient_credentials(monkeypatch, tmp_path):
    """No test may find the cluster of the person who runs it."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def namespace(control_plane):
    return new_namespace(control_plane)


@pytest.fixture
async def fake():
    async with FakeApiServer() as server:
        yield server
