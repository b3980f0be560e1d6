"""Readers of the kinds of Kubeflow's training operators and of KubeRay, which make their own PodGroups."""

from dataclasses import replace
from functools import partial

from admission.cluster import QUEUE_NAME
from admission.kinds import ApiKind
from admission.kube.quantity import Amounts, total
from admission.rules.workloads.model import Field, PlanReader, Replicas, Reservation, Shortfall, WorkloadPlan
from admission.settings import Settings

RAY_CLUSTER = ApiKind("ray.io/v1", "RayCluster", "rayclusters")
RAY_JOB = ApiKind("ray.io/v1", "RayJob", "rayjobs")
_RAY_SUBMITTER = {
    "name": "submitter",
    "image": "ray",
    "resources": {"requests": {"cpu": "500m", "memory": "200Mi"}},
}
_KUBEFLOW_MANAGERS = ("", "kubeflow.org/training-operator", "kubeflow.org/mpi-operator")


def training_job(roles_field: str, root: Field, settings: Settings) -> WorkloadPlan:
    """A PyTorchJob or the like, whose `roles_field` maps each role to its replicas and template."""
    roles, run = root["spec"][roles_field], root["spec.runPolicy"]
    idle = run["suspend"].value is True or run["managedBy"].text not in _KUBEFLOW_MANAGERS
    pods = []
    for name, value in roles.mapping.items():
        role = Field(
            value, f"{roles.path}.{name}" if name.isalnum() and len(name) < 64 else roles.entry(name).path
        )
        default = 0 if (roles_field, name) == ("mpiReplicaSpecs", "Worker") else 1
        pods.append(Replicas(0 if idle else role["replicas"].count(default), role["template"]))
    # The operator leaves the job to another scheduler if any template names one.
    named = {each.template["spec.schedulerName"].text for each in pods} - {""}
    scheduler = min(named - set(settings.scheduler_names) or named, default="")
    minimum, replicas = run["schedulingPolicy.minAvailable"], sum(each.replicas for each in pods)
    gang_path = roles.path if minimum.value is None else minimum.path
    stated = run["schedulingPolicy.minResources"]
    return WorkloadPlan(
        scheduler,
        tuple(pods),
        minimum.count(replicas),
        gang_path,
        run["schedulingPolicy.queue"],
        reservation=Reservation(stated.amounts, stated.path, "this asks for") if stated.mapping else None,
        keeps_queue=True,
    )


def mpi_job(root: Field, settings: Settings) -> WorkloadPlan:
    """An MPIJob of the MPI operator, which also takes its queue from an annotation."""
    plan = training_job("mpiReplicaSpecs", root, settings)
    annotation = root["metadata.annotations"].entry(QUEUE_NAME)
    return replace(
        plan,
        # With its flag, this operator overwrites the scheduler that a template names.
        scheduler=plan.scheduler if plan.scheduler in settings.scheduler_names else "",
        queue=annotation if annotation.text and not (plan.queue and plan.queue.text) else plan.queue,
        shortfall=_launcher_waits(root, plan.gang),
        keeps_queue=False,
    )


def _launcher_waits(root: Field, gang: int) -> Shortfall | None:
    policy, workers = (
        root["spec.launcherCreationPolicy"],
        root["spec.mpiReplicaSpecs.Worker.replicas"].count(0),
    )
    if policy.text != "WaitForWorkersReady" or not 0 < workers < gang:
        return None
    return Shortfall(
        policy.path,
        f"the launcher is made only when the workers are ready, and their gang of {gang} needs it, so none"
        " starts",
        f"use AtStartup, or write runPolicy.schedulingPolicy.minAvailable: {workers}",
    )


