"""The advice on Jobs, and on the same Jobs as a CronJob's template."""

from dataclasses import replace

from loadtests.objects import job, task
from tests.rules.advice.rows import GONE, HERE, offered, rows_for
from tests.rules.job_examples import BOTH_TIERS, CLAIM, RESTART, after, partitions, with_cpu, with_task
from tests.rules.job_pod_examples import claim, priority_class
from tests.rules.other_examples import cron_job

USE = "; use (.*)$"
OLDEST = {"volcano_version": (1, 8)}
NAME, TASK, POLICY = "metadata.name", "spec.tasks[0]", "spec.policies[0]"
CPU = f"{HERE}.{{}}.cpu"
CHAINED = [task("a", 3), after("b", "a")]
VOLUME = {"mountPath": "/a", "volumeClaim": CLAIM}

types = rows_for("field-types")
names = rows_for("job-names")
counts = rows_for("job-counts")
policies = rows_for("job-policies")
plugins = rows_for("job-plugins")
volumes = rows_for("job-volumes")
dependencies = rows_for("job-dependencies")
derived = rows_for("job-derived-names")
fatal = rows_for("job-plugin-fatal")
arguments = rows_for("job-plugin-arguments")
zero = rows_for("job-zero-replaced")
finish = rows_for("job-cannot-finish")
cron_name = rows_for("cronjob-name")


def of_length(length):
    return "j" * length


def flag(name, *others):
    return {HERE: lambda value: [*others, f"--{name}={value}"]}


def named(*tasks, **spec):
    return job(tasks=[task(name) for name in tasks], **spec)


def split(replicas, *policy, least=0, **fields):
    return with_task(replicas=replicas, partitionPolicy=partitions(*policy, minPartitions=least), **fields)


FEWER_PARTITIONS = {f"{TASK}.partitionPolicy.minPartitions": offered, f"{TASK}.minAvailable": GONE}

