"""With the added rules off, the controller fails on each Job that they refuse, and runs its neighbour."""

from typing import NamedTuple

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import BUILT_IN, stored_queue
from tests.with_volcano.evidence import IMPATIENT, job, verdict
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

NAMES, FATAL, MPI_WORKER = "job-derived-names", "job-plugin-fatal", "job-mpi-worker"
QUEUES = ("q" * 63, "q" * 64)
SVC, SSH, RAY = {"svc": []}, {"ssh": []}, {"ray": []}
VOLUMES = [{"mountPath": "/data", "volumeClaimName": "data"}]
PAIR = ("master", "worker")
TOO_LONG, DOTS = "must be no more than 63", "must not contain dots"
NO_PORT, BAD_PORT = "containerPort: Required value", "must be between 1 and 65535"


class Case(NamedTuple):
    job: dict
    # The rule that refuses it, and a part of the error that the controller meets. Neither, if it works.
    rule: str = ""
    error: str = ""
    versions: tuple[str, ...] = (NEW, OLD)


def sized(stem, length):
    return stem.ljust(length, "x")


def ray(name, *arguments):
    return job(name, {"ray": list(arguments)}, ["head"])


def hosts(name, replicas, **pod):
    """The tenth pod's name has 63 characters."""
    return job(sized(name, 54), SVC, [objects.task("worker", replicas, template=objects.template(**pod))])


