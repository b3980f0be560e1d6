"""Copies the version in pyproject.toml to the manifests and pages that name it. `make docs` runs it."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
_COPY = re.compile(r"(admission[:-]|newTag: |rev: v|^version: |^appVersion: )\d+\.\d+\.\d+", re.M)
_FILES = (
    *("manifests/chart/Chart.yaml", "manifests/kustomization.yaml"),
    *("manifests/chart-swap/post-renderer/plugin.yaml", "README.md"),
    *("docs/check.md", "docs/install.md", "docs/other-installs.md"),
)


def files():
    """Each file, and what it should hold."""
    return {ROOT / name: _COPY.sub(rf"\g<1>{VERSION}", (ROOT / name).read_text("utf-8")) for name in _FILES}


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content, encoding="utf-8")
