"""Finds or downloads the binaries of etcd, kube-apiserver, kubectl and Helm."""

from __future__ import annotations

import asyncio
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loadtests.sandbox.processes import SandboxError

DEFAULT_VERSION = "1.34"


def control_plane_binaries(version: str | None = None) -> Path:
    """The folder with the binaries: `KUBEBUILDER_ASSETS`, or a copy from conda-forge, fetched once."""
    if version is None and (assets := os.environ.get("KUBEBUILDER_ASSETS")):
        for name in ("etcd", "kube-apiserver"):
            if not Path(assets, name).is_file():
                raise SandboxError(f"KUBEBUILDER_ASSETS is {assets}, which holds no {name}")
        return Path(assets)
    version = version or os.environ.get("VC_ADMISSION_KUBERNETES") or DEFAULT_VERSION
    packages = ["etcd", f"kubernetes-server {version}.*", f"kubernetes-client {version}.*"]
    return fetched(f"kubernetes-{version}", packages)


def helm_binary(major: int) -> Path:
    """Helm 3 or 4, from conda-forge, fetched once."""
    return fetched(f"helm-{major}", [f"kubernetes-helm {major}.*"]) / "helm"


def fetched(name: str, packages: list[str]) -> Path:
    """The `bin` folder of these conda-forge packages, kept in the user's cache folder under `name`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "vc-admission")
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / name
    complete = prefix / ".complete"
    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            # Install in a thread, because the caller may have an event loop running.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(asyncio.run, _install(packages, prefix, cache / "packages")).result()
            complete.touch()
    return prefix / "bin"


async def _install(packages: list[str], prefix: Path, downloads: Path) -> None:
    import rattler

    try:
        records = await rattler.solve(
            ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        raise SandboxError(
            f"could not fetch {', '.join(packages)} from conda-forge: {error}\n"
            "To use binaries that you have, set KUBEBUILDER_ASSETS to their folder."
        ) from error
