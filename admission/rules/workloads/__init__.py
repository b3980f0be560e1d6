"""Other projects' workloads, such as Deployments: their paths and their rules, nearly all warnings."""

from dataclasses import replace
from functools import partial

from admission import kinds
from admission.engine import CREATE, UPDATE, Checks, Kind, Webhook, checks_in
from admission.kinds import ApiKind
from admission.rules import job
from admission.rules.capacity import access, capability, nodes, quotas
from admission.rules.capacity.routing import routing
from admission.rules.job.queue import falls_into_parent, following_routes
from admission.rules.units import memory_unit
from admission.rules.updates import on_update
from admission.rules.workloads import builtin, checks, operators, queue_choice, ray_cap, reservation, spark
from admission.rules.workloads.as_job import needs_no_review, on_plan, on_workload, unless_queue_stays
from admission.rules.workloads.model import PlanReader, Workload
from admission.volcano.job import Job

_SHARED: Checks[Job] = (
    *job.QUEUE_CHECKS,
    access.max_jobs,
    capability.fits_queue,
    quotas.fits_quota,
    nodes.fits_cluster,
    nodes.needs_scale_up,
    *job.FIT_CHECKS,
    *job.TOPOLOGY_CHECKS,
    memory_unit,
    routing,
)
_SHARED_RULES = {check.rule for check in _SHARED}
# They are taken from the Job's own list, where each has the caches that it needs for a Job.
_JOB_CHECKS = [
    check
    for check in job.KIND.validate.checks[CREATE]
    if check.rule in _SHARED_RULES and check.find is not falls_into_parent.find
]


def _kind(kind: ApiKind, read: PlanReader, path_prefix: str = "") -> Kind:
    """A workload's kind, whose objects `read` turns into plans."""
    on_create = (
        *(on_workload(read, check) for check in _JOB_CHECKS),
        *(on_plan(read, check) for check in (*following_routes(*checks_in(reservation)), *checks_in(checks))),
        on_plan(read, queue_choice.without_our_scheduler, for_any_scheduler=True),
    )
    lasting = on_update(*(check for check in on_create if not check.new_work_only), lists_can_shift=True)
    updates = (
        *(unless_queue_stays(read, check) for check in lasting),
        on_plan(read, queue_choice.queue_fixed),
    )
    webhook = Webhook(
        kind,
        Workload,
        {CREATE: on_create, UPDATE: updates},
        exempt=partial(needs_no_review, read),
        path_prefix=path_prefix,
    )
    return Kind(webhook)


def _ray_job() -> Kind:
    """The RayJob, whose check of max-jobs refuses where the other kinds' only warns."""
    kind = _kind(operators.RAY_JOB, operators.ray_job)
    checks = {
        operation: (*(check for check in listed if check.rule is not access.max_jobs.rule), ray_cap.max_jobs)
        for operation, listed in kind.validate.checks.items()
    }
    return replace(kind, validate=replace(kind.validate, checks=checks, brings=ray_cap.tally))


KINDS = (
    _kind(kinds.DEPLOYMENT, builtin.deployment),
    _kind(kinds.STATEFUL_SET, builtin.stateful_set),
    _kind(kinds.BATCH_JOB, builtin.job, "batch"),
    _kind(kinds.BATCH_CRON_JOB, builtin.cron_job, "batch"),
    *(
        _kind(kind, read, "training" if kind is operators.TRAINING_MPI_JOB else "")
        for kind, read in operators.READERS.items()
        if kind is not operators.RAY_JOB
    ),
    _ray_job(),
    _kind(
        ApiKind("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications"), spark.application
    ),
)
