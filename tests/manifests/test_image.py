"""The Dockerfile's steps, run without a container engine, with a folder for the root of each stage.

The dependencies are lent from this environment, which spares pip a minute. It still checks them against
the constraints.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from loadtests.sandbox.control_plane import IMAGE_ALLOCATOR

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def build_context(folder):
    everything, *exceptions, bytecode = (ROOT / ".dockerignore").read_text().split()
    assert (everything, bytecode) == ("*", "**/__pycache__")
    for name in (line.removeprefix("!") for line in exceptions):
        copy(ROOT / name, folder / name)
    return folder


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def lend_dependencies(folder):
    folder.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "vc_admission" not in path.name:
            (folder / path.name).symlink_to(path)
    return folder


class Image:
    """The stages share one root, since a virtual environment works only where it was made."""

    def __init__(self, folder):
        self.root, self._context = folder / "root", build_context(folder / "context")
        path = sysconfig.get_path("scripts") + os.pathsep + os.defpath
        self.env = {**os.environ, "PATH": path, "PYTHONPATH": str(lend_dependencies(folder / "lent"))}
        for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
            if line and not line.startswith("#"):
                self._follow(*line.split(" ", 1))

    def _follow(self, instruction, text):
        rooted = re.sub(r"(?:^|(?<=[ =]))/", f"{self.root}/", text)
        match instruction, rooted.split():
            case "ARG", _:
                pass
            case "FROM", _:
                self.workdir, self._built = self.root, list(self.root.glob("*"))
            case "WORKDIR", [path]:
                self.workdir = Path(path)
                self.workdir.mkdir(parents=True)
            case "COPY", ["--from=build", source, target] if source == target:
                for left_behind in (path for path in self._built if not Path(source).is_relative_to(path)):
                    shutil.rmtree(left_behind)
            case "COPY", [source, target]:
                copy(self._context / source, self.workdir / target)
            case "ENV", [setting]:
                name, value = setting.split("=")
                self.env[name] = value.replace(f"${name}", self.env.get(name, ""))
            case "RUN", _:
                self.run("/bin/sh", "-c", rooted)
            case "USER", [user]:
                self.user = user
            case "ENTRYPOINT", _:
                self.entry_point = json.loads(text)
            case _:
                pytest.fail(f"this test can't follow: {instruction} {text}")

    def run(self, *command, status=0, **env):
        result = subprocess.run(
            command, cwd=self.workdir, env=self.env | env, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


def test_the_entry_point_serves_when_given_only_flags(image):
    assert shutil.which(image.entry_point[0], path=image.env["PATH"]).startswith(str(image.root))
    said = image.run(*image.entry_point, "--enable-healthz=true", "--logtostderr", "-v=4", "2>&1", status=2)
    assert "serve needs --tls-cert-file" in said


def test_the_init_jobs_script_is_in_the_working_directory(image):
    assert "usage: vc-admission certs" in image.run("./gen-admission-secret.sh", "--secret", "name", "--help")


def test_the_servers_code_loads_from_bytecode_whatever_the_file_times(image):
    for source in image.root.rglob("*.py"):
        os.utime(source, (0, 0))
    trace = image.run(*image.entry_point, "--version", PYTHONVERBOSE="1")
    loaded = re.findall(rf"# code object from '?({re.escape(str(image.root))}[^'\n]*)", trace)
    assert any("/admission/" in path for path in loaded)
    assert all(path.endswith(".pyc") for path in loaded)


def test_the_sandbox_runs_our_programs_with_the_images_allocator(image):
    assert IMAGE_ALLOCATOR.items() <= image.env.items()


def test_the_user_is_numeric_and_not_root(image):
    assert re.fullmatch(r"[1-9][0-9]*:[1-9][0-9]*", image.user)
