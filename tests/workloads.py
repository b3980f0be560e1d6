"""Builders of other projects' workloads, in the shapes that their published schemas give them."""

from admission.judge.catalog import KINDS
from tests.builders import QUEUE_NAME, sized

MIN_MEMBER = "scheduling.volcano.sh/group-min-member"
TRAINING_JOBS = {
    "PyTorchJob": "pytorchReplicaSpecs",
    "TFJob": "tfReplicaSpecs",
    "XGBoostJob": "xgbReplicaSpecs",
    "PaddleJob": "paddleReplicaSpecs",
    "JAXJob": "jaxReplicaSpecs",
    "MPIJob": "mpiReplicaSpecs",
}


def path_of(obj):
    return KINDS[obj["apiVersion"], obj["kind"]].validate.path


def _object(api_version, kind, name, spec, **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def pod_template(cpu=1, queue=None, annotations=None, **pod):
    annotations = (annotations or {}) | ({QUEUE_NAME: queue} if queue else {})
    spec = {"schedulerName": "volcano", "containers": [sized(requests={"cpu": str(cpu)})], **pod}
    return {"metadata": {"labels": {"app": "web"}, "annotations": annotations}, "spec": spec}


def deployment(name="web", replicas=2, own=None, kind="Deployment", **template):
    """`own` is the workload's own annotations, and the other keywords are those of `pod_template`."""
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": {"app": "web"}},
        "template": pod_template(**template),
    }
    if kind == "Deployment" and MIN_MEMBER in (own or {}) | template.get("annotations", {}):
        spec["strategy"] = {"type": "Recreate"}
    return _object("apps/v1", kind, name, spec, annotations=own or {})


def stateful_set(name="web", replicas=2, own=None, policy="Parallel", **template):
    obj = deployment(name, replicas, own, "StatefulSet", **template)
    obj["spec"] |= {"podManagementPolicy": policy, "serviceName": name}
    return obj


def batch_job(name="web", replicas=2, own=None, **template):
    spec = {"parallelism": replicas, "template": pod_template(restartPolicy="Never", **template)}
    return _object("batch/v1", "Job", name, spec, annotations=own or {})


def batch_cron_job(name="web", replicas=2, own=None, **template):
    job = {"metadata": {"annotations": own or {}}, "spec": batch_job(name, replicas, **template)["spec"]}
    return _object("batch/v1", "CronJob", name, {"schedule": "0 2 * * *", "jobTemplate": job})


BUILT_IN_KINDS = (deployment, stateful_set, batch_job, batch_cron_job)


def training_job(kind="PyTorchJob", version="v1", workers=2, cpu=1, scheduler="", **policy):
    template = {"spec": pod_template(cpu, schedulerName=scheduler)["spec"]}
    first = "Launcher" if kind == "MPIJob" else "Master"
    roles = {first: {"template": template}, "Worker": {"replicas": workers, "template": template}}
    spec = {TRAINING_JOBS[kind]: roles, "runPolicy": {"schedulingPolicy": policy}}
    return _object(f"kubeflow.org/{version}", kind, "train", spec)


def ray(kind="RayCluster", queue=None, cpu=1, scheduler="volcano", autoscaled=False, **group):
    template = {"spec": {"containers": pod_template(cpu)["spec"]["containers"]}}
    workers = {"groupName": "small", "replicas": 2, "minReplicas": 0, "maxReplicas": 9, "template": template}
    spec = {
        "enableInTreeAutoscaling": autoscaled,
        "headGroupSpec": {"rayStartParams": {}, "template": template},
        "workerGroupSpecs": [workers | {"rayStartParams": {}} | group],
    }
    labels = {"ray.io/scheduler-name": scheduler, "volcano.sh/queue-name": queue}
    labels = {key: value for key, value in labels.items() if value}
    return _object(
        "ray.io/v1", kind, "ray", spec if kind == "RayCluster" else {"rayClusterSpec": spec}, labels=labels
    )


def spark(queue=None, scheduler="volcano", **each_role):
    role = {"cores": 1, "memory": "512m", **each_role}
    spec = {
        "type": "Python",
        "sparkVersion": "4.0.0",
        "mainApplicationFile": "local:///app.py",
        **({"batchScheduler": scheduler} if scheduler else {}),
        "batchSchedulerOptions": {"queue": queue} if queue else {},
        "driver": role,
        "executor": {"instances": 2, **role},
    }
    return _object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "spark", spec)


def of_every_kind(queue, cpu=1):
    """A workload of each kind for this queue, whose pods each ask for so many CPUs."""
    return [
        *(build(queue=queue, cpu=cpu) for build in BUILT_IN_KINDS),
        *(training_job(kind, queue=queue, cpu=cpu) for kind in TRAINING_JOBS),
        training_job("MPIJob", "v2beta1", queue=queue, cpu=cpu),
        *(ray(kind, queue, cpu) for kind in ("RayCluster", "RayJob")),
        spark(queue, cores=cpu),
    ]
