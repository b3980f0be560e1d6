"""A cluster with Volcano's real programs, two replicas of our server, and a record of what happens in it."""

import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress

import orjson
import urllib3

from loadtests.sandbox import dispatch
from loadtests.sandbox.dispatch import HOLDING, Dispatch
from loadtests.sandbox.processes import wait_for
from loadtests.sandbox.proxy import Proxy
from tests.dispatch.tenants import let_tenants_in
from tests.with_volcano.harness import NEW
from tests.with_volcano.running import FINISHES, RunningCluster


class HoldingCluster(RunningCluster):
    """The controller gives up on a Job in 2.5 s, so that any refusal of its writes shows."""

    def __init__(self, configuration="proportion", version=NEW):
        super().__init__(configuration, HOLDING, version=version)
        self.copies, self.replicas, self._proxy = [], [], None

    def start_webhook(self, *flags, **options):
        dispatch.install(self)
        return super().start_webhook(*flags, **options)

    def hooked(self, port, paths=None, *, components=()):
        self.replicas = [self.webhook, self.start_webhook(*self._webhook_flags)]
        self._proxy = self._cleanup.enter_context(Proxy([replica.port for replica in self.replicas]))
        return super().hooked(self._proxy.port)

    def _start(self):
        super()._start()
        let_tenants_in(self)
        self.add_node(cpu="1000")
        self.start_dispatchers()

    def start_dispatchers(self):
        self.copies = [Dispatch(self).__enter__() for _ in range(2)]

    def kill_leader(self):
        leader = wait_for(
            lambda: next((copy for copy in self.copies if copy.metric("leader")), None), "a leader"
        )
        leader.process.stop()
        self.copies = [*(copy for copy in self.copies if copy is not leader), Dispatch(self).__enter__()]

    @contextmanager
    def without_dispatcher(self):
        for copy in sorted(self.copies, key=lambda copy: copy.metric("leader")):
            copy.process.stop(signal.SIGTERM)
        try:
            yield
        finally:
            self.start_dispatchers()

    @contextmanager
    def outage(self):
        """No replica of the server answers."""
        for replica in self.replicas:
            replica.process.stop()
        try:
            yield
        finally:
            self.replicas = [self.start_webhook(*self._webhook_flags, port=old.port) for old in self.replicas]

    def running(self, job):
        return [pod for pod in self.kubelets.of_job(job) if pod["status"].get("phase") == "Running"]

    def await_running(self, job, pods=1):
        return wait_for(
            lambda: len(found := self.running(job)) == pods and found, f"{job['metadata']['name']} to run"
        )

    def end_pod(self, pod):
        self.api.patch(
            pod | {"apiVersion": "v1", "kind": "Pod"}, {"metadata": {"labels": {FINISHES: "true"}}}
        )

    def end(self, job, pods=1):
        for pod in self.await_running(job, pods):
            self.end_pod(pod)
        wait_for(lambda: self.phase(job) == "Completed", "the Job to complete")

    @contextmanager
    def pods_ending_after(self, seconds):
        stop, since = threading.Event(), {}

        def play():
            while not stop.wait(0.1):
                for uid, pod in list(self.kubelets.pods.items()):
                    is_running = pod["status"].get("phase") == "Running"
                    if is_running and time.monotonic() - since.setdefault(uid, time.monotonic()) > seconds:
                        self.end_pod(pod)

        (thread := threading.Thread(target=play)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    @contextmanager
    def recording(self, path):
        """Gives a list that grows by each event of a watch: its time, its type and its object."""
        events = []
        with urllib3.PoolManager(ca_certs=str(self.ca_file), retries=False) as pool:
            headers = {"Authorization": f"Bearer {self.api.token}"}
            watch = pool.request(
                "GET",
                f"{self.url}{path}?watch=true&resourceVersion=0",
                headers=headers,
                preload_content=False,
            )

            def read():
                with suppress(urllib3.exceptions.HTTPError, OSError, orjson.JSONDecodeError):
                    for event in map(orjson.loads, watch):
                        assert event["type"] != "ERROR", event
                        events.append((time.monotonic(), event["type"], event["object"]))

            (thread := threading.Thread(target=read)).start()
            try:
                yield events
                assert thread.is_alive(), "the watch has ended early"
            finally:
                with suppress(OSError, AttributeError):
                    watch.connection.sock.shutdown(socket.SHUT_RDWR)
                thread.join()