# The advice on a Job's spec, which has to hold in a CronJob's template too.
SPEC_ROWS = [
    names(job(tasks=[]), "add at least one", {HERE: [task()]}),
    names(named("a", "a"), "rename one", {HERE: "b"}, {f"{TASK}.name": "b"}),
    names(named("t" * 60), "shorten the Job's or task's name", {HERE: "t"}),
    counts(job(minAvailable=-1), USE),
    counts(job(minAvailable=-1, tasks=CHAINED), USE),
    counts(job(minAvailable=-1, tasks=[task(replicas=0)]), USE),
    counts(job(minAvailable=9, tasks=CHAINED), r"write minAvailable: (\d+)"),
    counts(job(minAvailable=9, tasks=[task(replicas=0)]), r"write minAvailable: (\d+)"),
    counts(with_task(replicas=-1), "use (0 or more)$"),
    counts(with_task(replicas=-1, minAvailable=2), USE),
    counts(job(minAvailable=1, tasks=[task(replicas=4, minAvailable=-1)]), USE),
    counts(with_task(replicas=4, minAvailable=5), r"task's 4 replicas; write minAvailable: (\d+)"),
    counts(job(maxRetry=-1), USE),
    counts(with_task(maxRetry=-1), USE),
    counts(job(ttlSecondsAfterFinished=-1), USE),
    counts(job(networkTopology=BOTH_TIERS), "keep one", *({f"{HERE}.{key}": GONE} for key in BOTH_TIERS)),
    counts(split(-1, 2, 3, least=1), f"negative{USE}"),
    counts(split(6, 2, 3, least=1, minAvailable=-1), f"times 3{USE}"),
    counts(split(6, 0, 3), USE),
    counts(split(6, 2, 0), USE),
    counts(split(6, 0, 4), "such that", {HERE: 2, f"{TASK}.partitionPolicy.partitionSize": 3}),
    counts(split(5, 2, 3), USE),
    counts(split(6, 2, 3, least=1, minAvailable=4), USE),
    counts(
        split(6, 2, 3, least=3), r"replicas; lower partitionPolicy.minPartitions to (\d+)", FEWER_PARTITIONS
    ),
    counts(split(6, 2, 3, least=3, minAvailable=6), r"minPartitions to (\d+)", FEWER_PARTITIONS),
    policies(job(runningEstimate="2 days"), "such as (.*)"),
    policies(job(policies=[{"event": "*", "timeout": "5", **RESTART}]), "such as (.*)"),
    policies(job(policies=[RESTART]), "add one", {f"{HERE}.event": "PodFailed"}, {f"{HERE}.exitCode": 1}),
    policies(
        job(policies=[{"event": "*", "exitCode": 1, **RESTART}]),
        "an entry of its own",
        {"spec.policies": [{"event": "*", **RESTART}, {"exitCode": 1, **RESTART}]},
    ),
    policies(
        job(policies=[{"exitCode": 0, **RESTART}]),
        "use the event (.*)",
        {HERE: GONE, f"{POLICY}.event": offered},
    ),
    policies(job(policies=[{"exitCode": 3, **RESTART}] * 2), "keep one", {POLICY: GONE}),
    policies(job(policies=[{"event": "Unknown", **RESTART}] * 2), "keep one", {POLICY: GONE}),
    policies(
        job(policies=[{"events": ["*", "PodFailed"], **RESTART}]),
        "remove it, or the others",
        *({f"{HERE}.events[{index}]": GONE} for index in (0, 1)),
    ),
    policies(job(policies=[{"event": "*", "action": "RestartTask"}]), USE, settings=OLDEST),
    *(
        policies(job(policies=[policy]), "is none of (.*)", settings={"volcano_version": (1, minor)})
        for policy in ({"event": "Failed", **RESTART}, {"event": "*", "action": "Restart"})
        for minor in (8, 10, 11, 14, 15)
    ),
    *(
        plugins(
            named("master", "worker", "head", plugins={"horovod": []}),
            "it has (.*)",
            {"spec.plugins": lambda name: {name: [], "svc": [], "ssh": []}},
            settings={"volcano_version": (1, minor)},
        )
        for minor in (8, 12, 15)
    ),
    plugins(named("a", "b", plugins={"mpi": []}), "set --master to one of (.*)", flag("master")),
    rows_for("job-mpi-worker")(
        named("master", "b", plugins={"mpi": []}),
        "set --worker to one of (.*)",
        flag("worker"),
        settings=OLDEST,
    ),
    fatal(named("a", "b", plugins={"ray": []}), "set --head to one of (.*)", flag("head")),
    fatal(named("master", plugins={"pytorch": ["--port=70000"]}), USE, flag("port")),
    fatal(named("head", plugins={"ray": ["--port=8265"]}), "must differ", {HERE: ["--port=8266"]}),
    volumes(job(volumes=[{"volumeClaim": CLAIM}]), "say where to mount", {HERE: "/a"}),
    volumes(job(volumes=[VOLUME] * 2), "change one", {HERE: "/b"}),
    volumes(
        job(volumes=[VOLUME | {"volumeClaimName": "a"}]),
        "needs exactly one",
        *({f"{HERE}.{key}": GONE} for key in ("volumeClaim", "volumeClaimName")),
        cluster=(claim("a"),),
    ),
    dependencies(job(minAvailable=1, tasks=[task("a"), after("b", "x")]), "tasks are (.*)"),
    dependencies(job(tasks=[after("a", "x")]), "remove this entry", {HERE: GONE}),
    dependencies(
        job(minAvailable=1, tasks=[after("a", "b"), after("b", "a")]), "remove one link", {HERE: GONE}
    ),
    *(
        rows_for("job-topology-policy")(
            with_cpu("restricted", **resources),
            r"request and limit to (\d+)",
            {CPU.format("requests"): offered, CPU.format("limits"): offered},
        )
        for resources in ({}, {"requests": {"cpu": "1500m"}, "limits": {"cpu": "1500m"}})
    ),
    derived(job(queue="q" * 64), "use another", {HERE: "default"}),
]


def _in_cron_job(row):
    def moved(path):
        return path.replace("spec.", "spec.jobTemplate.spec.", 1) if path.startswith("spec.") else path

    ways = tuple({moved(path): value for path, value in way.items()} for way in row.ways)
    return replace(row, rule="cronjob-template", obj=cron_job(job_spec=row.obj["spec"]), ways=ways)


