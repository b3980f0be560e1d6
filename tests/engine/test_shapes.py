"""The memo of shapes never changes a verdict: each is compared with one from running every check in full."""

import copy
import operator
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import orjson
import pytest

from admission.cluster.unseen import POSITIVE, OutOfSight
from admission.engine import CREATE, rule
from admission.engine.evaluator import Evaluator
from admission.engine.verdict import Verdict
from admission.findings import Finding
from admission.judge.catalog import WEBHOOKS
from admission.settings import ENFORCE, OFF, WARN, Override, Policy, Settings
from admission.volcano import resource_groups
from informers.store import object_key
from loadtests import objects
from loadtests.workloads import training_job
from tests.builders import BUILT_IN, cpus, job_of, limit_range, node, scheduler, stored, stored_queue, workers
from tests.differential.generators.dice import Dice
from tests.kube.mutations import Mutator
from tests.reviewing import Judge
from tests.rules.test_examples import EXAMPLES

JOBS = WEBHOOKS["/jobs/validate"]
CREATES = [example for example in EXAMPLES if example.path == JOBS.path and example.old is None]


@pytest.fixture(autouse=True)
def learning_at_once(monkeypatch):
    """The memo would wait for a shape to come again, and then half of these Jobs would never reach it."""
    monkeypatch.setattr("admission.engine.memo.Memo._is_first_sight", lambda *_: False)


