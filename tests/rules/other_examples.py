"""PodGroups, pods, CronJobs, JobFlows and HyperNodes."""

from loadtests.objects import job, pod, pod_group, task
from tests import builders
from tests.builders import job_flow, stored_queue
from tests.rules.examples import examples_for

GROUP = "scheduling.k8s.io/group-name"
MIN, MAX = "volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable"
BOTH_TIERS = {"networkTopology": {"highestTierAllowed": 1, "highestTierName": "rack"}}
CLUSTER = (
    stored_queue("shut", "Closing"),
    pod_group("gang", {"namespace": "default"}),
    pod_group("stuck", {"namespace": "default"}, queue="shut"),
    pod_group("far", {"namespace": "elsewhere"}),
)


def annotated(annotations, **spec):
    return pod(metadata={"annotations": annotations}, **spec)


def cron_job(name="nightly", job_spec=(), **spec):
    return builders.cron_job(name, jobTemplate={"spec": job(**dict(job_spec))["spec"]}, **spec)


def hyper_node(*patterns):
    return builders.hyper_node(*map(builders.regex, patterns))


group_queue = examples_for("podgroup-queue-open", "/podgroups/validate", cluster=CLUSTER)
group_topology = examples_for("podgroup-topology", "/podgroups/validate")
group_leaf = examples_for("podgroup-leaf-queue", "/podgroups/validate")
budget = examples_for("pod-budget", "/pods/validate")
budget_in_group = examples_for("pod-budget-in-group", "/pods/validate")
group_exists = examples_for("pod-group-exists", "/pods/validate", cluster=CLUSTER)
pod_queue = examples_for("pod-queue-open", "/pods/validate", cluster=CLUSTER)
schedule = examples_for("cronjob-schedule", "/cronjobs/validate")
cron_name = examples_for("cronjob-name", "/cronjobs/validate")
cron_template = examples_for("cronjob-template", "/cronjobs/validate")
flow_graph = examples_for("jobflow-dependencies", "/jobflows/validate")
flow_names = examples_for("jobflow-duplicate-name", "/jobflows/validate")
members = examples_for("hypernode-members", "/hypernodes/validate")

EXAMPLES = [
    examples_for("field-types", "/podgroups/mutate")(pod_group(minMember="1"), "spec.minMember: must be"),
    group_queue(pod_group()),
    group_queue(pod_group(queue="shut"), 'spec.queue: queue "shut" is Closing, not Open'),
    group_topology(pod_group(networkTopology={"highestTierName": "rack"})),
    group_topology(pod_group(subGroupPolicy=[{}, BOTH_TIERS]), "spec.subGroupPolicy[1].networkTopology: "),
    group_leaf(pod_group()),
    group_leaf(
        pod_group(), 'spec.queue: queue "default" has', cluster=(stored_queue("q", parent="default"),)
    ),
    budget(annotated({MIN: "99%"})),
    budget(annotated({MIN: "0"}, schedulerName="default-scheduler")),
    budget(annotated({MIN: "100%"}), f'metadata.annotations["{MIN}"]: "100%" is neither'),
    budget(annotated({MIN: "1", MAX: "1"}), "metadata.annotations: has both"),
    budget_in_group(annotated({GROUP: "gang", MAX: "2"})),
    budget_in_group(annotated({GROUP: "gang", MAX: "0"}), f'metadata.annotations["{MAX}"]: "0"'),
    group_exists(annotated({GROUP: "gang"})),
    group_exists(annotated({GROUP: "far"}), f'metadata.annotations["{GROUP}"]: there is no PodGroup "far"'),
    pod_queue(annotated({GROUP: "gang", "scheduling.volcano.sh/queue-name": "shut"})),
    pod_queue(annotated({GROUP: "stuck"}), f'metadata.annotations["{GROUP}"]: queue "shut" is Closing'),
    pod_queue(annotated({"scheduling.volcano.sh/queue-name": "nope"}), 'metadata.annotations["scheduling.v'),
    schedule(cron_job(schedule="@every 1h30m", timeZone="Asia/Kolkata")),
    schedule(
        cron_job(schedule="0 0 * * 7"), 'spec.schedule: "0 0 * * 7" can\'t be read: in the day of the week'
    ),
    schedule(cron_job(schedule="CRON_TZ=UTC 0 3 * * *"), "spec.schedule: "),
    schedule(cron_job(timeZone="Local"), 'spec.timeZone: "Local" is not'),
    schedule(
        cron_job(schedule="bad", job_spec={"runningEstimate": "1m0s"}),
        old=cron_job(schedule="bad", job_spec={"runningEstimate": "1m", "policies": []}),
    ),
    schedule(cron_job(timeZone=""), 'spec.timeZone: "" is not', old=cron_job()),
    cron_name(cron_job("n" * 52)),
    cron_name(cron_job("n" * 53), "metadata.name: has 53 characters"),
    cron_template(cron_job(job_spec={"tasks": [task(""), task("")]})),
    cron_template(cron_job(job_spec={"minAvailable": 2}), "spec.jobTemplate.spec.minAvailable: 2 is more"),
    cron_template(cron_job(job_spec={"queue": 1}), "spec.jobTemplate.spec.queue: must be"),
    cron_template(
        cron_job(job_spec={"minAvailable": 2}, suspend=True), old=cron_job(job_spec={"minAvailable": 2})
    ),
    cron_template(cron_job(job_spec={"queue": "x"}), 'spec.jobTemplate.spec.queue: queue "x"', advisory=True),
    flow_graph(job_flow(["a"], ["b", "a", "a"])),
    flow_graph(job_flow(["a", "z"]), 'spec.flows[0].dependsOn.targets[0]: there is no flow "z"'),
    flow_graph(job_flow(["a", "a"]), "spec.flows[0].dependsOn: these flows wait for each other"),
    flow_names(job_flow(["a"], ["a"], ["b"]), old=job_flow(["a"], ["a"])),
    flow_names(job_flow(["a"], ["a"]), 'spec.flows[1].name: "a" is also the name of spec.flows[0]'),
    members(hyper_node(r"^gpu-\pL[[:digit:]]{1000}\z")),
    members(hyper_node(), "spec.members: there is no member"),
    members(hyper_node("ok", "(?=a)"), 'spec.members[1].selector.regexMatch.pattern: "(?=a)" is not'),
]
