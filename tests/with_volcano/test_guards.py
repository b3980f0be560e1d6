"""A queue's guards bar new work, while the real controller goes on with the work that is there."""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import ALLOWED, MAX_JOBS, annotated
from tests.with_volcano.harness import NEW, OLD, Volcano

pytestmark = pytest.mark.peers

RESTARTS = [{"event": "PodFailed", "action": "RestartJob"}]
JOB_READERS = ("fits-queue", "fits-quota", "fits-cluster", "gang-needs-scale-up", "quota-headroom")
GUARDS_OF_JOBS = (
    "queue-delete-unfinished",
    "queue-parent-has-work",
    "queue-guarantee-starves",
    "command-ends-job",
)
WITHOUT_JOBS = [f"--rule={rule}=off" for rule in (*JOB_READERS, *GUARDS_OF_JOBS, "queue-max-jobs")]


@pytest.fixture(scope="module", params=[(NEW,), (OLD,), (NEW, *WITHOUT_JOBS)], ids=[NEW, OLD, "without Jobs"])
def volcano(request):
    with Volcano(*request.param) as cluster:
        cluster.add_node()
        cluster.watches_jobs = len(request.param) == 1
        yield cluster


def await_refusal(volcano, queue, text):
    probe = objects.job("newcomer", queue=queue)
    assert wait_for(lambda: text in volcano.api.create(probe, dry_run=True).message, f"a refusal with {text}")


def restart(volcano, job, pod):
    """Fail the pod, and wait for the controller to make the Job's PodGroup again."""
    (group,) = volcano.owned_by(job)
    volcano.set_phase(pod, "Failed", 1)
    old = group["metadata"]["uid"]
    wait_for(lambda: [g for g in volcano.owned_by(job) if g["metadata"]["uid"] != old], "a new PodGroup")


def await_new_pod(volcano, job, old):
    def new_pods():
        for pod in volcano.pods(job):
            # No kubelet ends a pod that is being deleted.
            if "deletionTimestamp" in pod["metadata"]:
                volcano.api.request("DELETE", f"{volcano.api.path(pod)}?gracePeriodSeconds=0")
        return [pod for pod in volcano.scheduled(job) if pod["metadata"]["uid"] != old["metadata"]["uid"]]

    (pod,) = wait_for(new_pods, "a new pod with a node")
    volcano.set_phase(pod, "Running")
    assert wait_for(lambda: volcano.phase(job) == "Running", "the Job to run again")


@pytest.mark.parametrize(
    ("guard", "text"), [((ALLOWED, "ml"), "takes no work from"), ((MAX_JOBS, "0"), "takes 0")]
)
def test_a_running_job_restarts_after_its_queue_is_tightened(volcano, guard, text):
    if guard[0] == MAX_JOBS and not volcano.watches_jobs:
        pytest.skip("the cap needs the Jobs")
    name = guard[0].partition("/")[2]
    queue = volcano.add_queue(name)
    job = volcano.create(objects.job(name, queue=name, policies=RESTARTS))
    pod = volcano.start(job)
    volcano.api.patch(queue, {"metadata": annotated(*guard)}).checked()
    await_refusal(volcano, name, text)
    restart(volcano, job, pod)
    await_new_pod(volcano, job, pod)
    assert {entry["name"] for entry in volcano.refusals()} == {"newcomer"}


def test_a_job_that_restarts_in_a_closed_queue_is_not_ended(volcano):
    queue = volcano.add_queue("closing")
    job = volcano.create(objects.job("survivor", queue="closing", policies=RESTARTS))
    pod = volcano.start(job)
    volcano.command("CloseQueue", queue)
    await_refusal(volcano, "closing", "not Open")
    restart(volcano, job, pod)
    if volcano.version == NEW:
        # This scheduler holds the group back until the queue is open again.
        volcano.command("OpenQueue", queue)
    await_new_pod(volcano, job, pod)
    assert {entry["name"] for entry in volcano.refusals()} == {"newcomer"}


def test_a_suspended_job_keeps_its_place_and_resumes(volcano):
    if not volcano.watches_jobs:
        pytest.skip("the cap needs the Jobs")
    queue = volcano.add_queue("single")
    volcano.api.patch(queue, {"metadata": annotated(MAX_JOBS, "1")}).checked()
    job = volcano.create(objects.job("paused", queue="single"))
    (pod,) = wait_for(lambda: volcano.scheduled(job), "the pod to get a node")
    volcano.command("AbortJob", job)
    wait_for(lambda: "deletionTimestamp" in volcano.api.get(pod).body["metadata"], "the pod to be deleted")
    volcano.api.request("DELETE", f"{volcano.api.path(pod)}?gracePeriodSeconds=0")
    wait_for(lambda: volcano.phase(job) == "Aborted", "the Job to be suspended")
    await_refusal(volcano, "single", "has 1 unfinished")
    volcano.command("ResumeJob", job)
    await_new_pod(volcano, job, pod)


def test_deleting_a_queue_ends_its_job_and_so_is_refused(volcano):
    volcano.start_controller("--max-requeue-num=2")
    queue = volcano.add_queue("doomed")
    job = volcano.create(objects.job("victim", queue="doomed", tasks=[objects.task(replicas=2)]))
    wait_for(lambda: len(volcano.scheduled(job)) == 2, "the pods to get a node")
    if volcano.watches_jobs:
        assert "has 1 unfinished submission" in volcano.api.delete(queue).message
    with volcano.unhooked():
        volcano.api.delete(queue).checked()
    for pod in volcano.pods(job):
        volcano.set_phase(pod, "Running")
    assert wait_for(lambda: volcano.phase(job) in ("Terminating", "Terminated"), "the Job to be terminated")
