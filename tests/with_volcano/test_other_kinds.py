"""With their rules off, what becomes of the CronJobs, JobFlows, PodGroups and Queues that they find."""

import re

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import BUILT_IN, stored_queue
from tests.reviewing import Judge
from tests.with_volcano.evidence import JOBS, cron_job, flow_object, verdict
from tests.with_volcano.harness import HIERARCHY, NEW, Volcano

pytestmark = pytest.mark.peers

TEMPLATE, DUPLICATE, LEAF, CYCLE = (
    "cronjob-template",
    "jobflow-duplicate-name",
    "podgroup-leaf-queue",
    "queue-cycle",
)
VOLUMES = [{"mountPath": "/data", "volumeClaimName": "data"}]
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "data", "namespace": "default"},
}
SHORT = [objects.task("w")]


@pytest.fixture(scope="module")
def volcano():
    off = [f"--rule={rule}=off" for rule in (TEMPLATE, DUPLICATE, LEAF, CYCLE)]
    with Volcano(NEW, *off, scheduler_conf=HIERARCHY) as cluster:
        cluster.add_node()
        yield cluster


def refused_firings(volcano, cron):
    fired = re.compile(re.escape(cron["metadata"]["name"]) + r"-\d+")
    return [entry for entry in volcano.refusals() if fired.fullmatch(entry["name"])]


def test_we_refuse_exactly_the_templates_whose_firings_are_refused(volcano):
    # A CronJob, and the rule that refuses its Jobs.
    cases = [
        (cron_job("a" * 50, tasks=SHORT), None),
        (cron_job("b" * 51, tasks=SHORT), "job-names"),
        (cron_job("c" * 41, volumes=VOLUMES), None),
        (cron_job("d" * 42, volumes=VOLUMES), "job-derived-names"),
        (cron_job("twins", tasks=SHORT * 2), "job-names"),
        (cron_job("greedy", minAvailable=2), "job-counts"),
        (cron_job("unnamed", tasks=[{"replicas": 1, "template": objects.template()}]), None),
    ]
    for cron, rule in [(volcano.create(cron), rule) for cron, rule in cases]:
        wait_for(lambda c=cron: volcano.owned_by(c, *JOBS) or refused_firings(volcano, c), "a firing")
        names = [job["metadata"]["name"] for job in volcano.owned_by(cron, *JOBS)]
        if rule:
            assert (names, refused_firings(volcano, cron)[0]["rules"]) == ([], [rule])
        else:
            assert re.fullmatch(r"-\d{8}", names[0].removeprefix(cron["metadata"]["name"]))
        assert verdict(NEW, cron, (*BUILT_IN, CLAIM)) == ({TEMPLATE} if rule else set(), set())
        volcano.api.delete(cron).checked()


def test_a_templates_missing_queue_only_warns_because_it_can_come_later(volcano):
    cron = volcano.create(cron_job("early", queue="late"))
    assert verdict(NEW, cron) == (set(), {TEMPLATE})
    wait_for(lambda: refused_firings(volcano, cron), "a refused firing")
    volcano.add_queue("late")
    wait_for(lambda: volcano.owned_by(cron, *JOBS), "a Job")
    volcano.api.delete(cron).checked()


@pytest.mark.parametrize(("times", "phase"), [(1, "Succeed"), (2, "Running")])
def test_a_flow_named_twice_runs_once_and_never_succeeds(volcano, times, phase):
    step = f"step{times}"
    template = volcano.create(flow_object("JobTemplate", step, objects.job()["spec"]))
    flow = volcano.create(flow_object("JobFlow", f"flow{times}", {"flows": [{"name": step}] * times}))
    pod = volcano.start(objects.job(f"flow{times}-{step}"))
    wait_for(lambda: volcano.phase(flow) == "Running", "the flow to run")
    volcano.set_phase(pod, "Succeeded")
    # The controller works out the phase from this list, and writes both at once.
    wait_for(lambda: volcano.status(flow).get("completedJobs"), "the flow to see its Job complete")
    assert (volcano.phase(flow), len(volcano.owned_by(flow, *JOBS))) == (phase, 1)
    assert set.union(*verdict(NEW, flow, (*BUILT_IN, template))) == ({DUPLICATE} if times > 1 else set())


@pytest.mark.parametrize("queue", ["root", "branch"])
def test_a_pod_group_above_the_leaves_halts_every_queue(volcano, queue):
    if queue != "root":
        volcano.add_queue(queue)
        volcano.add_queue("twig", parent=queue)
    group = volcano.create(objects.pod_group(f"in-{queue}", queue=queue))
    tree = (*BUILT_IN, stored_queue("branch"), stored_queue("twig", parent="branch"))
    assert verdict(NEW, group, tree) == (set(), {LEAF})

    def cycles():
        return volcano.scheduler.output().count(f"<default/in-{queue}> is not leaf queue")

    wait_for(cycles, "the scheduler to meet the PodGroup")
    bystander = volcano.create(objects.job(f"beside-{queue}"))
    wait_for(lambda: volcano.owned_by(bystander), "the bystander's PodGroup")
    enough = cycles() + 5
    wait_for(lambda: cycles() >= enough, "five scheduling cycles")
    assert volcano.pods(bystander) == []
    volcano.api.delete(group).checked()
    wait_for(lambda: volcano.scheduled(bystander), "scheduling to resume")


def test_a_cycle_of_queues_crashes_the_scheduler(volcano):
    top = volcano.add_queue("top")
    below = volcano.add_queue("below", parent="top")
    looped = objects.queue("top", parent="below")
    judged = Judge((*BUILT_IN, top, below))("/queues/validate", looped, top)
    assert [problem.rule for problem in judged.verdict.refusals] == [CYCLE]

    volcano.api.patch(top, {"spec": looped["spec"]}).checked()
    # A scheduler that starts now is sure to know of the cycle. Any pod that it tries to place will do.
    volcano.start_scheduler(HIERARCHY)
    main = objects.container(resources={"requests": {"cpu": "1"}})
    job = volcano.create(objects.job(tasks=[objects.task(template=objects.template(containers=[main]))]))
    wait_for(lambda: not volcano.scheduler.running(), "the scheduler to crash")
    assert "stack overflow" in volcano.scheduler.output()
    assert volcano.scheduled(job) == []

    volcano.api.patch(top, {"spec": {"parent": "root"}}).checked()
    volcano.start_scheduler(HIERARCHY)
    wait_for(lambda: volcano.scheduled(job), "scheduling to resume")
