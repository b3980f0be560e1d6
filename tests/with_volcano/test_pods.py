"""The pods that we build are the real controller's, and what we say of them is what happens to them."""

import re

import orjson
import pytest

from admission.engine import Request
from admission.kube.decoding import decode
from admission.kube.model import PodSpec
from admission.rules.capacity.sizes import whole_pods
from admission.volcano.job import Job
from loadtests.sandbox.processes import wait_for
from tests.builders import cpus, job_of, limit_range, quota, sized, with_spec, workers
from tests.reviewing import Judge
from tests.rules.job_pod_examples import (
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
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

CONFLICT = "job-pod-conflict"
KATA = selecting("kata", nodeSelector={"vm": "yes"}, tolerations=[{"key": "vm", "operator": "Exists"}])
# A namespace -> what it holds.
NAMESPACES = {
    "baseline": (),
    "restricted": (),
    "bounded": (limit_range(namespace="bounded", min={"cpu": 1}, max={"cpu": 2}),),
    "ratio": (limit_range(namespace="ratio", maxLimitRequestRatio={"cpu": 2}),),
    "small-claims": (limited("PersistentVolumeClaim", "small-claims", max={"storage": "1Mi"}),),
    "quota": (quota({"requests.cpu": "100"}, namespace="quota"),),
}


class WithAccounts(Volcano):
    """A cluster whose API server checks pods' ServiceAccounts, as any real one does."""

    def spawn(self, name, *command):
        kept = (part for part in command if part != "--disable-admission-plugins=ServiceAccount")
        return super().spawn(name, *kept)


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    # The rule only warns here, so that the controller gets to try each Job.
    flags, impatient = f"--rule={CONFLICT}=warn", ("--max-requeue-num=9", "--worker-threads=16", "-v=2")
    with WithAccounts(request.param, flags, controller_flags=impatient) as cluster:
        cluster.add_node(labels={"vm": "yes"}, cpu="1000")
        for name, held in NAMESPACES.items():
            cluster.create(enforcing(name if name in ("baseline", "restricted") else "privileged", name=name))
            cluster.create(account("default", name))
            for obj in held:
                cluster.create(obj)
                if "status" in obj:
                    cluster.api.patch(obj, {"status": obj["status"]}, "status").checked()
        for obj in (account("default"), account("trainer"), priority_class("urgent", 5), KATA):
            cluster.create(obj)
        bound_claim(cluster, "dataset")
        yield cluster


def bound_claim(volcano, name):
    """A claim that is bound to a volume, as Kubernetes' own controller would leave it."""
    source = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "hostPath": {"path": "/unused"},
    }
    volcano.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": source}
    )
    written = claim(name, volumeName=name)
    written["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    volcano.api.patch(volcano.create(written), {"status": {"phase": "Bound"}}, "status").checked()


def submit(volcano, obj, name, namespace="default"):
    """The stored Job, and the rules that warned of it."""
    answer = volcano.api.create(obj | {"metadata": {"name": name, "namespace": namespace}})
    return answer.checked(), {warning.rpartition("[")[2].rstrip("]") for warning in answer.warnings}


def runs(volcano, job):
    return len(volcano.scheduled(job)) == sum(task["replicas"] for task in job["spec"]["tasks"])


def additions(pod):
    """All of a pod that the builder models, without the API server's own token."""

    def plain(name):
        """A volume's name, without that of the Job and without the part that is random or a position."""
        return re.sub(r"-([0-9a-z]{12}|[0-9]+)$", "-*", re.sub(r"^built-[0-9]+", "", name))

    def parts(container):
        mounts = {(plain(m.name), m.mount_path) for m in container.volume_mounts if "kube-api" not in m.name}
        ports = {(port.name, port.container_port) for port in container.ports}
        # Which mounts it has depends on the order in which the plugins happen to run.
        return container.name, container.image, ports, container.name == "wait-for-master" or mounts

    volumes = sorted(
        (plain(v.name), bool(v.secret), bool(v.config_map), bool(v.persistent_volume_claim))
        for v in pod.volumes
        if "kube-api" not in v.name
    )
    tolerated = {each.key for each in pod.tolerations if not each.key.startswith("node.kubernetes.io/")}
    containers = [[parts(each) for each in group] for group in (pod.init_containers, pod.containers)]
    return volumes, containers, pod.priority_class_name, pod.node_selector, tolerated


def test_the_pod_that_we_build_is_the_controllers(volcano):
    pod = {
        "containers": [sized("head"), sized("b", ports=[{"containerPort": 22}])],
        "initContainers": [sized()],
    }
    plugins = [{name: []} for name in ("env", "svc", "ssh", "tensorflow", "mpi", "pytorch")]
    plugins += [{"ssh": ["--ssh-key-file-path", "/home/a/.ssh"]}, {"mpi": ["--port=2222"]}]
    plugins += [{"pytorch": ["--master=absent"]}, {"pytorch": ["--wait-master-enabled", "--port=1234"]}]
    if volcano.version == NEW:
        plugins += [{"hcclrank": []}, {"ray": ["--head=master", "--port=22"]}, {"mpi": ["--worker=absent"]}]
    jobs = [pair(each, **pod) for each in plugins]
    twice = [*at("/a"), *named("dataset"), {"mountPath": "/again", "volumeClaimName": "dataset"}, *at("/b")]
    jobs.append(
        with_spec(pair({}, runtimeClassName="kata", **pod), volumes=twice, priorityClassName="urgent")
    )
    stored = [submit(volcano, job, f"built-{n}")[0] for n, job in enumerate(jobs)]
    cluster = Judge([KATA], volcano_version=tuple(map(int, volcano.version.split(".")[:2]))).stores.cluster
    for job in stored:
        pods = wait_for(lambda job=job: len(found := volcano.pods(job)) == 2 and found, "both pods")
        real = {p["metadata"]["annotations"]["volcano.sh/task-spec"]: p["spec"] for p in pods}
        ours = whole_pods(Request(decode(Job, orjson.dumps(job)), None, "default"), cluster)
        for name, pod in zip(("worker", "master"), ours, strict=True):
            theirs = decode(PodSpec, orjson.dumps(real[name]))
            assert additions(pod) == additions(theirs), (name, job["spec"].get("plugins"))


def one(**pod):
    return job_of(workers(**pod))


def cases(version):
    """A rule, a namespace, a Job that is stuck, and its nearest twin that runs."""
    data = named("dataset")
    init = mounting("/etc/volcano", "initContainers")
    yield (
        CONFLICT,
        "default",
        job_of(mounting("/data"), volumes=data),
        job_of(mounting("/data/"), volumes=data),
    )
    yield (
        CONFLICT,
        "default",
        job_of(init, plugins={"svc": []}),
        job_of(mounting("/data", "initContainers"), volumes=data),
    )
    moved = {"ssh": ["--ssh-key-file-path=/data"]}
    yield CONFLICT, "default", *(job_of(mounting("/root/.ssh"), plugins=each) for each in (SSH, moved))
    yield CONFLICT, "default", *(cpus(1, plugins=each, volumes=data) for each in (moved, SSH))
    paths = [{"svc": [], "ssh": [f"--ssh-key-file-path={path}"]} for path in ("/etc/volcano", "", "/keys")]
    yield from ((CONFLICT, "default", cpus(1, plugins=each), cpus(1, plugins=paths[2])) for each in paths[:2])
    yield (
        CONFLICT,
        "default",
        *(job_of(mounting("/a", volume=v), plugins=SSH) for v in ("JOB-ssh", "JOB-svc")),
    )
    yield CONFLICT, "default", *(pair({"mpi": []}, containers=TWO, hostNetwork=on) for on in (True, False))
    ports = [[sized(ports=[{"name": "pytorchjob-port", "containerPort": n}])] for n in (80, 23456)]
    yield CONFLICT, "default", *(pair({"pytorch": []}, containers=each) for each in ports)
    yield "pod-security", "baseline", one(hostIPC=True), one()
    yield "pod-security", "restricted", one(), one(containers=SECURE)
    yield "limit-range", "bounded", cpus(1, 3), cpus(1, 2)
    yield "limit-range", "bounded", cpus(1, "999m"), one()
    yield "limit-range", "ratio", *(one(requests={"cpu": 1}, limits={"cpu": n}) for n in (3, 2))
    yield "limit-range", "small-claims", cpus(1, volumes=at("/data")), one()
    yield "priority-class", "default", *(one(priorityClassName=name) for name in ("urgnet", "urgent"))
    yield "priority-class", "default", one(priority=5), one(priority=5, priorityClassName="urgent")
    yield "priority-class", "default", *(one(preemptionPolicy=p) for p in ("Never", "PreemptLowerPriority"))
    yield "runtime-class", "default", *(one(runtimeClassName=name) for name in ("gvisor", "kata"))
    yield (
        "runtime-class",
        "default",
        *(one(runtimeClassName="kata", nodeSelector={"vm": v}) for v in ("no", "yes")),
    )
    yield (
        "runtime-class",
        "default",
        one(overhead={"cpu": "100m"}),
        one(overhead={"cpu": "100m"}, runtimeClassName="kata"),
    )
    yield "service-account", "default", *(one(serviceAccountName=name) for name in ("traner", "trainer"))
    yield "volume-claim", "default", *(cpus(1, volumes=named(name)) for name in ("absent", "dataset"))
    yield "volume-claim", "default", *(job_of(claiming(name)) for name in ("absent", "dataset"))
    if version == OLD:
        # Its pods don't inherit the Job's class.
        yield (
            "priority-class",
            "default",
            one(priorityClassName="absent"),
            cpus(1, priorityClassName="absent"),
        )
        return
    unused = job_of(workers(priorityClassName="urgent"), priorityClassName="absent")
    yield "priority-class", "default", cpus(1, priorityClassName="absent"), unused
    yield CONFLICT, "default", ray_head("gcs", 80), ray_head("gcs", 6379)
    yield (
        CONFLICT,
        "default",
        *(pair(WAITING, **{f: [sized("wait-for-master")]}) for f in ("containers", "initContainers")),
    )
    yield CONFLICT, "default", pair({"pytorch": [*WAITING["pytorch"], "--wait-master-image="]}), pair(WAITING)
    own = [sized("wait-for-master", {"cpu": 1}, securityContext=RESTRICTED_CONTEXT)]
    yield (
        "pod-security",
        "restricted",
        *(pair(WAITING, containers=SECURE, initContainers=i) for i in ([], own)),
    )
    yield "fits-quota", "quota", *(pair(WAITING, requests={"cpu": 1}, initContainers=i) for i in ([], own))


def test_a_stuck_job_is_told_and_its_twin_that_runs_is_not(volcano):
    stuck, twins = [], []
    for number, (rule, namespace, *both) in enumerate(cases(volcano.version)):
        for kind, job, group, expected in zip(
            ("stuck", "twin"), both, (stuck, twins), ({rule}, set()), strict=True
        ):
            name = f"{kind}-{number}"
            written = orjson.loads(orjson.dumps(job).replace(b"JOB", name.encode()))
            stored, warned = submit(volcano, written, name, namespace)
            assert warned & {rule} == expected if expected else not warned, (name, warned)
            group.append(stored)
    for job in twins:
        wait_for(lambda job=job: runs(volcano, job), f"the pods of {job['metadata']['name']} to get a node")
    for job in stuck:
        name = job["metadata"]["name"]
        if '"claimName":"absent"' in orjson.dumps(job).decode():
            wait_for(lambda job=job: volcano.pods(job), f"the pod of {name}")
            wait_for(
                lambda job=job: "absent" in volcano.events(volcano.pods(job)[0]), "the scheduler's reason"
            )
        else:
            wait_for(lambda job=job: volcano.phase(job) in ("Terminating", "Terminated"), f"{name} to end")
        assert not runs(volcano, job)


def test_an_object_created_just_before_its_job_draws_no_warning(volcano):
    for number in range(3):
        name = f"new-{number}"
        for obj, job in (
            (claim(name), job_of(claiming(name))),
            (priority_class(name), one(priorityClassName=name)),
            (selecting(name), one(runtimeClassName=name)),
            (account(name), one(serviceAccountName=name)),
        ):
            volcano.create(obj)
            answer = volcano.api.create(job, dry_run=True)
            assert answer.ok
            assert not answer.warnings
