"""The one table of what each path does: its kind, operations, defaults, rules and the caches they read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from admission.cluster import (
    CLAIMS,
    JOBS,
    LIMIT_RANGES,
    NAMESPACES,
    NODES,
    POD_GROUPS,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
    SCHEDULER_CONFIGS,
    Cache,
    Cluster,
)
from admission.patch import Add
from admission.request import CREATE, DELETE, UPDATE, Request
from admission.rules import cronjob, hypernode, jobflow
from admission.rules.capacity import access, capability, nodes, quotas
from admission.rules.capacity.gang import Work
from admission.rules.job import (
    counts,
    damage,
    derived_names,
    immutable,
    plugins,
    policies,
    progress,
    restoring,
    tasks,
    volumes,
)
from admission.rules.job import defaults as job_defaults
from admission.rules.job import queue as job_queue
from admission.rules.job.model import Job
from admission.rules.pod import checks as pod_checks
from admission.rules.pod import defaults as pod_defaults
from admission.rules.pod.model import Pod
from admission.rules.podgroup import checks as group_checks
from admission.rules.podgroup import defaults as group_defaults
from admission.rules.podgroup.model import PodGroup, PodGroupDraft
from admission.rules.queue import annotations as queue_annotations
from admission.rules.queue import changes, deletion, nesting, resources, tree
from admission.rules.queue import defaults as queue_defaults
from admission.rules.queue import restoring as queue_restoring
from admission.rules.queue.model import Queue
from admission.rules.updates import Find, brought_in, spec_unchanged
from admission.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Check(Generic[T]):
    rule: str
    find: Find[T]
    # The caches that it can't run without.
    reads: tuple[Cache[Any], ...] = ()
    # Those that it does without while they are empty.
    consults: tuple[Cache[Any], ...] = ()
    # Those that it reads if they are watched for another path, and may be listed.
    follows: tuple[Cache[Any], ...] = ()
    # Until its caches are filled it is skipped, where another check would hold the review back.
    best_effort: bool = False
    # It weighs new work against the work that exists, so it says nothing true of a stored object.
    new_work_only: bool = False
    # Whether the flags leave it anything to do. If not, its caches are not filled for it.
    applies: Callable[[Settings], bool] = lambda settings: True


@dataclass(frozen=True, slots=True)
class Webhook(Generic[T]):
    path: str
    api_version: str
    kind: str
    view: type[T]
    # The operations that it acts on -> their checks. Any other operation is admitted as it is.
    checks: Mapping[str, tuple[Check[T], ...]]
    # Requests that are admitted unchecked.
    exempt: Callable[[Request[T], Cluster], bool] | None = None
    defaults: Callable[[Request[T], Cluster], list[Add]] | None = None
    defaults_read: tuple[Cache[Any], ...] = ()
    # Whether the defaults depend on an object that should be in `defaults_read`, and isn't yet.
    awaits: Callable[[Request[T], Cluster], bool] | None = None
    # Told of each create that is admitted for real. It is the one thing here that changes the view.
    on_admitted: Callable[[Request[T], Cluster], None] | None = None
    # Checks of a stored object as it is, which only `audit` and `check` run.
    audits: tuple[Check[T], ...] = ()


def _on_update(*checks: Check[T], lists_can_shift: bool = False) -> tuple[Check[T], ...]:
    return tuple(replace(c, find=brought_in(c.find, lists_can_shift=lists_can_shift)) for c in checks)


Patcher = Callable[[Request[T], Cluster], list[Add]]


def _by_operation(create: Patcher[T], update: Patcher[T]) -> Patcher[T]:
    return lambda request, cluster: (create if request.old is None else update)(request, cluster)


_BATCH = "batch.volcano.sh/v1alpha1"
_SCHEDULING = "scheduling.volcano.sh/v1beta1"

_JOB_COUNTS = Check("job-counts", counts.counts)
_JOB_SCALE = (
    Check("job-derived-names", derived_names.derived_names),
    Check("job-cannot-finish", progress.cannot_finish),
)
_JOB_SPEC = (
    Check("job-names", tasks.task_names),
    _JOB_COUNTS,
    Check("job-counts", counts.fixed_counts),
    Check("job-policies", policies.policies),
    Check("job-plugins", plugins.known_plugins),
    Check("job-mpi-worker", plugins.mpi_worker),
    Check("job-volumes", volumes.volumes),
    Check("job-dependencies", tasks.dependencies),
    Check("job-topology-policy", tasks.topology_policy),
    Check("job-pod-template", tasks.templates),
    Check("job-plugin-fatal", plugins.fatal_settings),
    Check("job-plugin-arguments", plugins.misread_arguments),
    Check("job-exit-code-action", policies.exit_code_action),
    *_JOB_SCALE,
)
_JOB_QUEUE = (
    Check("job-queue-open", job_queue.queue_open, (QUEUES,)),
    Check("job-leaf-queue", job_queue.leaf_queue, (QUEUES,)),
)
_ACCESS = Check("queue-access", access.access, (QUEUES,))
_POD_DEFAULTS = (LIMIT_RANGES, RUNTIME_CLASSES)


def _size_checks(reads: tuple[Cache[Any], ...], consults: tuple[Cache[Any], ...]) -> list[Check[Any]]:
    def check(rule: str, find: Find[Work], *caches: Cache[Any]) -> Check[Any]:
        return Check(rule, find, (SCHEDULER_CONFIGS, *caches, *reads), consults, best_effort=True)

    return [
        check("fits-queue", capability.fits_queue, QUEUES),
        check("fits-quota", quotas.fits_quota, QUOTAS),
        replace(check("fits-cluster", nodes.fits_cluster), applies=lambda s: bool(s.root_capacity.figures)),
        replace(
            check("fits-cluster", nodes.fits_cluster, NODES), applies=lambda s: bool(s.root_capacity.share)
        ),
        check("gang-needs-scale-up", nodes.needs_scale_up, NODES, QUEUES),
    ]


def _by_namespace(*checks: Check[Any]) -> list[Check[Any]]:
    """With --namespace-queues, a Job for `default` runs in the queue that its namespace names."""
    return [variant for check in checks for variant in _routing_variants(check)]


def _routing_variants(check: Check[Any]) -> list[Check[Any]]:
    if QUEUES not in check.reads:
        return [check]
    routed = replace(check, consults=(*check.consults, NAMESPACES), follows=(NAMESPACES,))
    return [
        replace(routed, applies=lambda s: s.namespace_queues and check.applies(s)),
        replace(check, applies=lambda s: not s.namespace_queues and check.applies(s)),
    ]


def _sparing_jobs(*checks: Check[Any]) -> list[Check[Any]]:
    """These let a Job's own PodGroup by, which they tell by the Jobs wherever those are watched."""
    return [replace(check, follows=(JOBS,)) for check in checks]


