"""Examples of the rules for slips in Jobs, JobFlows, JobTemplates and workloads, and their rows of advice."""

from admission.settings import NamesShown
from loadtests.objects import container, job, task, template
from tests.builders import (
    QUEUE_NAME,
    annotated,
    defaulted_job,
    job_flow,
    namespace,
    scheduler,
    stored_queue,
    with_spec,
)
from tests.rules.advice.rows import CLUSTER, GONE, HERE, offered, rows_for
from tests.rules.examples import examples_for
from tests.workloads import MIN_MEMBER, batch_cron_job, deployment, stateful_set, training_job

JOBS, FLOWS, DEPLOYMENTS = "/jobs/validate", "/jobflows/validate", "/deployments/validate"
COMPLETES = {"event": "TaskCompleted", "action": "CompleteJob"}
FINISHES = {"event": "TaskCompleted", "action": "FinishJob"}
RESEARCH = (stored_queue("research"),)


def restarting(policy, *policies, name="worker", **pod):
    """A task with this restartPolicy, or without one."""
    spec = template(restartPolicy=policy, **pod)["spec"]
    return task(name, template={"spec": {k: v for k, v in spec.items() if v}}, policies=list(policies))


def of(*tasks, **spec):
    return defaulted_job(tasks=list(tasks), **spec)


def on(trigger, **more):
    return {"exitCode" if isinstance(trigger, int) else "event": trigger, "action": "AbortJob", **more}


def job_template(name="step", **spec):
    metadata = {"name": name, "namespace": "default"}
    return job(**spec) | {
        "apiVersion": "flow.volcano.sh/v1alpha1",
        "kind": "JobTemplate",
        "metadata": metadata,
    }


def flow(flow_name="pipeline", **step):
    return with_spec(job_flow(), flows=[{"name": "step", **step}]) | {"metadata": {"name": flow_name}}


def in_research(obj):
    return obj | {"metadata": obj["metadata"] | annotated(QUEUE_NAME, "research")}


ELASTIC = [task("ps", 2, minAvailable=1), task("worker", 4, minAvailable=2)]
PATCH, PROBE = {"jobSpec": {"maxRetry": 9}}, {"probe": {"taskStatusList": [{"taskName": "a"}]}}
STEP = (job_template(),)
GANG = f'metadata.annotations["{MIN_MEMBER}"]'
QUEUE = f'metadata.annotations["{QUEUE_NAME}"]'

scheduler_name = examples_for("job-scheduler-name", JOBS)
no_pods = examples_for("job-no-pods", JOBS)
ignored = examples_for("job-ignored-setting", JOBS)
completes = examples_for("job-never-completes", JOBS)
fires = examples_for("job-policy-never-fires", JOBS)
exists = examples_for("jobflow-template-exists", FLOWS)
names = examples_for("jobflow-derived-names", FLOWS)
flow_setting = examples_for("jobflow-ignored-setting", FLOWS)
template_spec = examples_for("jobtemplate-spec", "/jobtemplates/validate")
gang = examples_for("workload-gang", DEPLOYMENTS)
annotation = examples_for("workload-ignored-annotation", DEPLOYMENTS)

NEAR = ("volcanno", "volcan", "vulcano", "volcnao", "Volcano", "volcano ", "volcano-scheduler")
OTHERS = ("volcano", "default-scheduler", "yunikorn", "kai-scheduler", "volcano2", "volcano-b", "volcano-gpu")
SIDECAR = [container("log", restartPolicy="Always")]
TASK_POLICY, POLICY = "spec.tasks[0].policies[0]: ", "spec.policies[0]: "
OMITTED = "spec.tasks[0].template.spec.restartPolicy: is left out"

