"""Builds a release's files from the version in pyproject.toml. `make dist` runs it."""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import yaml

from loadtests.sandbox.binaries import helm_binary

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NAME, VERSION = PROJECT["name"], PROJECT["version"]
_LAUNCHER = ROOT / "manifests" / "krew" / "kubectl-vc_admission"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def build_chart(out: Path, image: str) -> Path:
    """The chart's package, in which `image` is the default repository."""
    with tempfile.TemporaryDirectory() as folder:
        chart = Path(shutil.copytree(ROOT / "manifests" / "chart", Path(folder, NAME)))
        values = (chart / "values.yaml").read_text(encoding="utf-8")
        values = values.replace(f"repository: {NAME}\n", f"repository: {image}\n")
        (chart / "values.yaml").write_text(values, encoding="utf-8")
        output_of(helm_binary(4), "package", chart, "--version", VERSION, "--app-version", VERSION, "-d", out)
    return out / f"{NAME}-{VERSION}.tgz"


def build_install_file(out: Path, chart: Path) -> None:
    """The chart's objects for `kubectl apply`. Their hooks fail open, as nothing else makes one step safe."""
    settings = "--set=certificate.source=generated,hooks.stage=beside-volcano"
    rendered = output_of(helm_binary(4), "template", NAME, chart, "--namespace=volcano-system", settings)
    objects: list[dict[str, Any]] = [obj for obj in yaml.safe_load_all(rendered) if obj]
    for obj in objects:
        for field in ("labels", "annotations"):
            entries = obj["metadata"].get(field, {}).items()
            obj["metadata"][field] = {k: v for k, v in entries if v != "Helm" and "helm.sh/" not in k}
        if obj["kind"] == "Job":
            # A Job's image can't be changed, so it has to be gone before the next release's file is applied.
            obj["spec"]["ttlSecondsAfterFinished"] = 60
    header = f"# {NAME} {VERSION}, beside Volcano's own webhook. Its hooks fail open.\n"
    (out / "install.yaml").write_text(header + yaml.safe_dump_all(objects, sort_keys=False), encoding="utf-8")


def build_plugin(out: Path, release_url: str) -> None:
    """The krew manifest, and the archive that it names."""
    archive = out / f"{_LAUNCHER.name}-{VERSION}.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        for file in (_LAUNCHER, ROOT / "constraints.txt", *out.glob("*.whl")):
            tar.add(
                file,
                file.name,
                filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False),
            )
    platform = {
        "selector": {"matchExpressions": [{"key": "os", "operator": "In", "values": ["darwin", "linux"]}]},
        "uri": f"{release_url.rstrip('/')}/{archive.name}" if release_url else archive.name,
        "sha256": checksum(archive),
        "bin": _LAUNCHER.name,
    }
    manifest = {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": NAME},
        "spec": {
            "version": f"v{VERSION}",
            "shortDescription": "Say why Volcano's work waits, and check manifests",
            "caveats": "It needs Python 3.11 or newer. Its first run fetches its libraries with pip.",
            "platforms": [platform],
        },
    }
    (out / f"{NAME}.krew.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("make dist", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder that doesn't exist yet")
    parser.add_argument("--image", default=NAME, help="the image's repository")
    parser.add_argument("--release-url", default="", help="the folder that the files are downloaded from")
    parser.add_argument("--tag", default="", help="the Git tag, which has to agree with the version")
    flags = parser.parse_args()
    if flags.tag not in ("", f"v{VERSION}"):
        parser.error(f"the tag is {flags.tag}, but pyproject.toml has the version {VERSION}")
    out = flags.out.resolve()
    out.mkdir()
    output_of(sys.executable, "-m", "hatchling", "build", "--directory", out)
    build_install_file(out, build_chart(out, flags.image or NAME))
    build_plugin(out, flags.release_url)
    sums = "".join(f"{checksum(file)}  {file.name}\n" for file in sorted(out.iterdir()))
    (out / "SHA256SUMS").write_text(sums, encoding="utf-8")
    print(sums, end="")


if __name__ == "__main__":
    main()
