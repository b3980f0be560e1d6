"""Realistic objects for load: what an ML team's cluster is sent all day."""

from __future__ import annotations

from loadtests import objects
from loadtests.sandbox.api import Json


def training_template(run: str, role: str) -> Json:
    """The pod template of a GPU training run. It includes `run`, so no two runs have equal templates."""
    trainer = {
        "name": "trainer",
        "image": f"ml/trainer:{run}",
        "command": ["torchrun", "--nproc-per-node=8", "train.py"],
        "args": [f"--run={run}", "--epochs=90", "--batch-size=256", "--data=/data/imagenet"],
        "env": [
            {"name": "RUN_ID", "value": run},
            {"name": "NCCL_DEBUG", "value": "INFO"},
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": "API_KEY", "valueFrom": {"secretKeyRef": {"name": "tracker", "key": "key"}}},
        ],
        "ports": [{"name": "rendezvous", "containerPort": 23456}],
        "resources": {
            "requests": {"cpu": "16", "memory": "64Gi", "nvidia.com/gpu": "8"},
            "limits": {"cpu": "32", "memory": "128Gi", "nvidia.com/gpu": "8"},
        },
        "volumeMounts": [
            {"name": "data", "mountPath": "/data", "readOnly": True},
            {"name": "shm", "mountPath": "/dev/shm"},
        ],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "metadata": {"labels": {"app": "trainer", "role": role, "run": run}},
        "spec": {
            "restartPolicy": "OnFailure",
            "nodeSelector": {"accelerator": "h100"},
            "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}],
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [trainer],
            "volumes": [
                {"name": "data", "persistentVolumeClaim": {"claimName": "datasets"}},
                {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "16Gi"}},
            ],
        },
    }


def training_job(run: str, namespace: str, queue: str) -> Json:
    done = [{"event": "TaskCompleted", "action": "CompleteJob"}]
    tasks = [
        objects.task("master", template=training_template(run, "master"), policies=done),
        objects.task("worker", 3, template=training_template(run, "worker")),
    ]
    return objects.job(
        f"train-{run}",
        {"namespace": namespace, "labels": {"team": "vision"}},
        queue=queue,
        plugins={"pytorch": ["--master=master", "--worker=worker"]},
        policies=[{"event": "PodEvicted", "action": "RestartJob"}],
        tasks=tasks,
    )


def training_pod(run: str, namespace: str, group: str) -> Json:
    template = training_template(run, "worker")
    annotations = {"scheduling.k8s.io/group-name": group}
    metadata = {"namespace": namespace, "annotations": annotations, **template["metadata"]}
    return objects.pod(f"worker-{run}", metadata, **template["spec"])


def spark_group(run: str, namespace: str, queue: str) -> Json:
    resources = {"cpu": "8", "memory": "32Gi"}
    return objects.pod_group(f"spark-{run}", {"namespace": namespace}, queue=queue, minResources=resources)


def team_queue(name: str, weight: int = 1) -> Json:
    capability = {"cpu": "4000", "memory": "32Ti", "nvidia.com/gpu": "512"}
    return objects.queue(name, weight=weight, capability=capability, deserved={"cpu": "100", "memory": "1Ti"})
