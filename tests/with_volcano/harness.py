"""Volcano's real controller and scheduler against a sandbox, with our server in front.

    with Volcano("1.15.1", "--rule=fits-quota=off", scheduler_conf=conf("enqueue, allocate", "gang")) as v:
        v.add_node("small", cpu="2")
        job = v.create(objects.job())
        wait_for(lambda: v.scheduled(job), "a pod on a node")

No kubelet or kube-controller-manager runs: pods stay Pending until `set_phase`, nothing collects garbage,
and nothing fills in a ResourceQuota's status.
"""

from contextlib import ExitStack, contextmanager
from functools import partial

import orjson
import pytest

from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import NAMESPACE, Sandbox
from loadtests.sandbox.processes import wait_for
from tests import builders

NEW, OLD = "1.15.1", "1.8.2"
CONTROLLER, SCHEDULER = "volcano-controllers", "volcano-scheduler"
WRITES = ("create", "update", "patch", "delete")

_ACCOUNTS = {"level": "Metadata", "userGroups": ["system:serviceaccounts"]}
# One entry a call, as in any sandbox, but a write's is made once its answer is known.
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        {**_ACCOUNTS, "verbs": WRITES, "omitStages": ["RequestReceived"]},
        {**_ACCOUNTS, "omitStages": ["ResponseStarted", "ResponseComplete"]},
    ],
}


def conf(actions, *plugins):
    """A scheduler configuration of one tier. A plugin is its name, or its whole entry."""
    entries = [{"name": plugin} if isinstance(plugin, str) else plugin for plugin in plugins]
    return orjson.dumps({"actions": actions, "tiers": [{"plugins": entries}]}).decode()


ACTIONS = "enqueue, allocate, backfill"
STOCK = conf(ACTIONS, "priority", "gang", "overcommit", "drf", "predicates", "proportion", "nodeorder")
HIERARCHY = conf(ACTIONS, "priority", "gang", "predicates", {"name": "capacity", "enableHierarchy": True})


