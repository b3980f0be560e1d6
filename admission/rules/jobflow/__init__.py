"""Volcano's JobFlow: its path, and its rules for each operation."""

from admission.request import CREATE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules.jobflow import checks
from admission.rules.jobflow.model import JobFlow
from admission.rules.updates import on_update, spec_unchanged

_CHECKS = (
    checks.dependencies,
    checks.duplicate_name,
    checks.template_exists,
    checks.derived_names,
    checks.ignored_setting,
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
    ),
)
