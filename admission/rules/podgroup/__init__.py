"""Volcano's PodGroup: its paths, and its rules for each operation."""

from admission.cluster import JOBS, NAMESPACES
from admission.request import CREATE, UPDATE
from admission.rule import Checks, Kind, Webhook
from admission.rules.accounts import is_scheduler
from admission.rules.capacity import access, capability, guarantees, harmful_amounts, nodes, quotas
from admission.rules.capacity.footprint import footprint
from admission.rules.capacity.routing import routing
from admission.rules.podgroup import checks, defaults
from admission.rules.podgroup.model import PodGroup, PodGroupDraft
from admission.rules.updates import on_update
from admission.volcano.schema.go_values import GoValues

API_VERSION = "scheduling.volcano.sh/v1beta1"

# The shared checks also read the Jobs here, to tell a stand-alone PodGroup from a Job's own.
_GUARDS: Checks[PodGroup] = (
    checks.leaf_queue,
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
_ON_CREATE: Checks[PodGroup] = (
    checks.network_topology,
    checks.queue_open,
    checks.stops_scheduler,
    harmful_amounts.crashing_amount,
    harmful_amounts.blocks_cluster,
    *_GUARDS,
    *_SIZE_CHECKS,
    nodes.needs_scale_up.reading(JOBS),
    quotas.headroom,
)
_ON_UPDATE: Checks[PodGroup] = (
    *on_update(checks.network_topology, lists_can_shift=True),
    checks.queue_open,
    checks.stops_scheduler,
    harmful_amounts.blocks_cluster,
    *on_update(harmful_amounts.crashing_amount, *_GUARDS),
    *_SIZE_CHECKS,
    quotas.headroom,
)
_GO_VALUES = GoValues("PodGroup", ("spec", "status"))

KIND = Kind(
    "podgroups",
    short_name="pg",
    has_status_subresource=False,
    mutate=Webhook(
        "/podgroups/mutate",
        API_VERSION,
        "PodGroup",
        PodGroupDraft,
        {CREATE: (routing,), UPDATE: ()},
        defaults=defaults.defaults,
        restore=defaults.restore,
        defaults_read=(NAMESPACES,),
        awaits=defaults.namespace_unknown,
        go_values=_GO_VALUES,
    ),
    validate=Webhook(
        "/podgroups/validate",
        API_VERSION,
        "PodGroup",
        PodGroup,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=checks.needs_no_review,
        on_admitted=access.tally,
        footprint=footprint,
        go_values=_GO_VALUES,
        writes_go_values=is_scheduler,
    ),
    # A stored PodGroup stays in the queue that it has, whatever its namespace says by now.
    audit_defaults=False,
)
