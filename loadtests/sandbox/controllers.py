"""Runs one of our controllers in a sandbox, as the service account that is shipped for it."""

from __future__ import annotations

import secrets
import signal
import sys
from typing import Self

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from loadtests.sandbox.cluster import NAME, NAMESPACE, Sandbox
from loadtests.sandbox.processes import LOOPBACK, free_port


class RunningController:
    """A context manager. With `url`, the controller reaches the API server through a proxy."""

    def __init__(self, sandbox: Sandbox, command: str, *flags: str, url: str | None = None) -> None:
        name, self._port = f"{command}-{secrets.token_hex(2)}", free_port()
        self._prefix = f"vc_admission_{command.replace('-', '_')}_"
        kubeconfig = sandbox.write_kubeconfig(name, sandbox.token(NAMESPACE, f"{NAME}-{command}"), url)
        self.process = sandbox.spawn(
            name,
            *(sys.executable, "-P", "-m", "admission", command),
            f"--kubeconfig={kubeconfig}",
            f"--metrics-address={LOOPBACK}:{self._port}",
            *flags,
        )

    def __enter__(self) -> Self:
        self.process.wait_until(self.is_ready)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stop(signal.SIGTERM)

    def get(self, path: str) -> urllib3.BaseHTTPResponse:
        with urllib3.PoolManager(retries=False, timeout=30) as pool:
            return pool.request("GET", f"http://{LOOPBACK}:{self._port}{path}")

    def is_ready(self) -> bool:
        try:
            return self.get("/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have these labels. The name is without the controller's prefix."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").data.decode())
            for sample in family.samples
            if sample.name == self._prefix + name and labels.items() <= sample.labels.items()
        )
