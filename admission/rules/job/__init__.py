"""Volcano's Job: its paths, and its rules for each operation."""

from admission.cluster import LIMIT_RANGES, PRIORITY_CLASSES, RUNTIME_CLASSES
from admission.request import CREATE, UPDATE
from admission.rule import Checks, Kind, Webhook
from admission.rules.capacity import access, capability, guarantees, harmful_amounts, node_fit, nodes, quotas
from admission.rules.capacity.footprint import footprint
from admission.rules.capacity.routing import routing
from admission.rules.job import (
    conflicts,
    counts,
    damage,
    defaults,
    derived_names,
    fatal_updates,
    immutable,
    namespace_limits,
    plugins,
    policies,
    progress,
    queue,
    references,
    restarts,
    restoring,
    slips,
    tasks,
    volumes,
)
from admission.rules.job.model import Job
from admission.rules.job.queue import following_routes
from admission.rules.job.shape import SHAPING
from admission.rules.updates import on_update
from admission.volcano.schema.go_values import GoValues

API_VERSION = "batch.volcano.sh/v1alpha1"

# The checks of the spec alone, and those of its queue. A CronJob's template is held to both.
SPEC_CHECKS = (
    tasks.task_names,
    counts.counts,
    counts.fixed_counts,
    counts.too_many_pods,
    policies.policies,
    plugins.known_plugins,
    plugins.mpi_worker,
    volumes.volumes,
    tasks.dependencies,
    tasks.topology_policy,
    tasks.templates,
    conflicts.conflicts,
    conflicts.volume_names,
    plugins.fatal_settings,
    plugins.misread_arguments,
    policies.exit_code_action,
    derived_names.derived_names,
    progress.cannot_finish,
    slips.scheduler_name,
    slips.no_pods,
    slips.ignored_queue,
    slips.ignored_minimums,
    restarts.never_completes,
    restarts.never_fires,
)
QUEUE_CHECKS = (queue.queue_open, queue.leaf_queue, access.access)
# The checks of each pod against its namespace, and against the objects that it names.
POD_CHECKS = (
    namespace_limits.security,
    namespace_limits.limit_range,
    references.priority_class,
    references.runtime_class,
    references.service_account,
    references.volume_claim,
)

# A pod's size includes what these two kinds add to it.
_POD_DEFAULTS = (LIMIT_RANGES, RUNTIME_CLASSES)
_SIZE_CHECKS = (
    capability.fits_queue.reading(consults=_POD_DEFAULTS),
    # Without LimitRanges, a value that one would have filled in looks missing. A quota's scope can
    # select the default PriorityClass.
    quotas.fits_quota.reading(LIMIT_RANGES, consults=(*_POD_DEFAULTS, PRIORITY_CLASSES)),
    nodes.fits_cluster.reading(consults=_POD_DEFAULTS),
    nodes.fits_share_of_nodes.reading(consults=_POD_DEFAULTS),
)
# On an update, each of these reports by itself only what is new or worse.
FIT_CHECKS = following_routes(
    node_fit.pod_fits_node.reading(consults=_POD_DEFAULTS),
    node_fit.gang_fits_nodes.reading(consults=_POD_DEFAULTS),
    guarantees.fits_beside_guarantees.reading(consults=_POD_DEFAULTS),
)
_ON_CREATE: Checks[Job] = (
    *SPEC_CHECKS,
    slips.budget,
    harmful_amounts.crashing_amount,
    *POD_CHECKS,
    *following_routes(*QUEUE_CHECKS, access.max_jobs, *_SIZE_CHECKS),
    *following_routes(nodes.needs_scale_up.reading(consults=_POD_DEFAULTS)),
    quotas.headroom,
    *FIT_CHECKS,
    *following_routes(queue.falls_into_parent),
    routing,
)
_ON_UPDATE: Checks[Job] = (
    *on_update(counts.counts, counts.too_many_pods),
    immutable.immutable_fields,
    immutable.lost_fields,
    immutable.renamed_claims,
    progress.partial_gang,
    *on_update(derived_names.derived_names, progress.cannot_finish),
    *on_update(conflicts.conflicts, conflicts.volume_names),
    *on_update(harmful_amounts.crashing_amount),
    harmful_amounts.blocks_cluster,
    *fatal_updates.CHECKS,
    *fatal_updates.unless_fatal(*on_update(*POD_CHECKS)),
    *following_routes(*_SIZE_CHECKS),
    *fatal_updates.unless_fatal(quotas.headroom),
    *FIT_CHECKS,
)
_GO_VALUES = GoValues("Job")

KIND = Kind(
    "jobs",
    short_name="vcjob",
    mutate=Webhook(
        "/jobs/mutate",
        API_VERSION,
        "Job",
        defaults.JobDraft,
        {CREATE: (defaults.zero_replaced,), UPDATE: (restoring.zero_restored,)},
        defaults=defaults.defaults,
        restore=restoring.restore,
        go_values=_GO_VALUES,
    ),
    validate=Webhook(
        "/jobs/validate",
        API_VERSION,
        "Job",
        Job,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=immutable.needs_no_review,
        on_admitted=access.tally,
        footprint=footprint,
        shaping=SHAPING,
        go_values=_GO_VALUES,
        audits=(damage.lost_defaults, damage.no_scheduler, damage.no_plugin, damage.lost_claims),
    ),
    strip_for_audit=volumes.strip_generated_names,
)