class World:
    """A cluster with one evaluator, whose every verdict is compared with the one that ignores its memo."""

    def __init__(self, cluster=BUILT_IN, webhook=JOBS, states=None, **settings):
        self.stores, self.webhook = Judge(cluster, **settings).stores, webhook
        self.evaluator = Evaluator([webhook], self.stores.cluster, states or {})
        self.repeats = 0

    @property
    def known(self):
        return self.evaluator._memo.shapes

    def judge(self, job, count=False):
        json, namespace = orjson.dumps(job), job["metadata"].get("namespace", "default")
        read = self.evaluator.read(self.webhook, CREATE, json, b"", namespace)
        in_full = read if isinstance(read, Verdict) else self.evaluator.decide(self.webhook, *read)
        in_full.sort_out_provisional(stored_only=False)
        with patch.object(self.known, "get", wraps=self.known.get) as look_up:
            before = set(self.known)
            verdict = self.evaluator.judge(self.webhook, CREATE, json, b"", namespace, count=count)
        assert (verdict.footprint is not None) <= (count and not verdict.refusals)
        for work in (brought := verdict.brings):
            self.stores.cluster.ledger.admitted(work)
        self.repeats += any(call.args[0] in before for call in look_up.call_args_list)
        verdict.footprint, verdict.brings = None, ()
        assert verdict == in_full, job
        if count and not verdict.refusals and not verdict.is_provisional and self.webhook.brings:
            assert brought == tuple(self.webhook.brings(read[1], self.stores.cluster))
        return in_full

    def rules_speaking(self, job):
        """Send the Job under another name and then under its own, so that the second is a repeat."""
        self.judge(
            job | {"metadata": {"name": "z", "namespace": job["metadata"].get("namespace", "default")}}
        )
        verdict = self.judge(job)
        return {problem.rule for problem in (*verdict.refusals, *verdict.warnings)}

    def remove(self, obj):
        for cache, store in self.stores._stores.items():
            if cache.kind.key == (obj["apiVersion"], obj["kind"]):
                store.remove(object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"]))


@pytest.mark.parametrize("mode", [WARN, ENFORCE])
def test_each_example_as_its_objects_come_and_go(mode):
    for example in CREATES:
        world = World(rule_overrides={example.rule: mode}, **example.settings)
        world.rules_speaking(example.obj)
        for obj in example.objects:
            world.stores.add(obj)
            world.rules_speaking(example.obj)
        if example.finds and example.rule != "field-types":
            assert example.rule in world.rules_speaking(example.obj)
        for obj in example.objects:
            world.remove(obj)
            world.rules_speaking(example.obj)
            world.stores.add(obj)
            world.rules_speaking(example.obj)


def set_or_drop(obj, key, value):
    obj.pop(key, None)
    obj.update({} if value is None else {key: value})


def other_size(written, dice, mostly):
    requests = {
        "cpu": mostly(dice.pick("100m", 1, "3", 0.5, "40"), "-1", "x", None, True, "1e1001", "10P"),
        "memory": mostly(dice.pick("1Gi", "64Gi", "3Ti"), "512m", "7", "0", "9Ei"),
        "nvidia.com/gpu": mostly(dice.pick(0, 1, 8), "0.5"),
    }
    requests = {name: amount for name, amount in requests.items() if dice.chance(0.7)}
    limits = mostly(requests, {}, {"cpu": "1m"}, {"hugepages-2Mi": "3Mi"}, None, [])
    sides = dice.pick({"requests": requests, "limits": limits}, {"limits": limits}, {"requests": requests})
    return (written if isinstance(written, dict) else {}) | sides


def another_run(job, dice):
    """The Job with other names, images, variables, sizes, counts and so on, of which a few are invalid."""
    job, run = copy.deepcopy(job), f"run{dice.randrange(10**6)}"

    def mostly(valid, *invalid):
        return dice.pick(*invalid) if dice.chance(0.04) else valid

    job["metadata"]["name"] = mostly(run, "a.b", "9lives", "x" * 55, "x" * 64, "train", "")
    job["metadata"]["annotations"] = mostly({}, {"scheduling.volcano.sh/queue-name": "other"})
    resizes, recounts = dice.chance(0.4), dice.chance(0.4)
    if recounts:
        set_or_drop(job["spec"], "minAvailable", mostly(dice.pick(None, 1, 2), 0, -1, 50, 2**31, "1"))
    for task in job["spec"].get("tasks", ()):
        if recounts:
            set_or_drop(task, "replicas", mostly(dice.pick(1, 2, 3, 11, 101), None, 0, -1, 2**31 - 1, 1.5))
            set_or_drop(task, "minAvailable", mostly(dice.pick(None, 1, task.get("replicas")), 0, -1, 200))
        template = task.get("template", {})
        template.setdefault("metadata", {})["labels"] = mostly({"run": run}, {"-": run}, {"a": "-"}, {"a": 1})
        pod = template.get("spec", {})
        for container in (*pod.get("initContainers", ()), *pod.get("containers", ())):
            newer_source = {"name": "A", "valueFrom": {"fromTheFuture": {}}}
            if resizes:
                container["resources"] = other_size(container.get("resources"), dice, mostly)
            container["image"] = mostly(run, "", None, 7)
            container["args"] = mostly([run], [1], None)
            container["env"] = [
                mostly(
                    {"name": run, "value": run}, {"name": "a=b"}, {"name": "A", "valueFrom": {}}, newer_source
                )
            ]
    return job


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_stream_of_sweeps_while_the_cluster_and_the_policy_change(seed):
    dice, mutator, world = Dice(seed), Mutator(seed), World()
    changes = [obj for example in CREATES for obj in example.objects]
    passing = [example.obj for example in CREATES if not example.finds]
    rules = sorted(
        {example.rule for example in CREATES} - {"field-types", "quota-headroom", "gang-needs-scale-up"}
    )
    for _ in range(40):
        sweeps = [
            dice.choice(passing),
            dice.choice([e.obj for e in CREATES if e.rule != "field-types"]),
            job_of(objects.task(template=mutator.template())),
            training_job("run", "default", "default"),
        ]
        for _ in range(40):
            if dice.chance(0.06):
                world.stores.add(dice.choice(changes))
            elif dice.chance(0.04):
                world.remove(dice.choice(changes))
                for obj in BUILT_IN:
                    world.stores.add(obj)
            elif dice.chance(0.02):
                modes = [
                    {each: dice.pick(OFF, WARN, ENFORCE) for each in dice.sample(rules, 9)} for _ in "12"
                ]
                policy = Policy(modes[0], dice.pick((), (Override(modes[1], ("def*",)),)))
                world.evaluator.use_settings(Settings(policy=policy))
            world.judge(another_run(dice.choice(sweeps), dice), count=dice.chance(0.5))
    assert world.repeats > 100


@pytest.mark.slow
@pytest.mark.parametrize("mode", [OFF, WARN, ENFORCE])
def test_sweeps_of_cron_jobs(mode):
    dice, repeats = Dice(str(mode)), 0
    for example in CREATES:
        modes = {"cronjob-template": mode}
        world = World(
            example.objects, WEBHOOKS["/cronjobs/validate"], rule_overrides=modes, **example.settings
        )
        sweep = [example.obj] * 2 if example.rule == "field-types" else []
        for job in sweep or [another_run(example.obj, dice) for _ in range(4)]:
            spec = {"schedule": dice.slip("0 3 * * *", "x"), "jobTemplate": {"spec": job["spec"]}}
            world.judge(job | {"kind": "CronJob", "spec": spec})
        repeats += world.repeats
    assert repeats > 50


def test_each_check_runs_again_only_when_something_that_it_reads_is_new():
    runs = Counter()

    def counted(check):
        def find(request, cluster):
            runs[check.find.__name__] += 1
            return check.find(request, cluster)

        return check.with_find(find)

    webhook = replace(JOBS, checks={CREATE: tuple(map(counted, JOBS.checks[CREATE]))})
    cluster = Judge((*BUILT_IN, node(cpu=999), limit_range(max={"cpu": 99}))).stores.cluster
    evaluator = Evaluator([webhook], cluster)

    def checks_run(run, replicas=3, cpu="16"):
        job = training_job(run, "default", "default")
        job["spec"]["queue"], worker = "default", job["spec"]["tasks"][1]
        worker["replicas"] = replicas
        worker["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = cpu
        runs.clear()
        evaluator.judge(webhook, CREATE, orjson.dumps(job), b"", "default")
        return {name for name in ("templates", "limit_range", "counts", "task_names") if runs[name]}

    assert checks_run("a") == {"templates", "limit_range", "counts", "task_names"}
    assert checks_run("b", cpu="8") == {"limit_range", "counts", "task_names"}
    assert checks_run("c", replicas=5) == {"counts", "task_names"}
    assert checks_run("d") == {"task_names"}


def test_a_check_that_reads_an_image_sees_the_whole_job():
    @rule("job-latest", WARN)
    def latest(request, cluster):
        if request.obj.spec.tasks[0].template.spec.containers[0].image.endswith(":latest"):
            yield Finding("image", "is not pinned")

    world = World(webhook=replace(JOBS, checks={CREATE: (*JOBS.checks[CREATE], latest)}))
    found = [world.rules_speaking(training_job(run, "default", "default")) for run in ("v1", "latest")]
    assert ["job-latest" in rules for rules in found] == [False, True]


def first_container(request):
    return request.obj.spec.tasks[0].template.spec.containers[0]


@pytest.mark.parametrize(
    "differs",
    [
        lambda request, cluster: request.obj.metadata.name == "train-b",
        lambda request, cluster: request.user in {"b"},
        lambda request, cluster: cluster.jobs.get("default/stored") is not None,
        lambda request, cluster: f"{first_container(request).image}".endswith(":b"),
        lambda request, cluster: "--run=b" in first_container(request).args,
        lambda request, cluster: any(each.value == "b" for each in first_container(request).env),
        lambda request, cluster: request.obj.spec.tasks[0].template.metadata.labels.get("run") == "b",
        lambda request, cluster: b"train-b" in bytes(request.json),
        lambda request, cluster: "example.com/fpga" in first_container(request).resources.limits,
        lambda request, cluster: request.obj.spec.tasks[1].replicas > 3,
        lambda request, cluster: request.obj.spec.tasks[1].replicas in {4},
        lambda request, cluster: request.obj.spec.tasks[1].min_available is not None,
        lambda request, cluster: request.obj.spec.replicas == 5,
    ],
)
def test_a_check_is_never_skipped_for_a_job_that_differs_in_what_it_reads(differs):
    @rule("job-nosy", WARN)
    def nosy(request, cluster):
        if differs(request, cluster):
            yield Finding("spec", "differs")

    world = World(webhook=replace(JOBS, checks={CREATE: (nosy,)}))
    first, second = (training_job(run, "default", "default") for run in "ab")
    first["spec"]["tasks"][1].pop("minAvailable", None)
    second["spec"]["tasks"][1] |= {"replicas": 4, "minAvailable": 4}
    second["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["resources"]["limits"][
        "example.com/fpga"
    ] = 1
    assert not world.evaluator.judge(world.webhook, CREATE, orjson.dumps(first), b"", "default", "a").warnings
    world.stores.add(stored(cpus(1, name="stored")))
    assert world.evaluator.judge(world.webhook, CREATE, orjson.dumps(second), b"", "default", "b").warnings


@pytest.mark.parametrize(
    "compare", [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, max, min]
)
@pytest.mark.parametrize("bound", range(-2, 4))
def test_a_hidden_count_answers_only_as_every_positive_number_would(compare, bound):
    for flip in (1, -1):
        try:
            answer = compare(*(POSITIVE, bound)[::flip])
        except OutOfSight:
            continue
        for count in range(1, 6):
            assert compare(*(count, bound)[::flip]) == (count if answer is POSITIVE else answer)


def test_a_volume_that_only_one_jobs_name_makes_a_conflict():
    job = job_of(workers(volumes=[{"name": "train-svc"}]), plugins={"svc": []})
    assert World().rules_speaking(job) == {"job-pod-conflict"}


def test_a_new_scheduler_configuration_counts_at_once():
    world = World((*BUILT_IN, node(cpu=1), scheduler("gang")))
    assert "gang-needs-scale-up" not in world.rules_speaking(cpus(4))
    world.stores.add(scheduler("gang", "proportion"))
    assert "gang-needs-scale-up" in world.rules_speaking(cpus(4))


def test_an_empty_probe_is_not_taken_for_one_of_a_newer_kind():
    world = World()
    for probe, valid in (({"fromTheFuture": {}}, True), ({}, False)):
        containers = [objects.container(livenessProbe=probe)]
        job = job_of(objects.task(template=objects.template(containers=containers)))
        assert ("job-pod-template" not in world.rules_speaking(job)) == valid


@pytest.mark.parametrize("match", ["volcano.sh/job-name: z", "volcano.sh/queue-name: default"])
def test_resource_groups_that_are_reloaded_or_that_match_the_jobs_name(match):
    tainted = node(cpu=8) | {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}
    world = World((*BUILT_IN, tainted))
    group = {"resourceGroup": "g", "object": {"key": "annotation", "value": [match]}}
    groups = {"resourceGroups": [group | {"tolerations": [{"key": "gpu", "operator": "Exists"}]}]}
    world.evaluator.use_settings(Settings(resource_groups=resource_groups.parse(orjson.dumps(groups))))
    assert ("pod-fits-node" in world.rules_speaking(cpus(1))) == ("job-name" in match)
    world.evaluator.use_settings(Settings())
    assert "pod-fits-node" in world.rules_speaking(cpus(1))


def test_a_check_that_was_skipped_for_its_cache_runs_once_that_is_filled():
    class Filling:
        synced, unavailable = False, ""

    (nodes,) = (cache for cache in Judge().evaluator.caches() if cache.kind.kind == "Node")
    world = World((*BUILT_IN, node(cpu=1)), states={nodes: Filling})
    assert not world.rules_speaking(cpus(1, 2))
    Filling.synced = True
    assert "gang-needs-scale-up" in world.rules_speaking(cpus(1, 2))


def test_what_a_review_found_in_an_old_snapshot_is_not_taken_for_the_present():
    world = World()
    earlier = world.evaluator.on(world.stores.snapshot())
    world.stores.add(stored_queue("child", parent="default"))
    assert not earlier.judge(JOBS, CREATE, orjson.dumps(cpus(1)), b"", "default").refusals
    assert "job-leaf-queue" in world.rules_speaking(cpus(1))


def test_a_flood_of_different_jobs_leaves_the_memo_bounded(monkeypatch):
    monkeypatch.setattr("admission.engine.memo._MAX_BYTES", 10_000)
    world, entries = World(), []
    for number in range(1, 60):
        for job in (job_of(workers(number)), cpus(1, number), job_of(workers(name=f"t{number}"))):
            world.judge(job)
            entries += len(world.known), len(world.evaluator._memo.details)
    assert 0 < min(entries) <= max(entries) < 10


def test_a_shape_is_learnt_when_it_comes_a_second_time(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr("admission.engine.memo._MAX_SIGHTED", 5)
    world = World()
    for number in range(20):
        world.judge(job_of(workers(name=f"t{number}")))
    assert (len(world.known), len(world.evaluator._memo._sighted)) == (0, 5)
    world.judge(job_of(workers(name="t19")))
    assert len(world.known) == 1
