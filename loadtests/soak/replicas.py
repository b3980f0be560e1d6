"""The replicas of a soak, behind a balancer that stands in for their Service."""

from __future__ import annotations

import os
import signal
import socket
import ssl
import time
from contextlib import ExitStack
from functools import partial

from certs.issuing import new_leaf, service_names
from loadtests.bench.servers import OURS, Server, running
from loadtests.sandbox.cluster import NAME, NAMESPACE, Sandbox
from loadtests.sandbox.processes import LOOPBACK, Child, SandboxError, wait_for
from loadtests.sandbox.proxy import Proxy

REPLICAS = 3
_LOW_FILE_LIMIT = ("sh", "-c", 'ulimit -S -n 256; exec "$@"', "sh")


class Replicas:
    """The webhook's replicas, with a load balancer in front.

    Each starts under a soft limit of 256 open files, and the first logs into a pipe that nobody reads.
    """

    def __init__(self, sandbox: Sandbox, stack: ExitStack) -> None:
        self._sandbox, self._stack = sandbox, stack
        self._pipe = sandbox.folder / "unread.log"
        os.mkfifo(self._pipe)
        self.servers = [self._start(slot) for slot in range(REPLICAS)]
        self.balancer = stack.enter_context(Proxy(server.target.port for server in self.servers))
        # The highest resident size of a replica that has been replaced.
        self.retired_peak_mib = 0.0

    def _start(self, slot: int) -> Server:
        blocked_log = () if slot else ("sh", "-c", 'exec "$@" 2<>"$0"', str(self._pipe))
        return self._stack.enter_context(
            running(self._sandbox, OURS, prefix=(*_LOW_FILE_LIMIT, *blocked_log))
        )

    def restart_in_turn(self) -> None:
        """Do a rolling update: each new replica is ready before an old one is told to stop."""
        for slot, old in enumerate(self.servers):
            self.servers[slot] = self._start(slot)
            self.balancer.backends.append(self.servers[slot].target.port)
            self.retired_peak_mib = max(self.retired_peak_mib, old.memory_mib("VmHWM"))
            process = old.webhook.process
            os.kill(process.pid, signal.SIGTERM)
            # A real Service stops sending to a terminating pod only a moment later.
            time.sleep(1)
            self.balancer.backends.remove(old.target.port)
            wait_for(partial(_has_ended, process), "a replica to stop")
            if status := process.stop():
                raise SandboxError(f"a replica stopped with status {status}")

    def renew_certificate(self) -> None:
        leaf = new_leaf(self._sandbox.ca, [*service_names(NAME, NAMESPACE), LOOPBACK])
        self._sandbox.key_file.write_bytes(leaf.key_pem)
        self._sandbox.cert_file.write_bytes(leaf.certificate_pem)
        wanted = ssl.PEM_cert_to_DER_cert(leaf.certificate_pem.decode())
        for server in self.servers:
            wait_for(partial(_serves, server, wanted), "the new certificate to be served", interval=0.5)

    def await_fresh_caches(self) -> None:
        def fresh() -> bool:
            names = ("vc_admission_cache_stale", "vc_admission_cache_unavailable")
            return not any(server.metric(name) for server in self.servers for name in names)

        wait_for(fresh, "every cache to be filled and fresh", 180, interval=1)


def _has_ended(process: Child) -> bool:
    return not process.running()


def _serves(server: Server, certificate: bytes) -> bool:
    port, tls = server.target
    with tls.wrap_socket(socket.create_connection((LOOPBACK, port), 30), server_hostname=LOOPBACK) as peer:
        return peer.getpeercert(binary_form=True) == certificate