def ray(cluster_field: str, root: Field, settings: Settings) -> WorkloadPlan:
    """A RayCluster, or a RayJob with a cluster of its own. `cluster_field` leads to the cluster's spec."""
    spec, labels = root[cluster_field], root["metadata.labels"]
    pods = []
    idle = True in (spec["suspend"].value, root["spec.suspend"].value)
    if spec.mapping and not idle and root["spec.managedBy"].text in ("", "ray.io/kuberay-operator"):
        autoscaled = spec["enableInTreeAutoscaling"].value is True
        pods.append(Replicas(1, spec["headGroupSpec.template"]))
        for group in spec["workerGroupSpecs"].items:
            pods.append(Replicas(_ray_workers(group, autoscaled=autoscaled), group["template"]))
    # Since KubeRay 1.3 only its flag chooses the scheduler. The label still shows that Volcano is meant.
    named = labels.entry("ray.io/scheduler-name").text
    return WorkloadPlan(
        named if named in settings.scheduler_names else "",
        tuple(pods),
        sum(each.replicas for each in pods),
        spec.path,
        labels.entry("volcano.sh/queue-name"),
        labels.entry("ray.io/priority-class-name").text,
        keeps_queue=True,
        counted_with_owner=any(
            owner["kind"].text == "RayJob" for owner in root["metadata.ownerReferences"].items
        ),
    )


def _ray_workers(group: Field, *, autoscaled: bool) -> int:
    """The pods of a worker group that are in the gang. Ray's autoscaler adds the rest one by one."""
    if group["suspend"].value is True:
        return 0
    least = group["minReplicas"].count(0)
    wanted = least if autoscaled else max(least, group["replicas"].count(0))
    return min(wanted, group["maxReplicas"].count(wanted)) * group["numOfHosts"].count(1)


def ray_submitter(root: Field) -> Field | None:
    """The template of the pod that submits a RayJob, or None if it has none."""
    mode, template = root["spec.submissionMode"].text, root["spec.submitterPodTemplate"]
    if mode not in ("", "K8sJobMode", "SidecarMode"):
        return None
    return (
        template
        if template.mapping and mode != "SidecarMode"
        else Field({"spec": {"containers": [_RAY_SUBMITTER]}})
    )


def ray_job(root: Field, settings: Settings) -> WorkloadPlan:
    """A RayJob. Its submitter is not in the gang, but room is reserved for it."""
    plan = ray("spec.rayClusterSpec", root, settings)
    if (submitter := ray_submitter(root)) is None:
        return plan
    reserved = total(
        [(1, _requests(submitter)), *((each.replicas, _requests(each.template)) for each in plan.pods)]
    )
    needs = "with the submitter, which KubeRay 1.5 and later counts in, it needs"
    return replace(plan, reservation=Reservation(reserved, plan.gang_path, needs))


def _requests(template: Field) -> Amounts:
    """What a pod's containers ask for together. A limit stands in for a missing request."""
    each = (container["resources"] for container in template["spec.containers"].items)
    return total([(1, resources["limits"].amounts | resources["requests"].amounts) for resources in each])


def _kubeflow(kind: str, version: str = "v1") -> ApiKind:
    return ApiKind(f"kubeflow.org/{version}", kind, f"{kind.lower()}s")


# The training operator's MPIJob, which shares its name with the MPI operator's.
TRAINING_MPI_JOB = _kubeflow("MPIJob")
READERS: dict[ApiKind, PlanReader] = {
    _kubeflow("PyTorchJob"): partial(training_job, "pytorchReplicaSpecs"),
    _kubeflow("TFJob"): partial(training_job, "tfReplicaSpecs"),
    _kubeflow("XGBoostJob"): partial(training_job, "xgbReplicaSpecs"),
    _kubeflow("PaddleJob"): partial(training_job, "paddleReplicaSpecs"),
    _kubeflow("JAXJob"): partial(training_job, "jaxReplicaSpecs"),
    TRAINING_MPI_JOB: partial(training_job, "mpiReplicaSpecs"),
    _kubeflow("MPIJob", "v2beta1"): mpi_job,
    RAY_CLUSTER: partial(ray, "spec"),
    RAY_JOB: ray_job,
}
