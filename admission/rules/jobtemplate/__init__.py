"""Volcano's JobTemplate: its path, and its rules for each operation."""

from admission.request import CREATE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules import job
from admission.rules.jobtemplate.checks import TEMPLATE, JobTemplate, template_types
from admission.volcano.schema.go_values import GoValues

_CHECKS = TEMPLATE.checks(template_types, (*job.SPEC_CHECKS, *job.POD_CHECKS), job.QUEUE_CHECKS)

KIND = Kind(
    "jobtemplates",
    short_name="jt",
    # A JobFlow needs its templates.
    check_order=1,
    mutate=None,
    validate=Webhook(
        "/jobtemplates/validate",
        "flow.volcano.sh/v1alpha1",
        "JobTemplate",
        JobTemplate,
        {CREATE: _CHECKS, UPDATE: tuple(map(TEMPLATE.if_changed, _CHECKS))},
        go_values=GoValues("JobTemplate"),
    ),
)
