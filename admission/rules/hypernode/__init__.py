"""The webhook for Volcano's HyperNodes: its path, and its rules for each operation."""

from admission import kinds
from admission.engine import CREATE, UPDATE, Kind, Webhook, checks_in
from admission.rules.hypernode import checks
from admission.rules.hypernode.checks import HyperNode
from admission.rules.updates import on_update, spec_unchanged

_CHECKS = checks_in(checks)

KIND = Kind(
    validate=Webhook(
        kinds.HYPER_NODE,
        HyperNode,
        {CREATE: _CHECKS, UPDATE: on_update(*_CHECKS, lists_can_shift=True)},
        exempt=spec_unchanged,
    ),
)
