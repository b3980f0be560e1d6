"""Volcano's JobTemplate: its path, and its rules for each operation."""

from admission import kinds
from admission.engine import CREATE, UPDATE, Kind, Webhook
from admission.rules import job
from admission.rules.jobtemplate.checks import TEMPLATE, JobTemplate, template_types

_CHECKS = (
    *TEMPLATE.checks(template_types, (*job.SPEC_CHECKS, *job.POD_CHECKS), job.QUEUE_CHECKS),
    *TEMPLATE.as_warnings(job.ROOM_CHECKS),
)

KIND = Kind(
    # A JobFlow needs its templates.
    check_order=1,
    validate=Webhook(
        kinds.JOB_TEMPLATE, JobTemplate, {CREATE: _CHECKS, UPDATE: tuple(map(TEMPLATE.if_changed, _CHECKS))}
    ),
)