_JOB_SIZE = [
    # Without LimitRanges, a value that one would have filled in looks missing.
    replace(check, reads=(*check.reads, LIMIT_RANGES)) if check.rule == "fits-quota" else check
    for check in _size_checks((), _POD_DEFAULTS)
]
# Only the Jobs tell a stand-alone PodGroup from a Job's own.
_GROUP_SIZE = _size_checks((JOBS,), ())
_HEADROOM = Check(
    "quota-headroom",
    quotas.headroom,
    (SCHEDULER_CONFIGS, QUOTAS, JOBS),
    _POD_DEFAULTS,
    best_effort=True,
    new_work_only=True,
)
_MAX_JOBS = Check(
    "queue-max-jobs", access.max_jobs, (QUEUES, JOBS, POD_GROUPS), best_effort=True, new_work_only=True
)
_GROUP_TOPOLOGY = Check("podgroup-topology", group_checks.network_topology)
_GROUP_QUEUE_OPEN, *_GROUP_GUARDS = (
    *_sparing_jobs(
        Check("podgroup-queue-open", group_checks.queue_open, (QUEUES,)),
        Check("podgroup-leaf-queue", group_checks.leaf_queue, (QUEUES,)),
        _ACCESS,
    ),
    _MAX_JOBS,
)
_QUEUE_ADDED = (
    Check("queue-access", access.access_annotation),
    Check("queue-max-jobs", access.max_jobs_annotation),
    Check("queue-root-capability", capability.root_capability, (SCHEDULER_CONFIGS, QUEUES), best_effort=True),
)
_QUEUE_SPEC = (
    Check("queue-weight", resources.weight),
    Check("queue-quantities", resources.quantities),
    Check("queue-resource-order", resources.resource_order),
    Check("queue-hierarchy", queue_annotations.hierarchy_weights),
    Check("queue-hierarchy", queue_annotations.hierarchy_leaf, (QUEUES,)),
    Check("queue-parent", tree.parent, (QUEUES,)),
    Check("queue-cycle", tree.cycle, (QUEUES,)),
    Check("queue-subtree-depth", tree.subtree_depth, (QUEUES,)),
    Check("queue-nested-capability", nesting.nested_capability, (QUEUES,), (SCHEDULER_CONFIGS,)),
    Check("queue-children-sums", nesting.children_sums, (QUEUES,), (SCHEDULER_CONFIGS,)),
    Check(
        "queue-tree-stops-scheduler",
        nesting.stopping_tree,
        (QUEUES,),
        (SCHEDULER_CONFIGS,),
        applies=nesting.tree_can_stop_scheduler,
    ),
)
_CRON_SPEC = (Check("cronjob-schedule", cronjob.schedule), Check("cronjob-name", cronjob.name))
_CRON_TEMPLATE = (
    Check("cronjob-template", cronjob.template(*((c.rule, c.find) for c in _JOB_SPEC))),
    # The queue can be mended before the next firing, so trouble with it only warns.
    *_by_namespace(
        Check(
            "cronjob-template",
            cronjob.template(*((c.rule, c.find) for c in (*_JOB_QUEUE, _ACCESS)), advisory=True),
            (QUEUES,),
            best_effort=True,
        )
    ),
)
_FLOW_GRAPH = Check("jobflow-dependencies", jobflow.dependencies)
_FLOW_NAMES = Check("jobflow-duplicate-name", jobflow.duplicate_name)
_MEMBERS = Check("hypernode-members", hypernode.members)

