"""The webhook for Volcano's HyperNodes: its path, and its rules for each operation."""

from admission.request import CREATE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules.hypernode import checks
from admission.rules.hypernode.model import HyperNode
from admission.rules.updates import on_update, spec_unchanged
from admission.volcano.schema.go_values import GoValues

_CHECKS = (checks.members, checks.ignored_member, checks.tree)

KIND = Kind(
    "hypernodes",
    short_name="hn",
    namespaced=False,
    mutate=None,
    validate=Webhook(
        "/hypernodes/validate",
        "topology.volcano.sh/v1alpha1",
        "HyperNode",
        HyperNode,
        {CREATE: _CHECKS, UPDATE: on_update(*_CHECKS, lists_can_shift=True)},
        exempt=spec_unchanged,
        go_values=GoValues("HyperNode"),
    ),
)
