"""What other projects' workloads are told, and what a Job's template is told of its Job's warnings."""

import copy
import random

import pytest

from admission.judge.catalog import RULES
from admission.judge.objects import Judge as Auditor
from admission.rules import workloads
from admission.settings import Settings
from loadtests.objects import job
from tests.builders import (
    ALLOWED,
    BUILT_IN,
    GPU,
    GROUP_NAME,
    MAX_JOBS,
    QUEUE_NAME,
    annotated,
    cron_job,
    labelled,
    namespace,
    node,
    quota,
    stored_queue,
    with_spec,
)
from tests.reviewing import Judge
from tests.rules.slips_examples import job_template
from tests.workloads import (
    BUILT_IN_KINDS,
    MIN_MEMBER,
    batch_cron_job,
    batch_job,
    deployment,
    of_every_kind,
    path_of,
    ray,
    spark,
    training_job,
)

CLUSTER = (
    *BUILT_IN,
    stored_queue("open"),
    stored_queue("closed", "Closed"),
    stored_queue("small", capability={"cpu": 4, "memory": "1Gi", GPU: 1}),
    stored_queue("reserved", metadata=annotated(ALLOWED, "finance")),
    stored_queue("full", metadata=annotated(MAX_JOBS, "0")),
    stored_queue("branch"),
    stored_queue("twig", parent="branch"),
)
STRICTEST = {rule.id: rule.allowed_modes[-1] for rule in RULES.values()}
KINDS = pytest.mark.parametrize(
    "index", range(len(workloads.KINDS)), ids=[k.validate.path for k in workloads.KINDS]
)


def told(obj, old=None, cluster=(), user="admin"):
    """The warnings, as pairs of rule and finding. No rule refuses, though each is as strict as it can be."""
    judged = Judge((*CLUSTER, *cluster), rule_overrides=STRICTEST)(path_of(obj), obj, old, user)
    assert judged.allowed
    return [(problem.rule, problem.finding) for problem in judged.verdict.warnings]


def rules(obj, **details):
    return [rule for rule, _ in told(obj, **details)]


def test_the_builders_cover_every_kind():
    assert [path_of(obj) for obj in of_every_kind("open")] == [k.validate.path for k in workloads.KINDS]


@KINDS
@pytest.mark.parametrize(
    ("queue", "rule"),
    [
        ("absent", "job-queue-open"),
        ("closed", "job-queue-open"),
        ("branch", "job-leaf-queue"),
        ("reserved", "queue-access"),
        ("full", "queue-max-jobs"),
    ],
)
def test_a_queue_that_takes_no_work_is_told_at_the_field_that_names_it(index, queue, rule):
    obj = of_every_kind(queue)[index]
    verdict = Judge(CLUSTER, rule_overrides=STRICTEST)(path_of(obj), obj).verdict
    ((found, finding, _),) = [*verdict.refusals, *verdict.warnings]
    assert found == rule
    assert bool(verdict.refusals) == ((obj["kind"], rule) == ("RayJob", "queue-max-jobs"))
    assert finding.path.endswith(('queue-name"]', ".queue"))
    assert told(of_every_kind("open")[index]) == []


@KINDS
def test_a_gang_above_its_queue_is_told(index):
    assert rules(of_every_kind("small", cpu=5)[index]) == ["fits-queue"]
    assert rules(of_every_kind("small", cpu=1)[index]) == []


@KINDS
def test_an_update_is_told_only_what_it_brings_in(index):
    stuck, fine = of_every_kind("closed")[index], of_every_kind("open")[index]
    stays = stuck["apiVersion"] in ("kubeflow.org/v1", "ray.io/v1")
    assert rules(stuck, old=fine) == ["workload-queue-fixed" if stays else "job-queue-open"]
    assert rules(of_every_kind("closed", cpu=2)[index], old=stuck) == []
    assert rules(stuck | {"status": {"replicas": 1}}, old=stuck) == []


@pytest.mark.parametrize("build", BUILT_IN_KINDS)
def test_the_gang_is_one_pod_unless_the_annotation_says_more(build):
    assert rules(build(replicas=9, queue="small", cpu=3)) == []
    ((_, finding),) = told(build(replicas=9, own={MIN_MEMBER: "2"}, queue="small", cpu=3))
    assert finding.path.endswith(f'metadata.annotations["{MIN_MEMBER}"]')
    assert finding.message.startswith("the smallest gang (2 pods) needs cpu=6")


@pytest.mark.parametrize(
    ("obj", "fits"),
    [
        (training_job(queue="small", workers=3), True),
        (training_job(queue="small", workers=4), False),
        (training_job(queue="small", workers=9, minAvailable=4), True),
        (ray(queue="small", replicas=3), True),
        (ray(queue="small", replicas=4), False),
        (ray(queue="small", replicas=2, numOfHosts=2), False),
        (ray(queue="small", replicas=9, maxReplicas=3), True),
        (ray(queue="small", replicas=9, suspend=True), True),
        (ray(queue="small", replicas=9, autoscaled=True), True),
        (ray(queue="small", minReplicas=4, autoscaled=True), False),
        (spark("small", cores=3, coreRequest="500m"), True),
        # The operator reserves the driver's cores, whatever it requests.
        (spark("small", cores=8, coreRequest="500m"), False),
        (spark("small", memory="512m"), True),
        (spark("small", memory="513m"), False),
        (spark("small", gpu={"name": GPU, "quantity": 1}), False),
    ],
)
def test_each_operators_gang(obj, fits):
    assert rules(obj) == ([] if fits else ["fits-queue"])


