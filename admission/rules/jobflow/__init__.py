"""Volcano's JobFlow: its paths, and its rules for each operation."""

from admission import kinds
from admission.cluster import JOB_FLOW_STAMPS
from admission.engine import CREATE, UPDATE, Kind, Webhook, checks_in
from admission.rules.jobflow import cap, checks
from admission.rules.jobflow.checks import JobFlow
from admission.rules.stamps import stamping_webhook
from admission.rules.updates import on_update, spec_unchanged

_CHECKS = checks_in(checks, cap)

KIND = Kind(
    mutate=stamping_webhook(JOB_FLOW_STAMPS),
    validate=Webhook(
        kinds.JOB_FLOW,
        JobFlow,
        {CREATE: _CHECKS, UPDATE: on_update(*_CHECKS, lists_can_shift=True)},
        exempt=spec_unchanged,
        brings=cap.tally,
    ),
)
