"""A release's files, each used as the manual says. These tests fetch the libraries with pip."""

import os
import shutil
import subprocess
import sys
import tarfile

import pytest
import yaml

from loadtests.sandbox.cluster import NAME
from loadtests.sandbox.processes import wait_for
from tests.check.samples import BAD_JOB
from tests.docs.version import ROOT, VERSION
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks
from tests.production import traffic
from tests.production.support import bundles

pytestmark = pytest.mark.api_server

IMAGE, URL = "example.com/team/vc-admission", "https://example.com/releases"


def build(*flags):
    return subprocess.run([sys.executable, ROOT / ".ci" / "dist.py", *flags], capture_output=True, text=True)


def shell(script, folder, **variables):
    """Run a script that can't import from this clone."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(
        ["/bin/sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    out = tmp_path_factory.mktemp("release") / "dist"
    built = build(f"--out={out}", f"--image={IMAGE}", f"--release-url={URL}", f"--tag=v{VERSION}")
    assert built.returncode == 0, built.stderr
    return out


@pytest.fixture(scope="module")
def cluster():
    with LiveCluster() as cluster:
        yield cluster


def test_a_tag_of_another_version_builds_nothing(tmp_path):
    assert build(f"--out={tmp_path / 'dist'}", "--tag=v0.0.1").returncode == 2
    assert not list(tmp_path.iterdir())


def test_the_files_are_those_in_the_manual_and_have_their_checksums(dist):
    page = (ROOT / "docs" / "other-installs.md").read_text(encoding="utf-8")
    assert [file.name for file in dist.iterdir() if f"`{file.name}`" not in page] == []
    assert shell("sha256sum --check SHA256SUMS", dist).count(": OK") == 6


def test_the_source_package_installs_the_commands(dist, cluster, tmp_path):
    shutil.unpack_archive(dist / f"vc_admission-{VERSION}.tar.gz", tmp_path, filter="data")
    (install,) = blocks("other-installs.md", "The commands")
    (tmp_path / "job.yaml").write_text(BAD_JOB, "utf-8")
    use = (
        "cd ..; kubectl vc-admission queues; kubectl __complete vc-admission que; vc-admission check job.yaml"
        " || true"
    )
    path = os.pathsep.join([str(cluster.binaries), os.environ["PATH"]])
    shown = shell(
        install + use, tmp_path / f"vc_admission-{VERSION}", PATH=path, KUBECONFIG=str(cluster.kubeconfig)
    )
    assert ("default" in shown, "queues\n:4" in shown, "job-counts" in shown) == (True, True, True)


def test_the_plugins_archive_runs_as_krew_links_it(dist, cluster, tmp_path):
    (platform,) = yaml.safe_load((dist / f"{NAME}.krew.yaml").read_bytes())["spec"]["platforms"]
    name = platform["uri"].removeprefix(f"{URL}/")
    assert f"{platform['sha256']}  {name}\n" in (dist / "SHA256SUMS").read_text()
    with tarfile.open(dist / name) as archive:
        archive.extractall(tmp_path / "store", filter="data")
    (tmp_path / "kubectl-vc_admission").symlink_to(tmp_path / "store" / platform["bin"])
    path = os.pathsep.join([str(tmp_path), str(cluster.binaries), os.environ["PATH"]])
    shown = shell("kubectl vc-admission --version; kubectl vc-admission --version", tmp_path, PATH=path)
    assert shown == f"kubectl vc-admission {VERSION}\n" * 2


def test_the_one_file_installs_it_and_the_charts_package_takes_it_over(dist, cluster):
    reader = Reader(cluster, major=4)
    shutil.copy(dist / "install.yaml", reader.folder)
    reader.follow("other-installs.md", "One file")
    assert "denied the request" in reader.follow("install.md", "3. See that it works")
    assert {pod.obj["spec"]["containers"][0]["image"] for pod in cluster.servers(NAME)} == {
        f"{IMAGE}:{VERSION}"
    }
    certificate = set(bundles(cluster, NAME))

    reader.write("values.yaml", "certificate: {source: generated}")
    with traffic.jobs(cluster):
        reader.follow("other-installs.md", "One file")
        for page, heading in (
            ("other-installs.md", "Move to the Helm chart"),
            ("install.md", "4. Fail closed"),
        ):
            reader.run(
                "".join(blocks(page, heading)).replace("manifests/chart", str(dist / f"{NAME}-{VERSION}.tgz"))
            )
    wait_for(lambda: traffic.was_denied(cluster.api.create(traffic.invalid_job(), dry_run=True)), "a refusal")
    assert set(bundles(cluster, NAME)) == certificate