EXAMPLES = [
    *(scheduler_name(defaulted_job(schedulerName=name), "spec.schedulerName: unless") for name in NEAR),
    *(scheduler_name(defaulted_job(schedulerName=name)) for name in OTHERS),
    scheduler_name(
        of(restarting("Never", schedulerName="volcanno")), "spec.tasks[0].template.spec.schedulerName"
    ),
    scheduler_name(of(restarting("Never", schedulerName="volcano"), schedulerName="volcanno")),
    scheduler_name(defaulted_job(schedulerName="gpu-batch"), settings={"scheduler_names": ("cpu-batch",)}),
    no_pods(of(task(replicas=0)), "spec.tasks[0].replicas: is 0"),
    no_pods(of(task(replicas=0), task("other"))),
    no_pods(of(task(replicas=0)), old=of(task())),
    ignored(in_research(defaulted_job()), f"{QUEUE}: a Job ignores this"),
    ignored(
        of(task(template=template() | {"metadata": annotated(QUEUE_NAME, "a")})), "spec.tasks[0].template."
    ),
    ignored(in_research(defaulted_job(queue="research"))),
    ignored(in_research(defaulted_job()), cluster=(namespace("default", "research"),)),
    ignored(of(*ELASTIC, minAvailable=2), "spec.minAvailable: 2 is below"),
    ignored(of(*ELASTIC, minAvailable=3)),
    ignored(of(task(replicas=6), minAvailable=1)),
    completes(of(restarting("")), OMITTED),
    completes(of(restarting("", COMPLETES)), OMITTED),
    completes(of(restarting(""), restarting("Never", name="b")), OMITTED),
    completes(of(restarting(""), restarting("Never", COMPLETES, name="b"))),
    completes(of(restarting(""), restarting("Never", name="b"), policies=[COMPLETES])),
    completes(of(restarting(""), restarting("Never", name="b"), minSuccess=1)),
    completes(of(restarting("", name="head"), plugins={"ray": []})),
    *(completes(of(restarting(policy))) for policy in ("Always", "OnFailure", "Never")),
    fires(of(restarting("OnFailure", on("PodFailed"))), f"{TASK_POLICY}a container that fails"),
    fires(of(restarting("OnFailure"), policies=[on(3)]), f"{POLICY}a container that fails"),
    fires(of(restarting("OnFailure"), restarting("Never", name="b"), policies=[on(3)])),
    fires(of(restarting("OnFailure", on(137)))),
    fires(of(restarting("OnFailure", on("PodFailed"), activeDeadlineSeconds=60))),
    fires(of(restarting("OnFailure", {"events": ["PodFailed", "PodEvicted"], "action": "AbortJob"}))),
    fires(of(restarting("Never", on("TaskFailed"))), f"{TASK_POLICY}TaskFailed counts"),
    fires(of(restarting("Never", on("TaskFailed"), initContainers=SIDECAR))),
    fires(of(restarting("OnFailure", on("TaskFailed")))),
    fires(of(restarting("Always", COMPLETES)), f"{TASK_POLICY}no pod succeeds"),
    fires(of(restarting("Never", on("PodPending"))), f"{TASK_POLICY}the controller ignores PodPending"),
    fires(of(restarting("Never", on("PodPending", timeout="1m")))),
    fires(of(restarting("Never", on("JobUpdated"))), f"{TASK_POLICY}the controller never sends"),
    fires(of(restarting("Never", on("JobUpdated"))), settings={"volcano_version": (1, 99)}),
    exists(flow(), 'spec.flows[0].name: there is no JobTemplate "step" in namespace "default"'),
    exists(flow(), cluster=STEP),
    exists(
        flow(),
        "spec.flows[0].name",
        cluster=(job_template() | {"metadata": {"name": "step", "namespace": "b"}},),
    ),
    exists(with_spec(flow(), jobRetainPolicy="delete"), old=flow()),
    names(flow("f" * 54)),
    names(flow("f" * 55), "spec.flows[0].name: has 4 characters"),
    names(flow("f" * 56, name="s"), "metadata.name: has 56 characters"),
    names(flow("f" * 56, name="s"), settings={"volcano_version": (1, 9)}),
    names(flow("f", name="s" * 55)),
    names(flow("f", name="s" * 56), "spec.flows[0].name: has 56 characters"),
    flow_setting(flow(patch=PATCH), "spec.flows[0].patch: the controller ignores"),
    flow_setting(flow(dependsOn=PROBE), "spec.flows[0].dependsOn.probe: the controller ignores"),
    flow_setting(flow(patch={"jobSpec": {}})),
    flow_setting(flow(patch=PATCH), settings={"volcano_version": (1, 99)}),
    template_spec(job_template()),
    template_spec(job_template(policies=[FINISHES]), 'spec.policies[0].action: "FinishJob" is none of'),
    template_spec(job_template(queue=2), "spec.queue: must be a string"),
    template_spec(job_template("a.b", plugins={"svc": []}), "metadata.name: for its Jobs"),
    template_spec(job_template(queue="absent"), 'spec.queue: queue "absent" does not exist', advisory=True),
    template_spec(job_template(policies=[FINISHES], maxRetry=5), old=job_template(policies=[FINISHES])),
    gang(deployment(own={MIN_MEMBER: "3"}), f"{GANG}: the gang needs 3 pods, and the workload makes 2"),
    gang(deployment(own={MIN_MEMBER: "2"})),
    gang(deployment(own={MIN_MEMBER: "3"}), cluster=(scheduler("proportion"),)),
    gang(deployment(own={MIN_MEMBER: "3"}), settings={"volcano_version": (1, 11)}),
    examples_for("workload-gang", "/statefulsets/validate")(
        stateful_set(own={MIN_MEMBER: "2"}, policy="OrderedReady"), "spec.podManagementPolicy: OrderedReady"
    ),
    examples_for("workload-gang", "/batchcronjobs/validate")(
        batch_cron_job(own={MIN_MEMBER: "3"}), f"spec.jobTemplate.{GANG}: the gang needs 3"
    ),
    examples_for("workload-gang", "/pytorchjobs/validate")(
        training_job(minAvailable=4), "spec.runPolicy.schedulingPolicy.minAvailable: the gang needs 4"
    ),
    annotation(deployment(own={QUEUE_NAME: "research"}), f"{QUEUE}: Volcano reads this only on pods"),
    annotation(deployment(own={QUEUE_NAME: "research"}, queue="research")),
    annotation(deployment(own={QUEUE_NAME: "default"})),
    annotation(deployment(annotations={MIN_MEMBER: "2"}), f"spec.template.{GANG}: Volcano doesn't read"),
    annotation(deployment(own={MIN_MEMBER: "2"}, annotations={MIN_MEMBER: "2"})),
    annotation(deployment(own={MIN_MEMBER: "two"}), f'{GANG}: "two" is not a count'),
    annotation(
        deployment(own={MIN_MEMBER: "2"}),
        f"{GANG}: Volcano 1.11 ignores",
        settings={"volcano_version": (1, 11)},
    ),
]