def scaled(replicas, name="train", **spec):
    return job(name, tasks=[task(replicas=replicas)], **spec)


ROWS = [
    *SPEC_ROWS,
    *(_in_cron_job(row) for row in SPEC_ROWS if "volcano_version" not in row.settings),
    types(with_task(name=7), "put it in quotes", {HERE: "7"}),
    derived(job("a.b", plugins={"svc": []}), "use '(-)'", {HERE: lambda dash: f"a{dash}b"}),
    derived(job("1a", plugins={"svc": []}), "start with a letter", {HERE: "a1"}),
    *(
        derived(job("j" * 63, **spec), r"at most (\d+) characters", {HERE: of_length})
        for spec in ({"plugins": {"ssh": []}}, {"volumes": [VOLUME]})
    ),
    derived(scaled(1000, "j" * 63, plugins={"svc": []}), r"at most (\d+) characters", {HERE: of_length}),
    derived(scaled(11, "j" * 54, plugins={"svc": []}), "shorten a name", {HERE: "w"}, {NAME: "j"}),
    derived(
        scaled(11, "j" * 54, plugins={"svc": []}, minAvailable=1),
        r"keep to (\d+) replicas",
        {f"{TASK}.replicas": offered},
        old=scaled(2, "j" * 54, plugins={"svc": []}, minAvailable=1),
    ),
    arguments(named("a", plugins={"pytorch": []}), "set --master to one of (.*)", flag("master")),
    arguments(job(plugins={"ssh": ["--ssh-port=0"]}), "is not (.*), so", flag("ssh-port")),
    arguments(
        job(plugins={"ssh": ["--ssh-public-key=a"]}),
        "give both or neither",
        {HERE: []},
        {HERE: ["--ssh-public-key=a", "--ssh-private-key=b"]},
    ),
    rows_for("job-exit-code-action")(
        job(policies=[{"exitCode": 3, "action": "Restart"}]), "is none of (.*), so", settings=OLDEST
    ),
    zero(job(maxRetry=0), r"holds is (\d+)"),
    zero(with_task(maxRetry=0), r"holds is (\d+)"),
    zero(scaled(2, minAvailable=0), r"holds is (\d+)"),
    zero(scaled(2, minAvailable=0), r"holds is (\d+)", old=scaled(2)),
    finish(job(tasks=CHAINED), USE),
    finish(job(minAvailable=0, tasks=[task("a"), after("b", "a")]), USE),
    finish(job(minAvailable=4, tasks=CHAINED), USE, old=job(minAvailable=3, tasks=CHAINED)),
    rows_for("job-partial-gang")(scaled(4), r"write minAvailable: (\d+)", old=scaled(2)),
    rows_for("job-partial-gang")(
        job(minAvailable=1, tasks=CHAINED),
        r"to wait for all, write minAvailable: (\d+)",
        old=job(minAvailable=1, tasks=[task("a", 2), after("b", "a")]),
    ),
    rows_for("job-immutable", cluster=(priority_class("high"),))(
        scaled(2, maxRetry=5),
        "only minAvailable, priorityClassName, and tasks' replicas and minAvailable can",
        {
            HERE: GONE,
            "spec.minAvailable": 3,
            "spec.priorityClassName": "high",
            f"{TASK}.replicas": 4,
            f"{TASK}.minAvailable": 3,
        },
        old=scaled(2),
    ),
    cron_name(cron_job("n" * 53), r"keep to (\d+)", {HERE: of_length}),
    cron_name(cron_job("n" * 60, {"volumes": [VOLUME]}), r"keep to (\d+)", {HERE: of_length}),
    rows_for("cronjob-schedule")(cron_job(timeZone="Local"), "such as (.*)"),
    rows_for("cronjob-schedule")(
        cron_job(schedule="CRON_TZ=UTC 0 3 * * *"),
        "put that in spec.timeZone",
        {HERE: "0 3 * * *", "spec.timeZone": "UTC"},
    ),
]