def test_an_mpi_job_takes_its_queue_from_an_annotation_unless_its_policy_names_one():
    def in_closed(**policy):
        return training_job("MPIJob", "v2beta1", **policy) | {"metadata": annotated(QUEUE_NAME, "closed")}

    assert (rules(in_closed()), rules(in_closed(queue="open"))) == (["job-queue-open"], [])


def test_a_namespaces_queue_and_quota_and_the_nodes_count():
    (_, finding), (routing, _) = told(deployment(), cluster=[namespace("default", "closed")])
    assert routing == "namespace-routing"
    assert 'sends these pods to "closed"' in finding.message
    assert rules(deployment(cpu=3), cluster=[quota({"cpu": 2})]) == ["fits-quota"]
    found = dict(told(deployment(own={MIN_MEMBER: "2"}, cpu=3), cluster=[node(cpu=4)]))
    assert "stays Pending until nodes are added" in found["gang-needs-scale-up"].message


@KINDS
def test_a_pod_that_fits_no_node_is_told_at_its_template(index):
    nodes = [node(f"node-{number}", cpu=4, memory="8Gi") for number in range(8)]
    found = told(of_every_kind("open", cpu=5)[index], cluster=nodes)
    assert {rule for rule, _ in found} == {"pod-fits-node"}
    assert all(finding.path.endswith(("template.spec", "driver", "executor")) for _, finding in found)
    assert told(of_every_kind("open", cpu=4)[index], cluster=nodes) == []


def test_spark_needs_a_node_for_its_executors_too():
    obj = with_spec(spark(), executor={"instances": 3, "nodeSelector": {"pool": "absent"}, "cores": 1})
    ((rule, finding),) = told(obj, cluster=[node(cpu=8, memory="8Gi")])
    assert (rule, finding.path) == ("pod-fits-node", "spec.executor")


OWNED = {"ownerReferences": [{"kind": "LeaderWorkerSet", "controller": True}]}
DONE = {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}


@pytest.mark.parametrize(
    "obj",
    [
        deployment(schedulerName="default-scheduler"),
        deployment(schedulerName=None),
        deployment(replicas=0),
        deployment(annotations={GROUP_NAME: "made-by-hand"}),
        deployment() | {"metadata": OWNED},
        with_spec(batch_job(), suspend=True),
        with_spec(batch_job(), managedBy="kueue.x-k8s.io/multikueue"),
        with_spec(batch_cron_job(), suspend=True),
        batch_job() | DONE,
        training_job(scheduler="scheduler-plugins"),
        spark(scheduler="yunikorn"),
    ],
)
def test_what_has_no_pods_for_a_queue_of_ours_is_told_nothing(obj):
    assert told(obj, cluster=[stored_queue("default", "Closed")]) == []


def test_resuming_or_moving_to_our_scheduler_is_judged_as_new():
    stuck = batch_job(queue="closed")
    assert rules(stuck, old=with_spec(stuck, suspend=True)) == ["job-queue-open"]
    assert rules(stuck, old=batch_job(queue="closed", schedulerName="other")) == ["job-queue-open"]
    assert rules(labelled(stuck), old=stuck) == []


def test_audit_takes_a_flagged_operators_job_only_if_it_names_a_queue_or_our_scheduler():
    auditor = Auditor(Settings(), complete=True)
    jobs = (training_job(), training_job(queue="absent"), training_job(scheduler="volcano"))
    assert [bool(auditor.stored(obj)) for obj in jobs] == [False, True, True]


def places(value):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield value, key
        yield from places(member)


@KINDS
def test_no_value_in_any_place_is_refused_or_breaks_a_rule(index, caplog):
    dice, judge = random.Random(index), Judge((*CLUSTER, node(cpu=4)), rule_overrides=STRICTEST)
    whole = of_every_kind("small", cpu=5)[index]
    for _ in range(150):
        obj = copy.deepcopy(whole)
        parent, key = dice.choice([*places(obj["spec"]), *places(obj["metadata"]), (obj, "spec")])
        parent[key] = dice.choice([None, "", "\x1b\n", -1, 2**40, 1.5, True, [], [None], {}, {"a": 1}])
        judged = judge(path_of(whole), obj, dice.choice([None, whole]))
        assert judged.allowed
        assert all(text.isprintable() for text in judged.warnings)
    assert not caplog.records


def test_a_template_gets_its_jobs_warnings_under_their_own_rules():
    spec = job(schedulerName="volcanno")["spec"]
    templates = {"spec.jobTemplate.": cron_job(jobTemplate={"spec": spec}), "": job_template(**spec)}
    for prefix, obj in templates.items():
        (problem,) = Judge()(path_of(obj), obj).verdict.warnings
        assert (problem.rule, problem.finding.path) == ("job-scheduler-name", f"{prefix}spec.schedulerName")
        assert Judge()(path_of(obj), labelled(obj), obj).warnings == []


@pytest.mark.parametrize(
    "obj",
    [
        ray(scheduler="yunikorn"),
        spark(scheduler=None),
        training_job("MPIJob", "v2beta1", scheduler="scheduler-plugins"),
    ],
)
def test_where_the_operators_flag_decides_no_name_in_the_object_does(obj):
    assert rules(obj, cluster=[stored_queue("default", "Closed")]) == ["job-queue-open"]