RESTART_POLICY = "spec.tasks[0].template.spec.restartPolicy"
fires_row = rows_for("job-policy-never-fires")
annotation_row = rows_for("workload-ignored-annotation", cluster=RESEARCH)
flow_row = rows_for("jobflow-ignored-setting", cluster=STEP)

ROWS = [
    rows_for("job-scheduler-name")(job(schedulerName="volcanno"), r"did you mean (.*)\?"),
    rows_for("job-no-pods")(job(tasks=[task(replicas=0)]), "use (.*)"),
    rows_for("job-ignored-setting")(
        in_research(job()), "write spec.queue: (.*)", {"spec.queue": offered}, cluster=RESEARCH
    ),
    rows_for("job-ignored-setting")(job(tasks=ELASTIC, minAvailable=2), "write minAvailable: (.*)"),
    rows_for("job-never-completes")(job(tasks=[restarting("")]), "use (Never or OnFailure)"),
    rows_for("job-never-completes")(job(tasks=[restarting("")]), "write (Always)"),
    fires_row(
        job(tasks=[restarting("OnFailure", on("PodFailed"))]),
        "write restartPolicy: Never, or use the event TaskFailed",
        {RESTART_POLICY: "Never"},
        {f"{HERE}.event": "TaskFailed"},
    ),
    fires_row(job(policies=[on("TaskFailed")]), "use the event (.*)", {f"{HERE}.event": offered}),
    fires_row(job(tasks=[restarting("Always", COMPLETES)]), "use (.*)", {RESTART_POLICY: offered}),
    fires_row(job(policies=[on("PodPending")]), "timeout: (.*)", {f"{HERE}.timeout": offered}),
    fires_row(job(policies=[on("JobUpdated")]), "remove it", {HERE: GONE}),
    rows_for("jobflow-template-exists")(flow(), "create it first", {CLUSTER: STEP}),
    rows_for("jobflow-template-exists", settings={"names_shown": NamesShown.NONE})(
        flow(), "create it first", {CLUSTER: STEP}
    ),
    rows_for("jobflow-template-exists")(flow(name="steps"), r"did you mean (.*)\?", cluster=STEP),
    rows_for("jobflow-derived-names", cluster=(job_template("s"),))(
        flow("f" * 56, name="s"), "namespace; keep to (.*)", {HERE: lambda most: "f" * most}
    ),
    rows_for("jobflow-derived-names", cluster=STEP)(
        flow("f" * 60), "shorten the JobFlow's name", {"metadata.name": "f"}
    ),
    flow_row(flow(patch=PATCH), "remove it", {HERE: GONE}),
    flow_row(flow(dependsOn=PROBE), "remove it", {HERE: GONE}),
    rows_for("jobtemplate-spec")(job_template(minAvailable=2), "write minAvailable: (.*)"),
    rows_for("workload-gang")(deployment(own={MIN_MEMBER: "3"}), "use (.*)", {HERE: str}),
    rows_for("workload-gang")(stateful_set(own={MIN_MEMBER: "2"}, policy="OrderedReady"), "use (.*)"),
    annotation_row(
        deployment(own={QUEUE_NAME: "research"}),
        "move it to the pod template",
        {HERE: GONE, f"spec.template.{QUEUE}": "research"},
    ),
    annotation_row(
        deployment(annotations={MIN_MEMBER: "2"}), "move it to metadata.annotations", {HERE: GONE, GANG: "2"}
    ),
    annotation_row(deployment(own={MIN_MEMBER: "two"}), "use 1 or more", {HERE: "1"}, {HERE: "2"}),
]
