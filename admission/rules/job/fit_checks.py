"""A Job's checks of node fit, for each operation."""

from admission.cluster import LIMIT_RANGES, RUNTIME_CLASSES
from admission.rule import Checks
from admission.rules.capacity import guarantees, node_fit
from admission.rules.job.model import Job
from admission.rules.job.queue import following_routes

_CHECKS = (node_fit.pod_fits_node, node_fit.gang_fits_nodes, guarantees.fits_beside_guarantees)

ON_CREATE: Checks[Job] = following_routes(
    *(check.reading(consults=(LIMIT_RANGES, RUNTIME_CLASSES)) for check in _CHECKS)
)
# Each of them reports only what an update brings in or makes worse.
ON_UPDATE = ON_CREATE