class Volcano(Sandbox):
    """A context manager, which skips the test unless that version's programs and CRDs are at hand."""

    def __init__(
        self, version, *webhook_flags, scheduler_conf=STOCK, scheduler_flags=(), controller_flags=()
    ):
        self.version = version
        self._programs = {
            CONTROLLER: peers.program(version, "vc-controller-manager"),
            SCHEDULER: peers.program(version, "vc-scheduler"),
        }
        if (
            not all(self._programs.values())
            or not (crds := self._programs[SCHEDULER].parent / "crds").is_dir()
        ):
            pytest.skip(
                f"set {peers.VARIABLES[version]} to a folder with Volcano {version}'s vc-controller-manager,"
                " vc-scheduler and, in crds/, all its CRDs"
            )
        super().__init__(crds=crds, queues=())
        self._webhook_flags = (f"--volcano-version={version}", *webhook_flags)
        self._first_scheduler = (scheduler_conf, *scheduler_flags)
        self._controller_flags = controller_flags
        self.controller = self.scheduler = None

    def start_apiserver(self):
        self.write("audit-policy.json", orjson.dumps(_AUDIT_POLICY))
        super().start_apiserver()

    def _start(self):
        super()._start()
        self.webhook = self.start_webhook(*self._webhook_flags)
        self._hooks = self._cleanup.enter_context(ExitStack())
        self._hooks.enter_context(self.hooked(self.webhook.port))
        self.start_controller(*self._controller_flags)
        self.start_scheduler(*self._first_scheduler)
        self.scheduler.wait_until(lambda: self.queue_state("default") == "Open")

    def start_controller(self, *flags):
        """Start the controller, in place of the one that runs."""
        if self.controller:
            self.controller.stop()
        self.controller = self._run(CONTROLLER, "--kube-api-qps=500", "--kube-api-burst=500", *flags)

    def start_scheduler(self, configuration=STOCK, *flags):
        """Start the scheduler, in place of the one that runs."""
        if self.scheduler:
            self.scheduler.stop()
        file = self.write("scheduler/scheduler.conf", configuration.encode())
        always = ("--schedule-period=200ms", "--enable-metrics=false", "--cache-dumper=false")
        self.scheduler = self._run(SCHEDULER, f"--scheduler-conf={file}", *always, *flags)

    def _run(self, account, *flags):
        kubeconfig = peers.kubeconfig_for(self, account)
        (self.folder / f"{account}.log").unlink(missing_ok=True)
        # Metrics, pprof and healthz are off unless asked for, which leaves the scheduler's socket for log
        # levels. 1.8's GPU code makes a client of its own, from the pod's identity or the user's kubeconfig.
        environment = (
            "-u",
            "KUBERNETES_SERVICE_HOST",
            f"KUBECONFIG={kubeconfig}",
            f"DEBUG_SOCKET_DIR={self.folder}",
        )
        always = (f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--enable-healthz=false")
        return self.spawn(account, "env", *environment, self._programs[account], *always, *flags)

    def add_node(self, name="node", labels=None, **allocatable):
        """A Ready Node. It has no address, so nothing can dial it."""
        resources = {"cpu": "64", "memory": "256Gi", "pods": "1000", **allocatable}
        status = {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        metadata = {"name": name, "labels": labels}
        node = self.create({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status})
        # The API server taints a new Node as not ready, for the node controller to undo.
        return self.api.patch(node, {"spec": {"taints": None}}).checked()

    def add_queue(self, name, **spec):
        """A Queue that the controller has opened."""
        queue = self.create(objects.queue(name, **spec))
        wait_for(lambda: self.queue_state(name) == "Open", f"the queue {name} to open")
        return queue

    def command(self, action, stored):
        self.create(builders.command(action, stored))

    @contextmanager
    def unhooked(self):
        """Let every write past our server for a while."""
        self._hooks.close()
        try:
            yield
        finally:
            self._hooks.enter_context(self.hooked(self.webhook.port))

    def set_phase(self, pod, phase, exit_code=0):
        """Report a pod as Running, Succeeded or Failed, as its kubelet would."""
        state = {"running": {}} if phase == "Running" else {"terminated": {"exitCode": exit_code}}
        common = {"ready": phase == "Running", "state": state, "restartCount": 0, "imageID": ""}
        statuses = [{"name": c["name"], "image": c["image"], **common} for c in pod["spec"]["containers"]]
        self.api.patch(pod, {"status": {"phase": phase, "containerStatuses": statuses}}, "status").checked()

    def start(self, job):
        """Run a Job of one pod, and give that pod."""
        (pod,) = wait_for(lambda: self.scheduled(job), "the pod to get a node")
        self.set_phase(pod, "Running")
        wait_for(lambda: self.phase(job) == "Running", "the Job to run")
        return pod

    def finish(self, job, phase="Succeeded", exit_code=0):
        """Run a Job of one pod, and end that pod."""
        self.set_phase(self.start(job), phase, exit_code)

    def create(self, obj):
        return self.api.create(obj).checked()

    def status(self, obj):
        return self.api.get(obj).body.get("status") or {}

    def queue_state(self, name):
        answer = self.api.get(objects.queue(name))
        return answer.body.get("status", {}).get("state") if answer.ok else None

    def phase(self, obj):
        """That of a Job or a JobFlow."""
        return self.status(obj).get("state", {}).get("phase")

    def items(self, api_version, kind, namespace="default", query=""):
        of_kind = {"apiVersion": api_version, "kind": kind}
        path = self.api.collection_path({**of_kind, "metadata": {"namespace": namespace}})
        return [of_kind | item for item in self.api.request("GET", f"{path}?{query}").checked()["items"]]

    def pods(self, job):
        return self.items("v1", "Pod", _namespace(job), f"labelSelector=volcano.sh/job-name={_name(job)}")

    def scheduled(self, job):
        """The Job's pods that have a node."""
        return [pod for pod in self.pods(job) if pod["spec"].get("nodeName")]

    def owned_by(self, owner, api_version="scheduling.volcano.sh/v1beta1", kind="PodGroup"):
        """The objects of a kind that belong to a stored object."""
        return [
            item
            for item in self.items(api_version, kind, _namespace(owner))
            if any(
                ref["uid"] == owner["metadata"]["uid"] for ref in item["metadata"].get("ownerReferences", ())
            )
        ]

    def events(self, obj):
        """The messages of an object's Events, one a line."""
        found = self.items("v1", "Event", _namespace(obj), f"fieldSelector=involvedObject.name={_name(obj)}")
        return "\n".join(event.get("message", "") for event in found)

    def writes(self):
        """The audit entries of the controller's and the scheduler's writes, with their answers."""
        by = partial(self.calls_by, NAMESPACE)
        return [call for call in (*by(CONTROLLER), *by(SCHEDULER)) if call["verb"] in WRITES]

    def refusals(self):
        """Our server's log entries for the requests that it refused."""
        *lines, _ = self.webhook.process.output().split("\n")
        return [entry for entry in map(orjson.loads, lines) if entry["message"] == "refused"]


def _name(obj):
    return obj["metadata"]["name"]


def _namespace(obj):
    return obj["metadata"].get("namespace", "default")
