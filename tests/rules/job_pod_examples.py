"""Examples for the rules about the pods that a Job will have, and the builders that their tests share."""

from loadtests import objects
from tests.builders import CLAIM, cpus, job_of, limit_range, namespace, quota, runtime_class, sized, workers
from tests.rules.examples import examples_for

JOBS = "/jobs/validate"
POD = "spec.tasks[0].template.spec"
WAITING = {"pytorch": ["--wait-master-enabled"]}
RESTRICTED_CONTEXT = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def enforcing(level, version=None, name="default"):
    label = "pod-security.kubernetes.io/enforce"
    labels = {label: level} | ({f"{label}-version": version} if version else {})
    return namespace(name) | {"metadata": {"name": name, "labels": labels}}


def priority_class(name, value=1, **fields):
    kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
    return kind | {"metadata": {"name": name}, "value": value, **fields}


def selecting(name, **scheduling):
    return runtime_class(name, cpu="100m") | {"scheduling": scheduling}


def account(name, namespace="default"):
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}}


def claim(name, namespace="default", **spec):
    return account(name, namespace) | {"kind": "PersistentVolumeClaim", "spec": CLAIM | spec}


def limited(kind, namespace="default", **item):
    return limit_range(namespace=namespace, type=kind, **item)


def mounting(path, field="containers", volume="own", **pod):
    """A task with one container that mounts a volume of its own."""
    container = sized("mounter", volumeMounts=[{"name": volume, "mountPath": path}])
    return workers(**{field: [container]}, volumes=[{"name": volume, "emptyDir": {}}], **pod)


def claiming(name):
    return workers(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}])


def pair(plugins, **pod):
    """A Job of a worker, which is its first task, and a master."""
    return job_of(workers(**pod), workers(name="master", **pod), plugins=plugins)


def ray_head(name, number):
    head = objects.container("head", ports=[{"name": name, "containerPort": number}])
    return job_of(workers(name="head", containers=[head]), plugins={"ray": []})


def at(path):
    return [{"mountPath": path, "volumeClaim": CLAIM}]


def named(name):
    return [{"mountPath": "/data", "volumeClaimName": name}]


TWO = [sized("main"), sized("helper")]
SECURE = [sized(securityContext=RESTRICTED_CONTEXT)]
SSH = {"ssh": []}
MOUNT = f"{POD}.containers[0].volumeMounts[0].mountPath"

conflict = examples_for("job-pod-conflict", JOBS)
security = examples_for("pod-security", JOBS, cluster=(enforcing("restricted"),))
limits = examples_for("limit-range", JOBS, cluster=(limit_range(min={"cpu": 1}, max={"cpu": 2}),))
priority = examples_for("priority-class", JOBS, cluster=(priority_class("urgent"),))
runtime = examples_for("runtime-class", JOBS, cluster=(selecting("kata", nodeSelector={"vm": "yes"}),))
accounts = examples_for("service-account", JOBS, cluster=(account("trainer"), account("other", "elsewhere")))
claims = examples_for("volume-claim", JOBS, cluster=(claim("dataset"), claim("other", "elsewhere")))
fits_quota = examples_for("fits-quota", JOBS, cluster=(quota({"requests.cpu": 100}),))

EXAMPLES = [
    conflict(job_of(mounting("/data"), volumes=at("/data")), f'{MOUNT}: "/data" is where spec.volumes[0] is'),
    conflict(job_of(mounting("/data/"), volumes=at("/data"))),
    conflict(job_of(mounting("/data", "initContainers"), volumes=at("/data"))),
    conflict(job_of(mounting("/root/.ssh"), plugins=SSH), f'{MOUNT}: "/root/.ssh" is where the ssh plugin'),
    conflict(job_of(mounting("/root/.ssh"), plugins={"ssh": ["--ssh-key-file-path=/home/a/.ssh"]})),
    conflict(job_of(mounting("/root/.ssh") | {"replicas": 0}, workers(name="b"), plugins=SSH)),
    conflict(
        job_of(mounting("/root/.ssh"), plugins=SSH),
        MOUNT,
        old=job_of(mounting("/root/.ssh") | {"replicas": 0}, plugins=SSH),
    ),
    conflict(
        job_of(mounting("/root/.ssh") | {"replicas": 2}, plugins=SSH),
        old=job_of(mounting("/root/.ssh"), plugins=SSH),
    ),
    conflict(cpus(1, plugins=SSH, volumes=at("/root/.ssh")), 'spec.volumes[0].mountPath: "/root/.ssh" is'),
    security(job_of(workers(containers=SECURE))),
    security(cpus(1), cluster=(enforcing("baseline"),)),
    security(cpus(1), cluster=(enforcing("restricted", name="elsewhere"),)),
    security(
        cpus(1), f"{POD}.containers[0].securityContext: the namespace's Pod Security level, restricted,"
    ),
    security(pair(WAITING, containers=SECURE), f'{POD}.initContainers: the pytorch plugin adds "wait-for-'),
    limits(cpus(1, 2)),
    limits(job_of(workers())),
    limits(
        job_of(workers(1, limits={"cpu": 3})), f'{POD}.containers[0].resources: LimitRange "defaults" allows'
    ),
    limits(
        cpus(1, 2),
        f'{POD}.containers[0].resources.requests["cpu"]: 2 is not valid beside 1',
        cluster=(limit_range(default={"cpu": 1}),),
    ),
    limits(cpus(1, 2), cluster=(limit_range(default={"cpu": 1}), limit_range("b", default={"cpu": 2}))),
    priority(cpus(1, priorityClassName="urgent")),
    priority(
        job_of(workers(), workers(name="b"), priorityClassName="urgnet"),
        'spec.priorityClassName: PriorityClass "urgnet" does not exist, so the API server refuses the pods',
    ),
    priority(job_of(workers(priorityClassName="urgent"), priorityClassName="unused")),
    priority(cpus(1, priorityClassName="not-inherited"), settings={"volcano_version": (1, 10)}),
    priority(
        job_of(workers(priority=5)), f'{POD}.priority: is "5", but a pod without a PriorityClass has "0"'
    ),
    priority(job_of(workers(priority=5)), cluster=(priority_class("usual", 5, globalDefault=True),)),
    runtime(job_of(workers(runtimeClassName="kata", overhead={"cpu": 0.1}, nodeSelector={"vm": "yes"}))),
    runtime(
        job_of(workers(runtimeClassName="gvisor")), f'{POD}.runtimeClassName: RuntimeClass "gvisor" does'
    ),
    accounts(job_of(workers(serviceAccountName="trainer", serviceAccount="ignored"))),
    accounts(job_of(workers(serviceAccountName="default"))),
    accounts(
        job_of(workers(serviceAccount="other")), f'{POD}.serviceAccount: ServiceAccount "other" does not'
    ),
    claims(job_of(claiming("dataset"), volumes=[*named("dataset"), *at("/scratch")])),
    claims(cpus(1, volumes=named("other")), 'spec.volumes[0].volumeClaimName: claim "other" does not exist'),
    claims(
        job_of(claiming("other")), f'{POD}.volumes[0].persistentVolumeClaim.claimName: claim "other" does'
    ),
    fits_quota(
        pair(WAITING, requests={"cpu": 1}), f'{POD}: quota "team" refuses pods unless every container'
    ),
    fits_quota(
        pair(WAITING, requests={"cpu": 1}),
        cluster=(quota({"requests.cpu": 100}), limit_range(defaultRequest={"cpu": 1})),
    ),
]
