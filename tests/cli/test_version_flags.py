"""The flags that describe the cluster: its Volcano, its Kubernetes, and routing by namespace."""

import asyncio
import subprocess
import sys

import pytest

from admission.cli import serve
from admission.judge.releases import kubernetes_version, with_kubernetes_version
from admission.settings import Settings
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from tests.cli.test_flags import parsed
from tests.rules.capacity.test_configuration import settings


@pytest.mark.parametrize(
    ("text", "version", "patch"),
    [("1.14", (1, 14), None), ("1.14.0", (1, 14), 0), (" v1.14.2-rc.1 ", (1, 14), 2), ("2.0", (2, 0), None)],
)
def test_volcano_s_patch_number_is_kept_beside_the_pair(text, version, patch):
    found = settings(f"--volcano-version={text}")
    assert (found.volcano_version, found.volcano_patch) == (version, patch)


@pytest.mark.parametrize(("version", "lines"), [("1.15.9", 0), ("1.16.0", 1)])
def test_a_newer_volcano_is_taken_with_one_line_on_stderr(version, lines):
    command = [sys.executable, "-m", "admission", "rules", f"--volcano-version={version}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [f"Volcano {version} is newer" in line for line in done.stderr.splitlines()] == [True] * lines
    assert done.stdout.startswith("RULE")


@pytest.mark.parametrize("text", ["1.33", "1.33+", "v1.33.4-eks-113cf36", "v1.33.4+k3s1"])
def test_kubernetes_versions_as_clusters_print_them(text):
    assert settings(f"--kubernetes-version={text}").kubernetes_version == (1, 33)


@pytest.mark.parametrize(
    ("flags", "routed"),
    [
        ([], True),
        (["--namespace-queues=false"], False),
        (["--enabled-admission=/jobs/validate"], False),
        (["--enabled-admission=/jobs/validate", "--namespace-queues"], True),
    ],
)
def test_the_server_routes_by_namespace_if_it_serves_the_path_or_is_told_to(flags, routed):
    assert serve.options_from(parsed(*flags)).settings.namespace_queues is routed


def test_other_commands_route_by_namespace_unless_told_not_to():
    assert settings().namespace_queues
    assert not settings("--namespace-queues=false").namespace_queues


def test_the_version_is_read_from_a_real_api_server(control_plane):
    async def read():
        async with ApiClient(Credentials(str(control_plane.kubeconfig))) as client:
            told = await with_kubernetes_version(Settings(kubernetes_version=(1, 2)), client)
            asked = await with_kubernetes_version(Settings(), client)
            return told.kubernetes_version, asked.kubernetes_version, await client.request("GET", "/version")

    told, asked, info = asyncio.run(read())
    assert told == (1, 2)
    assert info["gitVersion"].startswith("v{}.{}.".format(*asked))


class Answers:
    """Stands in for the API servers of managed and emulating clusters."""

    def __init__(self, **info):
        self.info = info

    async def request(self, method, path):
        return self.info


@pytest.mark.parametrize(
    "server",
    [
        Answers(major="1", minor="33+"),
        Answers(major="", minor="", gitVersion="v1.33.4+k0s"),
        Answers(major="1", minor="34", emulationMajor="1", emulationMinor="33", gitVersion="v1.34.1"),
    ],
)
def test_other_answers_to_version(server):
    assert asyncio.run(kubernetes_version(server)) == (1, 33)


def test_a_server_that_gives_no_version_stops_nothing(caplog):
    server = Answers(gitVersion="v0.0.0-master")
    with pytest.raises(ApiError):
        asyncio.run(kubernetes_version(server))
    assert asyncio.run(with_kubernetes_version(Settings(), server)) == Settings()
    assert "--kubernetes-version" in caplog.text
