"""A Volcano cluster in which work runs by itself, for generated tests.

Beside Volcano's controller and scheduler it has Kubernetes' own controllers, which collect garbage and keep
quotas, and a thread that plays every kubelet. A pod runs as soon as it has a node, and for ever unless it has
the label `FINISHES`. Many scenes can share one cluster, each with its own namespace and queues.
"""

import socket
import threading
from contextlib import suppress

import orjson
import pytest
import urllib3

from loadtests.sandbox import peers
from tests.builders import CAPACITY_TREE, tiers
from tests.with_volcano.harness import NEW, OLD, Volcano

FINISHES = "finishes"
# The label of a pod that stays Terminating, as one does that takes its whole grace period.
LINGERS = "lingers"
# The controller gives up on a Job after this many failures: in 2.5 s, where its default of 15 takes 165 s.
QUICK_TO_GIVE_UP = "--max-requeue-num=9"
_NO_NODES_YET = "operation: <cpu 0.00, memory 0.00> sub"
_KUBE_CONTROLLERS = (
    "garbagecollector,resourcequota,namespace,deployment,replicaset,statefulset,job,pvc-protection"
)


def _with_queue_plugin(plugin):
    return tiers(
        ["priority", "gang", "conformance"], ["overcommit", "drf", "predicates", plugin, "nodeorder"]
    )


# The stock configuration of the scheduler, and the two with the capacity plugin.
CONFIGURATIONS = {
    "proportion": _with_queue_plugin("proportion"),
    "capacity": _with_queue_plugin("capacity"),
    "hierarchy": _with_queue_plugin(CAPACITY_TREE),
}


class RunningCluster(Volcano):
    """A context manager. `program` replaces the command that starts our server.

    With `is_patient`, the controller gives up as late as it does by default.
    """

    CONFIGURATIONS = CONFIGURATIONS

    def __init__(self, configuration, *webhook_flags, version=NEW, program=None, is_patient=False):
        self.configuration, self._program = self.CONFIGURATIONS[configuration], program
        flags = {
            "scheduler_conf": self.configuration,
            "controller_flags": () if is_patient else (QUICK_TO_GIVE_UP,),
        }
        super().__init__(version, *webhook_flags, **flags)
        if not (self.binaries / "kube-controller-manager").is_file():
            pytest.skip("KUBEBUILDER_ASSETS has no kube-controller-manager")

    def start_webhook(self, *flags, **options):
        self.configure_scheduler(self.configuration)
        return super().start_webhook(
            *flags, **({"program": self._program} if self._program else {}), **options
        )

    def hooked(self, port, paths=None, *, components=()):
        # The chart's default hooks, which are narrowed where the release allows it.
        return super().hooked(port, paths, components=["narrow" if self.version == NEW else "narrow/updates"])

    def _start(self):
        super()._start()
        self.install_kinds()
        self.spawn(
            "kube-controller-manager",
            self.binaries / "kube-controller-manager",
            f"--kubeconfig={peers.kubeconfig_for(self, 'kube-controller-manager')}",
            f"--controllers={_KUBE_CONTROLLERS}",
            *("--secure-port=0", "--bind-address=127.0.0.1", "--leader-elect=false"),
            *("--kube-api-qps=500", "--kube-api-burst=500"),
            # A quota is charged even for a create that then fails. It has to be recounted before Volcano's
            # controller gives up.
            "--resource-quota-sync-period=500ms",
        )
        self.kubelets = self._cleanup.enter_context(Kubelets(self))

    def install_kinds(self):
        """For a subclass: add CRDs, before the garbage collector looks for them."""

    def restart_volcano(self):
        self.start_controller(*self._controller_flags)
        self.start_scheduler(self.configuration)

    def crashed(self):
        """The name and last output of one of Volcano's programs that has exited, or ""."""
        # With any guarantee at all, 1.8's scheduler dies if its first cycle comes before its list of Nodes.
        if self.version == OLD and not self.scheduler.running() and _NO_NODES_YET in self.scheduler.output():
            self.start_scheduler(self.configuration)
        for name, program in (("controller", self.controller), ("scheduler", self.scheduler)):
            if not program.running():
                output = program.output()
                return f"the {name} exited: {output[max(output.rfind('panic:'), 0) :][:1500]}"
        return ""


class Kubelets:
    """Plays the kubelet of every node while it is open, and keeps the cluster's pods in `pods`, by uid."""

    def __init__(self, cluster):
        self._cluster, self.pods = cluster, {}
        self._pool = urllib3.PoolManager(ca_certs=str(cluster.ca_file), retries=False)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._stopping = False

    def __enter__(self):
        self._watch = self._open("")
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        with suppress(OSError, AttributeError):
            self._watch.connection.sock.shutdown(socket.SHUT_RDWR)
        self._thread.join(10)
        self._watch.close()
        self._pool.clear()

    def of_job(self, job):
        """The pods of a stored Job that are not being deleted."""
        uid = job["metadata"]["uid"]
        return [
            pod
            for pod in list(self.pods.values())
            if any(owner["uid"] == uid for owner in pod["metadata"].get("ownerReferences", ()))
            and "deletionTimestamp" not in pod["metadata"]
        ]

    def _open(self, version):
        url = f"{self._cluster.url}/api/v1/pods?watch=true&resourceVersion={version}"
        headers = {"Authorization": f"Bearer {self._cluster.api.token}"}
        return self._pool.request("GET", url, headers=headers, preload_content=False)

    def _run(self):
        version = ""
        while not self._stopping:
            # A watch that is closed may end in half a line.
            with suppress(urllib3.exceptions.HTTPError, OSError, orjson.JSONDecodeError):
                for line in self._watch:
                    event = orjson.loads(line)
                    version = event["object"]["metadata"].get("resourceVersion", "")
                    if event["type"] != "ERROR":
                        self._follow(event["type"], event["object"])
                # The API server ends a watch that is read too slowly, or that has lasted long.
                if not self._stopping:
                    self._watch = self._open(version)

    def _follow(self, change, pod):
        api, metadata, phase = self._cluster.api, pod["metadata"], pod["status"].get("phase")
        if change == "DELETED":
            self.pods.pop(metadata["uid"], None)
            return
        self.pods[metadata["uid"]] = pod
        if "deletionTimestamp" in metadata:
            if LINGERS in metadata.get("labels", ()):
                return
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
            api.request("DELETE", api.path(pod), options)
        elif phase == "Pending" and pod["spec"].get("nodeName"):
            self._report(pod, "Running")
        elif phase == "Running" and FINISHES in metadata.get("labels", ()):
            self._report(pod, "Succeeded")

    def _report(self, pod, phase):
        # With the uid, a report on a pod that is gone can't reach its successor of the same name.
        ready = {"type": "Ready", "status": str(phase == "Running")}
        change = {
            "metadata": {"uid": pod["metadata"]["uid"]},
            "status": {"phase": phase, "conditions": [ready]},
        }
        api = self._cluster.api
        api.request("PATCH", f"{api.path(pod)}/status", change, "application/strategic-merge-patch+json")
