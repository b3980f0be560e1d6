"""Volcano's CronJob: its paths, and its rules for each operation."""

from admission import kinds
from admission.cluster import CRON_JOB_STAMPS
from admission.engine import CREATE, UPDATE, Kind, Webhook, checks_in
from admission.rules import job
from admission.rules.capacity import access
from admission.rules.capacity.routing import routing
from admission.rules.cronjob import checks
from admission.rules.cronjob.model import CronJob
from admission.rules.cronjob.shape import SHAPING
from admission.rules.cronjob.template import TEMPLATE, template_types
from admission.rules.stamps import stamping_webhook
from admission.rules.updates import on_update, spec_unchanged

_SPEC_CHECKS = checks_in(checks)
_TEMPLATE_CHECKS = (
    *TEMPLATE.checks(template_types, (*job.SPEC_CHECKS, *job.POD_CHECKS), job.QUEUE_CHECKS),
    *TEMPLATE.as_submission(access.max_jobs),
    *TEMPLATE.as_submission(routing),
    *TEMPLATE.as_warnings(job.ROOM_CHECKS),
)
_ON_CREATE = (*_SPEC_CHECKS, *_TEMPLATE_CHECKS)
_ON_UPDATE = (*on_update(*_SPEC_CHECKS), *map(TEMPLATE.if_changed, _TEMPLATE_CHECKS))

KIND = Kind(
    mutate=stamping_webhook(CRON_JOB_STAMPS),
    validate=Webhook(
        kinds.CRON_JOB,
        CronJob,
        {CREATE: _ON_CREATE, UPDATE: _ON_UPDATE},
        exempt=spec_unchanged,
        shaping=SHAPING,
    ),
)
