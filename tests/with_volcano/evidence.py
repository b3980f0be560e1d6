"""What the tests share that hold a rule's verdict against what the real controller does."""

from loadtests import objects
from tests.builders import BUILT_IN
from tests.reviewing import Judge

JOBS = ("batch.volcano.sh/v1alpha1", "Job")
# The controller ends a Job after this many retries, 5 ms apart and doubling: 2.6 s, where its default of 15
# takes 164 s. Each worker's retries are also held to 10 a second, hence more workers. It logs errors at 2.
IMPATIENT = ("--max-requeue-num=9", "--worker-threads=16", "-v=2")


def job(name, plugins=None, tasks=("worker",), **spec):
    """A task is given whole, or by its name."""
    whole = [objects.task(task) if isinstance(task, str) else task for task in tasks]
    return objects.job(name, tasks=whole, plugins=plugins or {}, **spec)


def verdict(version, obj, cluster=BUILT_IN):
    """The IDs of the rules that refuse a new object, and of those that warn, in their default modes."""
    judge = Judge(cluster, volcano_version=tuple(map(int, version.split(".")[:2])))
    warnings = []
    if obj["kind"] == "Job":
        defaulted = judge("/jobs/mutate", obj)
        obj, warnings = defaulted.obj, list(defaulted.verdict.warnings)
    found = judge(f"/{obj['kind'].lower()}s/validate", obj).verdict
    return {p.rule for p in found.refusals}, {p.rule for p in (*warnings, *found.warnings)}


def cron_job(name, **job_spec):
    template = {"spec": objects.job(**job_spec)["spec"]}
    spec = {"schedule": "@every 1s", "concurrencyPolicy": "Forbid", "jobTemplate": template}
    return objects.job(name) | {"kind": "CronJob", "spec": spec}


def flow_object(kind, name, spec):
    return {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}
