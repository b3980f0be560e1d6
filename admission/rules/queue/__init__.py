"""Volcano's Queue: its paths, and its rules for each operation."""

from admission import kinds
from admission.engine import CREATE, DELETE, UPDATE, Kind, Webhook, checks_in
from admission.rules.queue import (
    affinity,
    annotations,
    changes,
    defaults,
    deletion,
    first_child,
    guarantees,
    hierarchy,
    nesting,
    resource_names,
    resources,
    restoring,
    root,
    running_limits,
    tree,
    units,
)
from admission.rules.queue.footprint import footprint
from admission.rules.queue.model import Queue
from admission.rules.updates import on_update

_SPEC_CHECKS = checks_in(resources, hierarchy, tree, nesting)
_LIMIT_CHECKS = checks_in(annotations, running_limits, root, affinity, units)
# On an update, each of these reports by itself only what is new or higher.
_CHANGE_CHECKS = checks_in(first_child, resource_names, guarantees)
_ON_CREATE = (*_SPEC_CHECKS, *_LIMIT_CHECKS, *_CHANGE_CHECKS)
_ON_UPDATE = (*on_update(*_SPEC_CHECKS), *checks_in(restoring), *on_update(*_LIMIT_CHECKS), *_CHANGE_CHECKS)

KIND = Kind(
    check_order=1,
    mutate=Webhook(
        kinds.QUEUE, Queue, {CREATE: (), UPDATE: ()}, defaults=defaults.defaults, restore=restoring.restore
    ),
    validate=Webhook(
        kinds.QUEUE,
        Queue,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE, DELETE: checks_in(deletion)},
        exempt=changes.scheduler_resizes_root,
        footprint=footprint,
    ),
)
