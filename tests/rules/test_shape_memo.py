"""The memo of shapes never changes a verdict: each is compared with one from running every check in full."""

import copy
from dataclasses import replace

import orjson
import pytest

from admission import shape_memo
from admission.config import resource_groups
from admission.evaluator import Evaluator, Verdict, _sort_out_provisional
from admission.findings import Finding
from admission.pacing import pause, steps
from admission.request import CREATE
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.settings import Override, Policy, Settings
from admission.webhooks import WEBHOOKS
from informers.store import object_key
from loadtests import objects
from loadtests.workloads import training_job
from tests.builders import BUILT_IN, cpus, job_of, node, scheduler, stored_queue, workers
from tests.differential.generators.dice import Dice
from tests.judge import Judge
from tests.kube.mutations import Mutator
from tests.rules.test_examples import EXAMPLES

JOBS = WEBHOOKS["/jobs/validate"]
CREATES = [example for example in EXAMPLES if example.path == JOBS.path and example.old is None]


class World:
    """A cluster with one evaluator, whose every verdict is compared with the one that ignores its memo."""

    def __init__(self, cluster=BUILT_IN, webhook=JOBS, states=None, **settings):
        self.stores, self.webhook = Judge(cluster, **settings).stores, webhook
        self.evaluator = Evaluator([webhook], self.stores.cluster, states or {})
        self.known = self.evaluator._shapes._known

    def judge(self, job, count=False):
        json, namespace = orjson.dumps(job), job["metadata"].get("namespace", "default")
        read = self.evaluator.read(self.webhook, CREATE, json, b"", namespace)
        in_full = read if isinstance(read, Verdict) else self.evaluator.decide(self.webhook, *read)
        _sort_out_provisional(in_full, stored_only=False)
        verdict = self.evaluator.judge(self.webhook, CREATE, json, b"", namespace, count=count)
        assert (verdict.footprint is not None) <= (count and not verdict.refusals)
        verdict.footprint = None
        assert verdict == in_full, job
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
            if (cache.api_version, cache.kind) == (obj["apiVersion"], obj["kind"]):
                store.remove(object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"]))

    def repeats_seen(self):
        return sum(known.bare is not None for known in self.known.values())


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


def another_run(job, dice):
    """The Job with other names, labels, images, arguments and variables, of which a few are invalid."""
    job, run = copy.deepcopy(job), f"run{dice.randrange(10**6)}"

    def mostly(valid, *invalid):
        return dice.pick(*invalid) if dice.chance(0.04) else valid

    job["metadata"]["name"] = mostly(run, "a.b", "9lives", "x" * 55, "x" * 64, "train", "")
    job["metadata"]["annotations"] = mostly({}, {"scheduling.volcano.sh/queue-name": "other"})
    for task in job["spec"].get("tasks", ()):
        template = task.get("template", {})
        template.setdefault("metadata", {})["labels"] = mostly({"run": run}, {"-": run}, {"a": "-"}, {"a": 1})
        pod = template.get("spec", {})
        for container in (*pod.get("initContainers", ()), *pod.get("containers", ())):
            newer_source = {"name": "A", "valueFrom": {"fromTheFuture": {}}}
            container["image"] = mostly(run, "", None, 7)
            container["args"] = mostly([run], [1], None)
            container["env"] = [
                mostly(
                    {"name": run, "value": run}, {"name": "a=b"}, {"name": "A", "valueFrom": {}}, newer_source
                )
            ]
    return job


@pytest.mark.parametrize("seed", range(6))
def test_a_stream_of_sweeps_while_the_cluster_and_the_policy_change(seed):
    dice, mutator, world, repeats = Dice(seed), Mutator(seed), World(), 0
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
        repeats += world.repeats_seen()
    assert repeats > 10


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
        repeats += world.repeats_seen()
    assert repeats > 50


def test_a_repeat_runs_only_the_checks_that_see_more_than_the_shape():
    world = World()
    for run in ("a", "b"):
        world.judge(training_job(run, "default", "default"))
    (known,) = world.known.values()
    assert not known.needs_whole
    assert {step.check.find for step in known.remaining} == JOBS.shaping.by_outline
    assert b"RUN_ID" not in next(iter(world.known))[2]


def test_a_check_that_is_in_neither_list_sees_the_whole_job():
    @rule("job-latest", WARN)
    def latest(request, cluster):
        if request.obj.spec.tasks[0].template.spec.containers[0].image.endswith(":latest"):
            yield Finding("image", "is not pinned")

    world = World(webhook=replace(JOBS, checks={CREATE: (*JOBS.checks[CREATE], latest)}))
    found = [world.rules_speaking(training_job(run, "default", "default")) for run in ("v1", "latest")]
    assert ["job-latest" in rules for rules in found] == [False, True]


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
    world.stores.cluster.resource_groups = resource_groups.parse(orjson.dumps(groups))
    assert ("pod-fits-node" in world.rules_speaking(cpus(1))) == ("job-name" in match)
    world.stores.cluster.resource_groups = ()
    assert "pod-fits-node" in world.rules_speaking(cpus(1))


def test_a_check_that_was_skipped_for_its_cache_runs_once_that_is_filled():
    class Filling:
        synced, unavailable = False, ""

    (nodes,) = (cache for cache in Judge().evaluator.caches() if cache.kind == "Node")
    world = World((*BUILT_IN, node(cpu=1)), states={nodes: Filling})
    assert not world.rules_speaking(cpus(1, 2))
    Filling.synced = True
    assert "gang-needs-scale-up" in world.rules_speaking(cpus(1, 2))


def test_nothing_is_remembered_of_a_review_during_which_the_cluster_changed(monkeypatch):
    monkeypatch.setattr("admission.pacing.STEP_SECONDS", 0)
    reached = []

    @rule("job-last", WARN)
    def last(request, cluster):
        reached.append(request)
        pause()
        return ()

    world = World(webhook=replace(JOBS, checks={CREATE: (*JOBS.checks[CREATE], last)}))
    json = orjson.dumps(cpus(1, name="slow"))
    review = steps(lambda: world.evaluator.judge(world.webhook, CREATE, json, b"", "default"))
    while not reached:
        next(review)
    world.stores.add(stored_queue("default", "Closed"))
    assert "job-queue-open" in world.rules_speaking(cpus(1))
    list(review)
    assert "job-queue-open" in world.rules_speaking(cpus(1))


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(shape_memo, "_MAX_BYTES", 10_000)
    world, sizes = World(), []
    for replicas in range(1, 60):
        world.judge(job_of(workers(replicas)))
        sizes.append(sum(len(shape) for _, _, shape in world.known))
    assert 0 < min(sizes) <= max(sizes) <= 10_000
