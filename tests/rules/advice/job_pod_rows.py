"""The advice of the rules about the pods that a Job will have."""

from tests.builders import GPU, cpus, job_of, limit_range, quota, sized, workers
from tests.rules.advice.rows import CLUSTER, GONE, HERE, rows_for
from tests.rules.job_pod_examples import (
    POD,
    RESTRICTED_CONTEXT,
    SECURE,
    SSH,
    TWO,
    WAITING,
    account,
    at,
    claim,
    claiming,
    enforcing,
    limited,
    mounting,
    named,
    pair,
    priority_class,
    ray_head,
    selecting,
)

MEANT = r'did you mean (".*")\?'
PYTORCH = "spec.plugins.pytorch"
RESOURCES = f"{POD}.containers[0].resources"

conflict = rows_for("job-pod-conflict")
security = rows_for("pod-security", cluster=(enforcing("restricted"),))
limits = rows_for("limit-range", cluster=(limit_range(min={"cpu": 1}, max={"cpu": 2}),))
priority = rows_for("priority-class", cluster=(priority_class("urgent", 5),))
runtime = rows_for("runtime-class", cluster=(selecting("kata", nodeSelector={"vm": "yes"}),))
accounts = rows_for("service-account", cluster=(account("trainer"),))
claims = rows_for("volume-claim", cluster=(claim("dataset"),))
fits_quota = rows_for("fits-quota", cluster=(quota({"requests.cpu": 100}),))


def own_wait_container(**fields):
    return {f"{POD}.initContainers": [sized("wait-for-master", **fields)]}


ROWS = [
    conflict(job_of(mounting("/data"), volumes=at("/data")), "use another path", {HERE: "/other"}),
    conflict(
        cpus(1, plugins={"ssh": ["--ssh-key-file-path="]}),
        "give it a path",
        {HERE: ["--ssh-key-file-path=/k"]},
    ),
    conflict(
        pair({"pytorch": ["--wait-master-enabled", "--wait-master-image="]}),
        "give it an image's name",
        {HERE: ["--wait-master-enabled", "--wait-master-image=busybox"]},
    ),
    conflict(ray_head("gcs", 1234), "rename this", {HERE: "mine"}),
    conflict(job_of(workers(volumes=[{"name": "train-ssh"}]), plugins=SSH), "rename this", {HERE: "mine"}),
    conflict(
        pair({"pytorch": []}, containers=TWO, hostNetwork=True),
        "turn hostNetwork off, or keep to one container",
        {HERE: False, "spec.tasks[1].template.spec.hostNetwork": False},
        {f"{POD}.containers[1]": GONE, "spec.tasks[1].template.spec.containers[1]": GONE},
    ),
    security(cpus(1), "set runAsNonRoot: true, allowPrivilegeEscalation: false", {HERE: RESTRICTED_CONTEXT}),
    security(job_of(workers(containers=SECURE, hostIPC=True)), "remove it", {HERE: GONE}),
    security(
        pair(WAITING, containers=SECURE),
        "drop --wait-master-enabled, or write your own",
        {PYTORCH: []},
        own_wait_container(securityContext=RESTRICTED_CONTEXT),
    ),
    fits_quota(
        pair(WAITING, requests={"cpu": 1}),
        "drop --wait-master-enabled, or write your own",
        {PYTORCH: []},
        own_wait_container(requests={"cpu": 1}),
    ),
    limits(cpus(1, "500m"), r"at least (\d+) cpu .* raise it", {f"{RESOURCES}.requests.cpu": str}),
    limits(
        job_of(workers(limits={"cpu": 3})), r"at most (\d+) cpu .* lower it", {f"{RESOURCES}.limits.cpu": str}
    ),
    limits(
        cpus(1, 2),
        r"set the limit to (\d+)",
        {f"{RESOURCES}.limits.cpu": str},
        cluster=(limit_range(default={"cpu": 1}),),
    ),
    limits(cpus(1), "set one", {f"{RESOURCES}.limits.cpu": 1}, cluster=(limited("Pod", max={"cpu": 2}),)),
    limits(cpus(1), r"set the limit to (\d+)", {HERE: str}, cluster=(limit_range(min={GPU: 1}),)),
    priority(cpus(1, priorityClassName="urgnet"), MEANT),
    priority(
        cpus(1, priorityClassName="low"), "create it", {CLUSTER: (priority_class("low"),)}, {HERE: "urgent"}
    ),
    priority(
        job_of(workers(priority=5)), "remove it, and name", {HERE: GONE, f"{POD}.priorityClassName": "urgent"}
    ),
    runtime(job_of(workers(runtimeClassName="katta")), MEANT),
    runtime(job_of(workers(overhead={"cpu": 1})), "remove it", {HERE: GONE}),
    runtime(job_of(workers(runtimeClassName="kata", nodeSelector={"vm": "no"})), "remove it", {HERE: GONE}),
    accounts(job_of(workers(serviceAccountName="traner")), MEANT),
    claims(cpus(1, volumes=named("datasets")), MEANT),
    claims(job_of(claiming("models")), "create it", {CLUSTER: (claim("models"),)}, {HERE: "dataset"}),
]
