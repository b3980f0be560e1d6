"""Volcano's JobFlow: its path, and its rules for each operation."""

from admission.request import CREATE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules.jobflow import cap, checks
from admission.rules.jobflow.model import JobFlow
from admission.rules.updates import on_update, spec_unchanged
from admission.volcano.schema.go_values import GoValues

_CHECKS = (
    checks.dependencies,
    checks.duplicate_name,
    checks.template_exists,
    checks.derived_names,
    checks.ignored_setting,
    cap.max_jobs,
)

KIND = Kind(
    "jobflows",
    short_name="jf",
    mutate=None,
    validate=Webhook(
        "/jobflows/validate",
        "flow.volcano.sh/v1alpha1",
        "JobFlow",
        JobFlow,
        {CREATE: _CHECKS, UPDATE: on_update(*_CHECKS, lists_can_shift=True)},
        exempt=spec_unchanged,
        on_admitted=cap.tally,
        go_values=GoValues("JobFlow"),
    ),
)
