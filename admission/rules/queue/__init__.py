"""Volcano's Queue: its paths, and its rules for each operation."""

from admission.request import CREATE, DELETE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules.queue import (
    annotations,
    changes,
    defaults,
    deletion,
    guarantees,
    nesting,
    resource_names,
    resources,
    restoring,
    root,
    tree,
)
from admission.rules.queue.footprint import footprint
from admission.rules.queue.model import Queue
from admission.rules.updates import on_update
from admission.volcano.schema.go_values import GoValues

API_VERSION = "scheduling.volcano.sh/v1beta1"

_SPEC_CHECKS = (
    resources.weight,
    resources.quantities,
    resources.resource_order,
    annotations.hierarchy_weights,
    annotations.hierarchy_leaf,
    tree.parent,
    tree.cycle,
    tree.subtree_depth,
    nesting.nested_capability,
    nesting.children_sums,
    nesting.stopping_tree,
)
_LIMIT_CHECKS = (
    annotations.access_annotation,
    annotations.max_jobs_annotation,
    annotations.scale_up_annotation,
    root.root_capability,
)
# On an update, each of these reports by itself only what is new or higher.
_CHANGE_CHECKS = (
    tree.parent_has_work,
    tree.default_stays_leaf,
    resource_names.resource_names,
    guarantees.guarantee_starves,
    guarantees.guarantee_fits,
)
_ON_UPDATE = (
    *on_update(*_SPEC_CHECKS),
    resources.root_protection,
    restoring.lost_annotations,
    *on_update(*_LIMIT_CHECKS),
    *_CHANGE_CHECKS,
)
_ON_DELETE = (deletion.in_use, deletion.has_children, deletion.has_unfinished_work)
_GO_VALUES = GoValues("Queue")

KIND = Kind(
    "queues",
    short_name="q",
    namespaced=False,
    check_order=1,
    mutate=Webhook(
        "/queues/mutate",
        API_VERSION,
        "Queue",
        Queue,
        {CREATE: (), UPDATE: ()},
        defaults=defaults.defaults,
        restore=restoring.restore,
        go_values=_GO_VALUES,
    ),
    validate=Webhook(
        "/queues/validate",
        API_VERSION,
        "Queue",
        Queue,
        {CREATE: (*_SPEC_CHECKS, *_LIMIT_CHECKS, *_CHANGE_CHECKS), UPDATE: _ON_UPDATE, DELETE: _ON_DELETE},
        exempt=changes.scheduler_resizes_root,
        footprint=footprint,
        go_values=_GO_VALUES,
    ),
)
