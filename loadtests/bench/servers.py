"""The servers that are compared, started alike."""

from __future__ import annotations

import os
import ssl
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from loadtests.bench.generator import Target
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import SERVE, Sandbox
from loadtests.sandbox.processes import LOOPBACK, free_port
from loadtests.sandbox.webhook import Webhook

OURS, DO_NOTHING = "vc-admission", "do-nothing webhook"


def volcano(version: str) -> str:
    return f"Volcano {version}"


def available_volcanos() -> list[str]:
    return [volcano(version) for version in peers.VARIABLES if peers.program(version)]


@dataclass(frozen=True)
class Server:
    webhook: Webhook
    target: Target
    metrics_port: int

    def cpu_seconds(self) -> float:
        return self.webhook.process.cpu_seconds()

    def memory_mib(self, field: str) -> float:
        """`VmRSS` for the resident size now, or `VmHWM` for its peak."""
        status = Path(f"/proc/{self.webhook.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def metric(self, name: str, **labels: str) -> float:
        """The sum of our samples that have this name and these labels."""
        text = urllib3.request("GET", f"http://{LOOPBACK}:{self.metrics_port}/metrics").data.decode()
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@contextmanager
def running(
    sandbox: Sandbox, name: str, *our_flags: str, core: int | None = None, prefix: Sequence[str] = ()
) -> Iterator[Server]:
    """A server that is ready. `prefix` is a command that runs it, and `core` the one that it is pinned to."""
    if core is not None:
        prefix = (*prefix, "taskset", "--cpu-list", str(core))
    metrics_port = free_port()
    if name == OURS:
        metrics = f"--metrics-address={LOOPBACK}:{metrics_port}"
        webhook = sandbox.start_webhook(metrics, *our_flags, program=[*prefix, *SERVE])
    elif name == DO_NOTHING:
        webhook = sandbox.start_webhook(program=[*prefix, sys.executable, "-m", "loadtests.do_nothing"])
    else:
        version = next(version for version in peers.VARIABLES if volcano(version) == name)
        webhook = peers.start_volcano_webhook(sandbox, version, "-v=0", prefix=prefix)
    # No ALPN is offered, so every server speaks HTTP/1.1, as it does behind a Service.
    tls = ssl.create_default_context(cafile=sandbox.ca_file)
    # The key exchange that an API server starts with, whatever this machine's OpenSSL would prefer.
    tls.set_ecdh_curve("X25519")
    with webhook:
        yield Server(webhook, Target(webhook.port, tls), metrics_port)


@contextmanager
def two_cores() -> Iterator[int]:
    """Gives the server's core. This process, and whatever it starts unpinned, stays on another."""
    allowed = os.sched_getaffinity(0)
    server_core, own_core = sorted(allowed)[-1], sorted(allowed)[0]
    os.sched_setaffinity(0, {own_core})
    try:
        yield server_core
    finally:
        os.sched_setaffinity(0, allowed)


def yield_to_the_generator(pid: int) -> None:
    """Lower the priority of all of a process's threads."""
    for thread in psutil.Process(pid).threads():
        os.setpriority(os.PRIO_PROCESS, thread.id, 19)
