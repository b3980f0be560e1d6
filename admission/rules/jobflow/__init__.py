"""Volcano's JobFlow: its path, and its rules for each operation."""

from admission import kinds
from admission.engine import CREATE, UPDATE, Kind, Webhook, checks_in
from admission.rules.jobflow import cap, checks
from admission.rules.jobflow.checks import JobFlow
from admission.rules.updates import on_update, spec_unchanged

_CHECKS = checks_in(checks, cap)

KIND = Kind(
    validate=Webhook(
        kinds.JOB_FLOW,
        JobFlow,
        {CREATE: _CHECKS, UPDATE: on_update(*_CHECKS, lists_can_shift=True)},
        exempt=spec_unchanged,
        brings=cap.tally,
    ),
)
