"""Volcano's own programs go about their work, and we refuse none of it."""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.with_volcano.evidence import JOBS, cron_job, flow_object
from tests.with_volcano.harness import CONTROLLER, HIERARCHY, NEW, OLD, SCHEDULER, STOCK, Volcano

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module", params=[NEW, OLD])
def volcano(request):
    with Volcano(request.param, scheduler_conf=HIERARCHY if request.param == NEW else STOCK) as cluster:
        cluster.add_node()
        yield cluster


@pytest.fixture(autouse=True)
def nothing_is_refused(volcano):
    yield
    assert volcano.refusals() == []
    answers = [(call["requestURI"], call["responseStatus"]) for call in volcano.writes()]
    # Conflicts and missing objects are everyday races. A webhook's refusal or failure is neither.
    assert [(uri, answer) for uri, answer in answers if answer["code"] not in (200, 201, 404, 409)] == []


def only_on_new(volcano):
    if volcano.version != NEW:
        pytest.skip("1.8 has no queue parents, no CronJobs and no review of JobFlows")


def wrote(volcano, account, verb, resource, name):
    """Whether a write of the whole object, which is the kind that we review, went through."""
    return any(
        call["user"]["username"].endswith(account)
        and (call["verb"], call["objectRef"]["resource"], call["objectRef"].get("name"))
        == (verb, resource, name)
        and "subresource" not in call["objectRef"]
        and call["responseStatus"]["code"] < 300
        for call in volcano.writes()
    )


def await_state(volcano, state, *queues):
    wait_for(lambda: all(volcano.queue_state(name) == state for name in queues), f"{queues} to be {state}")


def bind(volcano, claim):
    """Give a claim a volume, as kube-controller-manager would."""
    name = claim["metadata"]["name"]
    size = {"accessModes": claim["spec"]["accessModes"], "capacity": claim["spec"]["resources"]["requests"]}
    spec = {**size, "hostPath": {"path": "/data"}, "claimRef": {"namespace": "default", "name": name}}
    volcano.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    volcano.api.patch(claim, {"metadata": bound, "spec": {"volumeName": name}}).checked()
    volcano.api.patch(claim, {"status": {"phase": "Bound", **size}}, "status").checked()


def test_the_scheduler_creates_the_built_in_queues(volcano):
    for name in ("root", "default") if volcano.version == NEW else ("default",):
        await_state(volcano, "Open", name)
        assert wrote(volcano, SCHEDULER, "create", "queues", name)


def test_a_queue_opens_closes_and_reopens(volcano):
    queue = volcano.add_queue("seasonal")
    volcano.command("CloseQueue", queue)
    await_state(volcano, "Closed", "seasonal")
    volcano.command("OpenQueue", queue)
    await_state(volcano, "Open", "seasonal")
    assert volcano.api.delete(queue).ok


def test_a_job_with_plugins_and_a_claim_runs_scales_and_is_deleted(volcano):
    # The controller writes the Job back with these respelled or dropped.
    main = objects.container(resources={"requests": {"cpu": "0.2", "memory": "1024Mi"}}, args=[], tty=False)
    template = objects.template(containers=[main], terminationGracePeriodSeconds=0, nodeSelector={})
    claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1024Mi"}}}
    job = volcano.create(
        objects.job(
            tasks=[objects.task("master", template=template), objects.task("worker", 2, template=template)],
            plugins={"mpi": ["--port=2222"], "env": []},
            volumes=[{"mountPath": "/data", "volumeClaim": claim}],
            policies=[{"event": "TaskFailed", "action": "RestartJob", "timeout": "1m"}],
        )
    )

    def run(count):
        wait_for(lambda: len(volcano.scheduled(job)) == count, f"{count} pods with a node")
        for pod in volcano.pods(job):
            volcano.set_phase(pod, "Running")
        wait_for(lambda: volcano.status(job).get("running") == count, f"{count} running pods")

    def scale(workers):
        edits = {"tasks/1/replicas": workers, "tasks/1/minAvailable": workers, "minAvailable": workers + 1}
        patch = [{"op": "replace", "path": f"/spec/{path}", "value": n} for path, n in edits.items()]
        volcano.api.request("PATCH", volcano.api.path(job), patch, "application/json-patch+json").checked()
        run(workers + 1)

    for made in wait_for(lambda: volcano.owned_by(job, "v1", "PersistentVolumeClaim"), "the claim"):
        bind(volcano, made)
    run(3)
    assert wrote(volcano, CONTROLLER, "update", "jobs", "train")
    assert volcano.phase(job) == "Running"
    scale(4)
    scale(1)
    volcano.api.delete(job).checked()
    assert volcano.api.get(job).status == 404


def test_a_job_for_other_clusters_is_marked(volcano):
    volcano.add_queue("federated", extendClusters=[{"name": "elsewhere"}])
    job = volcano.create(objects.job("forwarded", queue="federated", runningEstimate="90s"))
    wait_for(lambda: wrote(volcano, CONTROLLER, "update", "jobs", "forwarded"), "the controller's update")
    assert volcano.api.get(job).body["metadata"]["annotations"]["volcano.sh/job-forwarding"] == "true"
    volcano.api.delete(job).checked()


def test_a_plain_pod_gets_a_group_and_a_node(volcano):
    pod = volcano.create(objects.pod("plain"))
    wait_for(lambda: volcano.api.get(pod).body["spec"].get("nodeName"), "the pod to get a node")
    (group,) = volcano.owned_by(pod)
    assert wrote(volcano, CONTROLLER, "create", "podgroups", group["metadata"]["name"])


def test_a_hierarchy_closes_reopens_and_runs_a_job(volcano):
    only_on_new(volcano)
    parent = volcano.add_queue("science", deserved={"cpu": "8"}, capability={"cpu": "16"})
    volcano.add_queue("physics", parent="science", deserved={"cpu": "4"})
    volcano.command("CloseQueue", parent)
    await_state(volcano, "Closed", "science", "physics")
    volcano.command("OpenQueue", parent)
    await_state(volcano, "Open", "science", "physics")
    job = volcano.create(objects.job("collide", queue="physics"))
    wait_for(lambda: volcano.scheduled(job), "the pod to get a node")
    assert volcano.api.get(parent).body["spec"]["parent"] == "root"
    assert wrote(volcano, CONTROLLER, "patch", "queues", "physics")


def test_a_cron_job_fires(volcano):
    only_on_new(volcano)
    cron = volcano.create(cron_job("nightly", plugins={"svc": []}))
    job, *_ = wait_for(lambda: volcano.owned_by(cron, *JOBS), "a firing")
    assert wait_for(lambda: volcano.scheduled(job), "the pod to get a node")


def test_a_job_flow_runs_its_steps(volcano):
    only_on_new(volcano)
    for step in ("first", "second"):
        volcano.create(flow_object("JobTemplate", step, objects.job()["spec"]))
    flows = [{"name": "first"}, {"name": "second", "dependsOn": {"targets": ["first"]}}]
    flow = volcano.create(flow_object("JobFlow", "steps", {"flows": flows, "jobRetainPolicy": "delete"}))
    pod = volcano.start(objects.job("steps-first"))
    wait_for(lambda: volcano.phase(flow) == "Running", "the flow to run")
    volcano.set_phase(pod, "Succeeded")
    volcano.finish(objects.job("steps-second"))
    wait_for(lambda: volcano.phase(flow) == "Succeed", "the flow to succeed")
    assert wait_for(lambda: not volcano.owned_by(flow, *JOBS), "its Jobs to be deleted")
