"""Runs the commands of the manual's pages, as a reader in a clone would."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from loadtests.sandbox.binaries import helm_binary
from loadtests.sandbox.cluster import MANIFESTS
from tests.manifests.kubelet import SCRIPTS


def blocks(page, heading, language="sh"):
    """The code blocks between a heading of a page and the next heading."""
    text = (MANIFESTS.parent / "docs" / page).read_text()
    (section,) = re.findall(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text, re.M | re.S)
    found = re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)
    assert found, f"{page} has no {language} block under {heading!r}"
    return found


class Reader:
    """Someone with one version of Helm, a cluster, and a folder that has `manifests` in it."""

    def __init__(self, cluster, major):
        self.cluster, self.major = cluster, major
        self.folder = Path(tempfile.mkdtemp(dir=cluster.folder))
        (self.folder / "manifests").symlink_to(MANIFESTS)
        programs = (helm_binary(major).parent, cluster.binaries, SCRIPTS, os.environ["PATH"])
        self._env = {
            "HOME": str(self.folder),
            "KUBECONFIG": str(cluster.kubeconfig),
            "PATH": os.pathsep.join(map(str, programs)),
        }

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def attempt(self, script):
        """Run a script up to its first failing command, and give the finished process."""
        started = time.monotonic()
        result = subprocess.run(
            ["/bin/sh", "-ec", script],
            cwd=self.folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        print(f"{time.monotonic() - started:.0f} s, status {result.returncode}: {script.splitlines()[0]}")
        return result

    def run(self, script):
        result = self.attempt(script)
        assert result.returncode == 0, f"{script}\n{result.stdout}\n{result.stderr}"
        return result.stdout

    def follow(self, page, heading, only=None):
        """Run every command under a heading, or only the block with this index."""
        found = blocks(page, heading)
        return self.run("".join(found) if only is None else found[only])