_WEBHOOKS: tuple[Webhook[Any], ...] = (
    Webhook(
        "/jobs/mutate",
        _BATCH,
        "Job",
        job_defaults.JobDraft,
        {
            CREATE: (Check("job-zero-replaced", job_defaults.zero_replaced),),
            UPDATE: (Check("job-zero-replaced", restoring.zero_restored),),
        },
        defaults=_by_operation(job_defaults.defaults, restoring.restore),
    ),
    Webhook(
        "/jobs/validate",
        _BATCH,
        "Job",
        Job,
        {
            CREATE: (*_JOB_SPEC, *_by_namespace(*_JOB_QUEUE, _ACCESS, _MAX_JOBS, *_JOB_SIZE), _HEADROOM),
            UPDATE: (
                *_on_update(_JOB_COUNTS),
                Check("job-immutable", immutable.immutable_fields),
                Check("job-update-loss", immutable.lost_fields),
                Check("job-update-loss", immutable.renamed_claims),
                Check("job-partial-gang", progress.partial_gang),
                *_on_update(*_JOB_SCALE),
                # A Job that is updated may have its pods already, so nothing is said of their creation.
                *_by_namespace(*(check for check in _JOB_SIZE if check.rule != "gang-needs-scale-up")),
                _HEADROOM,
            ),
        },
        exempt=immutable.needs_no_review,
        audits=(
            Check("job-damaged", damage.lost_defaults),
            Check("job-damaged", damage.lost_claims, consults=(CLAIMS,)),
        ),
        on_admitted=access.tally,
    ),
    Webhook(
        "/podgroups/mutate",
        _SCHEDULING,
        "PodGroup",
        PodGroupDraft,
        {CREATE: (), UPDATE: ()},
        defaults=_by_operation(group_defaults.defaults, group_defaults.restore),
        defaults_read=(NAMESPACES,),
        awaits=group_defaults.namespace_unknown,
    ),
    Webhook(
        "/podgroups/validate",
        _SCHEDULING,
        "PodGroup",
        PodGroup,
        {
            CREATE: (
                _GROUP_TOPOLOGY,
                _GROUP_QUEUE_OPEN,
                *_GROUP_GUARDS,
                *_GROUP_SIZE,
                _HEADROOM,
            ),
            UPDATE: (
                *_on_update(_GROUP_TOPOLOGY, lists_can_shift=True),
                _GROUP_QUEUE_OPEN,
                *_on_update(*_GROUP_GUARDS),
                *(check for check in _GROUP_SIZE if check.rule != "gang-needs-scale-up"),
                _HEADROOM,
            ),
        },
        exempt=group_checks.needs_no_review,
        on_admitted=access.tally,
    ),
    Webhook(
        "/queues/mutate",
        _SCHEDULING,
        "Queue",
        Queue,
        {CREATE: (), UPDATE: ()},
        defaults=_by_operation(queue_defaults.defaults, queue_restoring.restore),
    ),
    Webhook(
        "/queues/validate",
        _SCHEDULING,
        "Queue",
        Queue,
        {
            CREATE: (*_QUEUE_SPEC, *_QUEUE_ADDED),
            UPDATE: (
                *_on_update(*_QUEUE_SPEC),
                Check("queue-root-protection", resources.root_protection),
                Check("queue-update-loss", queue_restoring.lost_annotations),
                *_on_update(*_QUEUE_ADDED),
            ),
            DELETE: (
                Check("queue-delete", deletion.in_use),
                Check("queue-delete-parent", deletion.has_children, (QUEUES,)),
                Check(
                    "queue-delete-unfinished",
                    deletion.has_unfinished_work,
                    (POD_GROUPS,),
                    best_effort=True,
                ),
            ),
        },
        exempt=changes.scheduler_resizes_root,
    ),
    Webhook("/pods/mutate", "v1", "Pod", Pod, {CREATE: ()}, defaults=pod_defaults.defaults),
    Webhook(
        "/pods/validate",
        "v1",
        "Pod",
        Pod,
        {
            CREATE: (
                Check("pod-budget", pod_checks.budget),
                Check("pod-budget-in-group", pod_checks.budget_in_group),
                Check("pod-group-exists", pod_checks.group_exists, (POD_GROUPS,)),
                Check("pod-queue-open", pod_checks.queue_open, (POD_GROUPS, QUEUES)),
            )
        },
        exempt=pod_checks.for_another_scheduler,
    ),
    Webhook(
        "/cronjobs/validate",
        _BATCH,
        "CronJob",
        cronjob.CronJob,
        {
            CREATE: (*_CRON_SPEC, *_CRON_TEMPLATE),
            UPDATE: (
                *_on_update(*_CRON_SPEC),
                *(replace(check, find=cronjob.template_changes(check.find)) for check in _CRON_TEMPLATE),
            ),
        },
        exempt=spec_unchanged,
    ),
    Webhook(
        "/jobflows/validate",
        "flow.volcano.sh/v1alpha1",
        "JobFlow",
        jobflow.JobFlow,
        {
            CREATE: (_FLOW_GRAPH, _FLOW_NAMES),
            UPDATE: _on_update(_FLOW_GRAPH, _FLOW_NAMES, lists_can_shift=True),
        },
        exempt=spec_unchanged,
    ),
    Webhook(
        "/hypernodes/validate",
        "topology.volcano.sh/v1alpha1",
        "HyperNode",
        hypernode.HyperNode,
        {CREATE: (_MEMBERS,), UPDATE: _on_update(_MEMBERS, lists_can_shift=True)},
        exempt=spec_unchanged,
    ),
)
WEBHOOKS = {webhook.path: webhook for webhook in _WEBHOOKS}
