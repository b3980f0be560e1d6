"""The memo of shapes never changes a verdict: each is compared with one from running every check in full."""

import copy
from dataclasses import replace

import orjson
import pytest

from admission.engine import CREATE, OUTLINE, SHAPE, rule
from admission.engine.evaluator import Evaluator
from admission.engine.verdict import Verdict
from admission.findings import Finding
from admission.judge.catalog import WEBHOOKS
from admission.settings import ENFORCE, OFF, WARN, Override, Policy, Settings
from admission.volcano import resource_groups
from informers.store import object_key
from loadtests import objects
from loadtests.workloads import training_job
from tests.builders import BUILT_IN, cpus, job_of, node, scheduler, stored_queue, workers
from tests.differential.generators.dice import Dice
from tests.kube.mutations import Mutator
from tests.reviewing import Judge
from tests.rules.test_examples import EXAMPLES

JOBS = WEBHOOKS["/jobs/validate"]
CREATES = [example for example in EXAMPLES if example.path == JOBS.path and example.old is None]


class World:
    """A cluster with one evaluator, whose every verdict is compared with the one that ignores its memo."""

    def __init__(self, cluster=BUILT_IN, webhook=JOBS, states=None, **settings):
        self.stores, self.webhook = Judge(cluster, **settings).stores, webhook
        self.evaluator = Evaluator([webhook], self.stores.cluster, states or {})
        self.repeats = 0

    @property
    def known(self):
        return self.evaluator._memo

    def judge(self, job, count=False):
        json, namespace = orjson.dumps(job), job["metadata"].get("namespace", "default")
        read = self.evaluator.read(self.webhook, CREATE, json, b"", namespace)
        in_full = read if isinstance(read, Verdict) else self.evaluator.decide(self.webhook, *read)
        in_full.sort_out_provisional(stored_only=False)
        before = set(self.known)
        verdict = self.evaluator.judge(self.webhook, CREATE, json, b"", namespace, count=count)
        assert (verdict.footprint is not None) <= (count and not verdict.refusals)
        for work in verdict.brings:
            self.stores.cluster.ledger.admitted(work)
        parts = self.webhook.shaping.split(json, self.stores.cluster.settings)
        self.repeats += bool(parts) and any(
            key[2:] == (parts[0], self.stores.cluster.generation) for key in before
        )
        verdict.footprint, verdict.brings = None, ()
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


def test_a_repeat_runs_only_the_checks_that_see_more_than_the_shape():
    world = World()
    for run in ("a", "b"):
        world.judge(training_job(run, "default", "default"))
    (known,) = world.known.values()
    assert known.sights == {OUTLINE}
    assert b"RUN_ID" not in next(iter(world.known))[2]


def test_a_check_that_declares_nothing_sees_the_whole_job():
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
    ("sees", "reads"),
    [
        (SHAPE, lambda request, cluster: request.obj.metadata.name),
        (SHAPE, lambda request, cluster: request.user == "admin"),
        (SHAPE, lambda request, cluster: cluster.jobs.get("default/a")),
        (SHAPE, lambda request, cluster: cluster.ledger.revisions("default", "")),
        (SHAPE, lambda request, cluster: f"{first_container(request).image}"),
        (OUTLINE, lambda request, cluster: "--fast" in first_container(request).args),
        (OUTLINE, lambda request, cluster: [each.name for each in first_container(request).env]),
        (OUTLINE, lambda request, cluster: request.obj.spec.tasks[0].template.metadata.labels or {}),
        (OUTLINE, lambda request, cluster: len(request.json)),
    ],
)
def test_a_check_that_reads_more_than_it_declares_fails_at_once(sees, reads, no_rule_fails_quietly):
    @rule("job-nosy", WARN, sees=sees)
    def nosy(request, cluster):
        reads(request, cluster)
        yield Finding("spec", "was looked at")

    world, job = (
        World(webhook=replace(JOBS, checks={CREATE: (nosy,)})),
        training_job("a", "default", "default"),
    )
    with pytest.raises(pytest.fail.Exception, match="reads more than it declares"):
        world.judge(job)
    # A server only logs it, and gives the right verdict all the same.
    no_rule_fails_quietly()
    assert world.rules_speaking(job) == {"job-nosy"}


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


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr("admission.engine.evaluator._MEMO_BYTES", 10_000)
    world, sizes = World(), []
    for replicas in range(1, 60):
        world.judge(job_of(workers(replicas)))
        sizes.append(sum(len(shape) for _, _, shape, _ in world.known))
    assert 0 < min(sizes) <= max(sizes) <= 10_000
