"""One piece of work in each kind that people submit, and stand-ins for the operators of the foreign kinds.

A stand-in makes what its operator is documented to make: the PodGroup, the pods, and an Event if that fails.
"""

import copy
from dataclasses import dataclass, field
from itertools import count

from loadtests import objects
from tests.builders import GROUP_NAME, QUEUE_NAME
from tests.workloads import MIN_MEMBER

NAME = "train"
# The label of the work's pods. Its value is the work's revision.
OWN = "work"
# A kind -> its API version.
VOLCANOS = {
    "Job": "batch.volcano.sh/v1alpha1",
    "CronJob": "batch.volcano.sh/v1alpha1",
    "JobFlow": "flow.volcano.sh/v1alpha1",
}
BUILT_IN = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "BatchJob": "batch/v1"}
FOREIGN = {
    "PyTorchJob": "kubeflow.org/v1",
    "MPIJob": "kubeflow.org/v2beta1",
    "RayCluster": "ray.io/v1",
    "RayJob": "ray.io/v1",
    "SparkApplication": "sparkoperator.k8s.io/v1beta2",
    # One that the product has never heard of.
    "Simulation": "lab.example.com/v1",
}
KINDS = {**VOLCANOS, **BUILT_IN, **FOREIGN, "PodGroup": "scheduling.volcano.sh/v1beta1"}
_FAILURES = {
    "PyTorchJob": "FailedCreatePod",
    "MPIJob": "MPIJobFailed",
    "RayCluster": "FailedToCreateHeadPod",
    "RayJob": "FailedToCreateWorkerPod",
    "SparkApplication": "SparkApplicationSubmissionFailed",
    "Simulation": "Trouble",
}
_events = count()


def crd(kind):
    group, version = FOREIGN[kind].split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.lower()}s.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@dataclass
class Work:
    """What the submitter has in mind. Each kind's manifest is made from it."""

    kind: str
    namespace: str
    queue: str
    replicas: int
    gang: int
    # Of one pod, in whole units.
    size: dict
    # Further fields of the pod's spec, of its container, of its metadata, and of the object's own spec.
    pod: dict = field(default_factory=dict)
    container: dict = field(default_factory=dict)
    labels: dict = field(default_factory=dict)
    annotations: dict = field(default_factory=dict)
    spec: dict = field(default_factory=dict)
    tier: int | None = None
    revision: int = 1

    def needs(self, resource):
        """What its PodGroup reserves, in thousandths."""
        pods = self.replicas if self.kind == "SparkApplication" else self.gang
        return 1000 * self.size.get(resource, 0) * pods + (
            500 if (self.kind, resource) == ("RayJob", "cpu") else 0
        )

    def template(self, restart="Never"):
        amounts = {name: str(amount) for name, amount in self.size.items()}
        container = objects.container(resources={"requests": amounts, "limits": amounts}, **self.container)
        annotations = dict(self.annotations)
        if self.kind in BUILT_IN:
            annotations[QUEUE_NAME] = self.queue
            annotations |= {"volcano.sh/network-topology-highest-tier": str(self.tier)} if self.tier else {}
        spec = {"schedulerName": "volcano", "restartPolicy": restart, "containers": [container], **self.pod}
        metadata = {
            "labels": {"app": NAME, OWN: str(self.revision), **self.labels},
            "annotations": annotations,
        }
        return copy.deepcopy({"metadata": metadata, "spec": spec})

    @property
    def topology(self):
        return {"networkTopology": {"mode": "hard", "highestTierAllowed": self.tier}} if self.tier else {}

    def manifests(self):
        """The objects to create. The last is the one that people would ask about."""
        kind = self.kind
        if kind in VOLCANOS:
            task = {"name": "worker", "replicas": self.replicas, "template": self.template()}
            spec = {
                "queue": self.queue,
                "minAvailable": self.gang,
                "tasks": [task],
                **self.topology,
                **self.spec,
            }
            if kind == "JobFlow":
                name = f"step{self.revision}"
                step = self._object(spec, name) | {"kind": "JobTemplate"}
                return [
                    step,
                    self._object(
                        {"jobRetainPolicy": "retain", "flows": [{"name": name}]}, f"{NAME}{self.revision}"
                    ),
                ]
            cron = {"schedule": "@every 1s", "concurrencyPolicy": "Forbid", "jobTemplate": {"spec": spec}}
            return [self._object(spec if kind == "Job" else cron)]
        if kind in BUILT_IN:
            return [self._built_in()]
        if kind == "PodGroup":
            return [*(self.member(index, NAME) for index in range(self.replicas)), self.group(NAME)]
        return [self._foreign()]

    def _object(self, spec, name=NAME, **metadata):
        kind = self.kind.removeprefix("Batch")
        metadata = {"name": name, "namespace": self.namespace, **metadata}
        return {"apiVersion": KINDS[self.kind], "kind": kind, "metadata": metadata, "spec": spec}

    def _built_in(self):
        if self.kind == "BatchJob":
            spec = {"parallelism": self.replicas, "template": self.template()}
        else:
            selector = {"matchLabels": {"app": NAME}}
            spec = {"replicas": self.replicas, "selector": selector, "template": self.template("Always")}
        if self.kind == "StatefulSet":
            spec["podManagementPolicy"] = "Parallel"
        return self._object(
            spec | self.spec, annotations={MIN_MEMBER: str(self.gang)} if self.gang > 1 else {}
        )

    def _foreign(self):
        template, others = self.template(), self.replicas - 1
        if self.kind in ("PyTorchJob", "MPIJob"):
            key, first = (
                ("pytorchReplicaSpecs", "Master")
                if self.kind == "PyTorchJob"
                else ("mpiReplicaSpecs", "Launcher")
            )
            roles = {
                first: {"replicas": 1, "template": template},
                "Worker": {"replicas": others, "template": template},
            }
            policy = {"schedulingPolicy": {"queue": self.queue, "minAvailable": self.gang}}
            spec = self.spec | {key: roles, "runPolicy": policy | self.spec.get("runPolicy", {})}
            return self._object(spec)
        if self.kind in ("RayCluster", "RayJob"):
            workers = {
                "groupName": "w",
                "replicas": others,
                "minReplicas": self.gang - 1,
                "template": template,
            }
            spec = {"headGroupSpec": {"template": template}, "workerGroupSpecs": [workers]}
            spec["enableInTreeAutoscaling"] = self.gang < self.replicas
            spec = {"rayClusterSpec": spec} if self.kind == "RayJob" else spec
            return self._object(spec | self.spec, labels={"volcano.sh/queue-name": self.queue})
        if self.kind == "SparkApplication":
            role = {"cores": self.size["cpu"], "memory": "1g", "nodeSelector": self.pod["nodeSelector"]}
            role["tolerations"] = self.pod.get("tolerations")
            options = {"batchScheduler": "volcano", "batchSchedulerOptions": {"queue": self.queue}}
            return self._object(
                options | {"driver": role, "executor": role | {"instances": others}} | self.spec
            )
        return self._object({"particles": self.replicas} | self.spec)

    def group(self, name, owner=None):
        reserved = {name: f"{self.needs(name)}m" for name in self.size}
        spec = {"queue": self.queue, "minMember": self.gang, "minResources": reserved, **self.topology}
        spec |= self.spec if self.kind == "PodGroup" else {}
        return objects.pod_group(name, {"namespace": self.namespace, **_owned_by(owner)}, **spec)

    def member(self, index, group, owner=None):
        template = self.template()
        metadata = (
            template["metadata"] | {"name": f"{NAME}-{index}", "namespace": self.namespace} | _owned_by(owner)
        )
        metadata["annotations"][GROUP_NAME] = group
        metadata["labels"]["half"] = str(index % 2)
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def _owned_by(owner):
    if owner is None:
        return {}
    named = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {
        "ownerReferences": [
            {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **named}
        ]
    }


