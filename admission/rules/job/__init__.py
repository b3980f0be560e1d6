"""Volcano's Job: its paths, and its rules for each operation."""

from admission import kinds
from admission.cluster import LIMIT_RANGES, PRIORITY_CLASSES, RUNTIME_CLASSES
from admission.engine import CREATE, UPDATE, Checks, Kind, Webhook, checks_in
from admission.rules import budgets, units
from admission.rules.capacity import (
    access,
    capability,
    guarantees,
    harmful_amounts,
    hyper_nodes,
    node_fit,
    nodes,
    quotas,
)
from admission.rules.capacity.footprint import footprint
from admission.rules.capacity.routing import routing
from admission.rules.job import (
    conflicts,
    counts,
    damage,
    defaults,
    derived_names,
    exit_codes,
    fatal_updates,
    immutable,
    marks,
    namespace_limits,
    plugin_arguments,
    plugins,
    policies,
    progress,
    queue,
    references,
    restarts,
    restoring,
    slips,
    task_names,
    tasks,
    volumes,
)
from admission.rules.job.queue import following_routes
from admission.rules.job.shape import SHAPING
from admission.rules.updates import on_update
from admission.volcano.job import Job

# The checks of the spec alone, and those of its queue. A CronJob's template is held to both.
SPEC_CHECKS = (
    *checks_in(task_names, counts, policies, plugins, volumes, tasks),
    *checks_in(conflicts, plugin_arguments, exit_codes, derived_names, progress, slips, restarts, units),
)
QUEUE_CHECKS = (queue.queue_open, queue.leaf_queue, access.access)
# The checks of each pod against its namespace, and against the objects that it names.
POD_CHECKS = checks_in(namespace_limits, references)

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
TOPOLOGY_CHECKS = (hyper_nodes.ignored, hyper_nodes.gang_fits_hyper_node.reading(consults=_POD_DEFAULTS))
_NEEDS_SCALE_UP = nodes.needs_scale_up.reading(consults=_POD_DEFAULTS)
# The checks of whether new work can ever start. A template for Jobs is held to them too.
ROOM_CHECKS: Checks[Job] = (*following_routes(*_SIZE_CHECKS, _NEEDS_SCALE_UP), *FIT_CHECKS, *TOPOLOGY_CHECKS)
_ON_CREATE: Checks[Job] = (
    *SPEC_CHECKS,
    budgets.of_job,
    harmful_amounts.crashing_amount,
    *POD_CHECKS,
    *following_routes(*QUEUE_CHECKS, access.max_jobs),
    *ROOM_CHECKS,
    quotas.headroom,
    marks.held,
    *following_routes(queue.falls_into_parent),
    routing,
)
_ON_UPDATE: Checks[Job] = (
    *on_update(counts.counts, counts.too_many_pods),
    *checks_in(immutable),
    *on_update(*checks_in(derived_names, progress, conflicts), harmful_amounts.crashing_amount),
    harmful_amounts.blocks_cluster,
    *fatal_updates.CHECKS,
    *fatal_updates.unless_fatal(*on_update(*POD_CHECKS)),
    *following_routes(*_SIZE_CHECKS),
    *fatal_updates.unless_fatal(quotas.headroom),
    *FIT_CHECKS,
    *on_update(*TOPOLOGY_CHECKS),
)

KIND = Kind(
    mutate=Webhook(
        kinds.JOB,
        defaults.JobDraft,
        {CREATE: (defaults.zero_replaced,), UPDATE: (restoring.zero_restored,)},
        defaults=marks.on_create,
        restore=marks.on_update,
        defaults_read=marks.caches_read,
        awaits=marks.awaited,
    ),
    validate=Webhook(
        kinds.JOB,
        Job,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=immutable.needs_no_review,
        brings=access.tally,
        footprint=footprint,
        shaping=SHAPING,
        audits=checks_in(damage),
    ),
    strip_for_audit=volumes.strip_generated_names,
)
