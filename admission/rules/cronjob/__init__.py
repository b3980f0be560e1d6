"""Volcano's CronJob: its path, and its rules for each operation."""

from admission.request import CREATE, UPDATE
from admission.rule import Kind, Webhook
from admission.rules import job
from admission.rules.capacity import access
from admission.rules.capacity.routing import routing
from admission.rules.cronjob import checks
from admission.rules.cronjob.model import CronJob
from admission.rules.cronjob.template import TEMPLATE, split, template_types
from admission.rules.job.shape import SHAPING
from admission.rules.updates import on_update, spec_unchanged
from admission.volcano.schema.go_values import GoValues

_SPEC_CHECKS = (checks.schedule, checks.name)
_TEMPLATE_CHECKS = (
    *TEMPLATE.checks(template_types, (*job.SPEC_CHECKS, *job.POD_CHECKS), job.QUEUE_CHECKS),
    *TEMPLATE.as_submission(access.max_jobs),
    *TEMPLATE.as_submission(routing),
)
_ON_CREATE = (*_SPEC_CHECKS, *_TEMPLATE_CHECKS)
_ON_UPDATE = (*on_update(*_SPEC_CHECKS), *map(TEMPLATE.if_changed, _TEMPLATE_CHECKS))

KIND = Kind(
    "cronjobs",
    short_name="cronvcjob",
    mutate=None,
    validate=Webhook(
        "/cronjobs/validate",
        job.API_VERSION,
        "CronJob",
        CronJob,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=spec_unchanged,
        go_values=GoValues("CronJob"),
        shaping=TEMPLATE.shaping(split, _ON_CREATE, SHAPING),
    ),
)