class StandIn:
    """The operator of one foreign object. `work` is what was submitted."""

    def __init__(self, api, work, stored):
        self._api, self._work, self._stored = api, copy.deepcopy(work), stored
        self._group = self._cluster = None
        self._reported = set()

    def reconcile(self, pods):
        api, work = self._api, self._work
        if not (found := api.get(self._stored)).ok:
            return
        owner, spec = found.body, found.body["spec"]
        if spec.get("suspend") or spec.get("runPolicy", {}).get("suspend"):
            return
        name = f"ray-{NAME}-pg" if work.kind.startswith("Ray") else NAME
        self._group = self._group or self._create(work.group(name, owner), owner, "FailedSyncPodGroup")
        if self._group is None:
            return
        if (
            work.kind == "PyTorchJob"
            and api.get(self._group).body.get("status", {}).get("phase", "Pending") == "Pending"
        ):
            return
        if work.kind == "RayJob":
            made = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "spec": {}}
            metadata = {"generateName": f"{NAME}-", "namespace": work.namespace, **_owned_by(owner)}
            owner = self._cluster = self._cluster or api.create(made | {"metadata": metadata}).checked()
        running = {name for name, pod in pods.items() if pod["status"].get("phase") == "Running"}
        for index in range(work.replicas):
            maker = owner
            if work.kind == "SparkApplication" and index:
                # The driver makes the executors.
                maker = (
                    pods[f"{NAME}-0"] | {"apiVersion": "v1", "kind": "Pod"}
                    if f"{NAME}-0" in running
                    else None
                )
            elif spec.get("launcherCreationPolicy") == "WaitForWorkersReady" and not index:
                maker = owner if len(running) >= work.replicas - 1 else None
            if maker is not None and f"{NAME}-{index}" not in pods:
                self._create(work.member(index, name, maker), owner, _FAILURES[work.kind])

    def _create(self, obj, about, reason):
        answer = self._api.create(obj)
        if not answer.ok and answer.status != 409 and answer.message not in self._reported:
            self._reported.add(answer.message)
            involved = {key: about[key] for key in ("apiVersion", "kind")}
            involved |= {key: about["metadata"][key] for key in ("namespace", "name", "uid")}
            metadata = {"name": f"event-{next(_events)}", "namespace": self._work.namespace}
            event = {"type": "Warning", "reason": reason, "message": f"Error creating: {answer.message}"}
            self._api.create(
                {
                    "apiVersion": "v1",
                    "kind": "Event",
                    "metadata": metadata,
                    "involvedObject": involved,
                    **event,
                }
            )
        return answer.body if answer.ok else None