CASES = {
    "queue of 63": Case(job("queue-a", queue=QUEUES[0])),
    "queue of 64": Case(job("queue-b", queue=QUEUES[1]), NAMES, TOO_LONG),
    "svc, 59": Case(job(sized("svc", 59), SVC, ["w"])),
    "ssh, 59": Case(job(sized("ssh", 59), SSH, ["w"])),
    "volumes, 50": Case(job(sized("volumes", 50), volumes=VOLUMES)),
    "volumes, 51": Case(job(sized("volumes", 51), volumes=VOLUMES), NAMES, TOO_LONG),
    "ray, 54": Case(ray(sized("ray", 54)), versions=(NEW,)),
    "ray, 55": Case(ray(sized("ray", 55)), NAMES, TOO_LONG, (NEW,)),
    "dot alone": Case(job("dot.env", {"env": []})),
    "dot, svc": Case(job("dot.svc", SVC), NAMES, "metadata.name: Invalid value"),
    "dot, ssh": Case(job("dot.ssh", SSH), NAMES, DOTS),
    "dot, volumes": Case(job("dot.volumes", volumes=VOLUMES), NAMES, DOTS),
    "dot, ray": Case(ray("dot.ray"), NAMES, "metadata.name: Invalid value", (NEW,)),
    "digit first, ssh": Case(job("1-ssh", SSH)),
    "host name of 63": Case(hosts("ten", 10)),
    "host name of 64": Case(hosts("eleven", 11), NAMES, TOO_LONG),
    "own host name": Case(hosts("own", 11, hostname="own")),
    "pod name of 64 without svc": Case(job(sized("bare", 54), tasks=[objects.task("worker", 11)])),
    "mpi, port 1": Case(job("mpi-a", {"mpi": ["--port=1"]}, PAIR)),
    "mpi, port 0": Case(job("mpi-b", {"mpi": ["--port=0"]}, PAIR), FATAL, NO_PORT),
    "mpi, port 65536": Case(job("mpi-c", {"mpi": ["--port", "65536"]}, PAIR), FATAL, BAD_PORT),
    "mpi, port no number": Case(job("mpi-d", {"mpi": ["--port=ssh"]}, PAIR), FATAL, NO_PORT),
    "mpi, port 22 in 32 bits": Case(job("mpi-e", {"mpi": [f"--port={2**32 + 22}"]}, PAIR)),
    "mpi, port 0, master alone": Case(job("mpi-f", {"mpi": ["--port=0"]}, ["master"]), versions=(NEW,)),
    "mpi, port 0, other task": Case(
        job("mpi-g", {"mpi": ["--port=0"]}, ["master", "other"]), FATAL, NO_PORT, (NEW,)
    ),
    "pytorch, port 65535": Case(job("torch-a", {"pytorch": ["--port=0xffff"]}, PAIR)),
    "pytorch, port -1": Case(job("torch-b", {"pytorch": ["--port=-1"]}, PAIR), FATAL, BAD_PORT),
    "pytorch, port 0, no master": Case(job("torch-c", {"pytorch": ["--port=0"]})),
    "pytorch, port 0 after a known flag": Case(
        job("torch-d", {"pytorch": ["--wait-master-enabled", "--port=0"]}, PAIR), FATAL, NO_PORT, (NEW,)
    ),
    "pytorch, port 0 after an unknown flag": Case(
        job("torch-d", {"pytorch": ["--wait-master-enabled", "--port=0"]}, PAIR), versions=(OLD,)
    ),
    "ray, renamed head": Case(job("ray-a", {"ray": ["--head=worker"]}), versions=(NEW,)),
    "ray, no head": Case(job("ray-b", RAY), FATAL, "have head task", (NEW,)),
    "ray, extreme ports": Case(ray("ray-c", "--port=1", "--clientPort=65535"), versions=(NEW,)),
    "ray, port 0": Case(ray("ray-d", "--port=0"), FATAL, BAD_PORT, (NEW,)),
    "ray, dashboard port 65536": Case(ray("ray-e", "--dashboardPort=65536"), FATAL, BAD_PORT, (NEW,)),
    "ray, client port no number": Case(ray("ray-f", "--clientPort=x"), FATAL, BAD_PORT, (NEW,)),
    "ray, equal ports": Case(ray("ray-g", "--port=8265"), FATAL, "Duplicate value", (NEW,)),
    # The pods' names are over 63 as well, so job-names refuses these too.
    "svc, 60": Case(job(sized("svc", 60), SVC, ["w"]), NAMES, TOO_LONG),
    "ssh, 60": Case(job(sized("ssh", 60), SSH, ["w"]), NAMES, TOO_LONG),
}
DIGIT_FIRST = job("1-svc", SVC)


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    off = [f"--rule={rule}=off" for rule in (NAMES, FATAL, MPI_WORKER, "job-names")]
    with Volcano(request.param, *off, controller_flags=IMPATIENT) as cluster:
        cluster.add_node()
        for name in QUEUES:
            cluster.add_queue(name)
        claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
        cluster.create(
            {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": claim}
        )
        for obj in (DIGIT_FIRST, *(case.job for case in CASES.values() if request.param in case.versions)):
            cluster.create(obj)
        yield cluster


def has_its_pods(volcano, obj):
    return len(volcano.pods(obj)) == sum(task["replicas"] for task in obj["spec"]["tasks"])


def is_ended(volcano, obj):
    """Wait until the controller has created every pod, or has given up."""
    wait_for(lambda: has_its_pods(volcano, obj) or volcano.phase(obj) == "Terminated", "the Job to settle")
    return not has_its_pods(volcano, obj)


def errors(volcano, obj):
    name = obj["metadata"]["name"]
    lines = volcano.controller.output().splitlines()
    return "\n".join([volcano.events(obj), *(line for line in lines if f"/{name}>" in line)])


def test_we_refuse_exactly_what_the_controller_fails_on(volcano, subtests):
    for name, case in CASES.items():
        if volcano.version in case.versions:
            with subtests.test(name):
                check(volcano, case)


def check(volcano, case):
    assert is_ended(volcano, case.job) == bool(case.rule)
    refusing, _ = verdict(volcano.version, case.job, (*BUILT_IN, *map(stored_queue, QUEUES)))
    if case.rule:
        wait_for(lambda: case.error in errors(volcano, case.job), f"the error {case.error!r}")
        assert refusing - {"job-names"} == {case.rule}
    else:
        assert not refusing


def test_a_first_digit_only_warns_because_the_api_server_decides(volcano):
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "1"},
        "spec": {"clusterIP": "None"},
    }
    assert is_ended(volcano, DIGIT_FIRST) != volcano.api.create(service, dry_run=True).ok
    assert verdict(volcano.version, DIGIT_FIRST) == (set(), {NAMES})


def test_mpi_without_a_worker_crashes_only_the_old_controller(volcano):
    obj = job("no-worker", {"mpi": []}, ["master"])
    refusing, _ = verdict(volcano.version, obj)
    volcano.create(obj)
    if volcano.version == NEW:
        (pod,) = wait_for(lambda: volcano.pods(obj), "the master's pod")
        assert "MPI_HOST" not in str(pod["spec"])
        assert not refusing
        return
    # The Job is still there after a restart, and so is the crash.
    for _ in range(2):
        wait_for(lambda: not volcano.controller.running(), "the controller to crash")
        assert "index out of range [-1]" in volcano.controller.output()
        volcano.start_controller(*IMPATIENT)
    volcano.api.delete(obj).checked()
    volcano.start_controller(*IMPATIENT)
    assert refusing == {MPI_WORKER}
