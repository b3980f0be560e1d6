"""Volcano's PodGroup: its paths, and its rules for each operation."""

from admission import kinds
from admission.cluster import JOBS
from admission.engine import CREATE, UPDATE, Checks, Kind, Webhook, checks_in
from admission.rules import budgets
from admission.rules.accounts import is_scheduler
from admission.rules.capacity import (
    access,
    capability,
    guarantees,
    harmful_amounts,
    hyper_nodes,
    nodes,
    quotas,
)
from admission.rules.capacity.footprint import footprint
from admission.rules.capacity.routing import routing
from admission.rules.podgroup import defaults, parking, queue, spec
from admission.rules.updates import on_update
from admission.volcano.podgroup import PodGroup, PodGroupDraft

# The shared checks also read the Jobs here, to tell a stand-alone PodGroup from a Job's own.
_GUARDS: Checks[PodGroup] = (
    queue.leaf_queue,
    access.access.reading(follows=[JOBS]),
    access.max_jobs,
)
_SIZE_CHECKS = (
    capability.fits_queue.reading(JOBS),
    quotas.fits_quota.reading(JOBS),
    nodes.fits_cluster.reading(JOBS),
    nodes.fits_share_of_nodes.reading(JOBS),
    guarantees.fits_beside_guarantees.reading(JOBS),
)
_TOPOLOGY_CHECKS = tuple(check.reading(JOBS) for check in checks_in(hyper_nodes))
_ON_CREATE: Checks[PodGroup] = (
    *checks_in(spec),
    budgets.of_group,
    parking.held_work,
    queue.queue_open,
    queue.stops_scheduler,
    harmful_amounts.crashing_amount,
    harmful_amounts.blocks_cluster,
    *_GUARDS,
    *_SIZE_CHECKS,
    nodes.needs_scale_up.reading(JOBS),
    *_TOPOLOGY_CHECKS,
    quotas.headroom,
)
_ON_UPDATE: Checks[PodGroup] = (
    *on_update(*checks_in(spec), lists_can_shift=True),
    parking.held_work,
    queue.queue_open,
    queue.stops_scheduler,
    harmful_amounts.blocks_cluster,
    *on_update(harmful_amounts.crashing_amount, *_GUARDS),
    *_SIZE_CHECKS,
    *on_update(*_TOPOLOGY_CHECKS),
    quotas.headroom,
)

KIND = Kind(
    mutate=Webhook(
        kinds.POD_GROUP,
        PodGroupDraft,
        {CREATE: (routing,), UPDATE: ()},
        defaults=defaults.defaults,
        restore=defaults.restore,
        defaults_read=defaults.caches_read,
        awaits=defaults.awaited,
    ),
    validate=Webhook(
        kinds.POD_GROUP,
        PodGroup,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=queue.needs_no_review,
        brings=access.tally,
        footprint=footprint,
        writes_go_values=is_scheduler,
    ),
    # A stored PodGroup stays in the queue that it has, whatever its namespace says by now.
    audit_defaults=False,
)
