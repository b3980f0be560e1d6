"""The typed view of a CronJob."""

from typing import Any

import msgspec

from admission.kube.model import Int32, Int64, Model, ObjectMeta


class CronJobTemplate(Model):
    spec: dict[str, Any] = msgspec.field(default_factory=dict)


class CronJobSpec(Model):
    schedule: str = ""
    time_zone: str | None = None
    job_template: CronJobTemplate = CronJobTemplate()
    # No rule reads these, but Volcano refuses one of the wrong type.
    concurrency_policy: str = ""
    suspend: bool | None = None
    starting_deadline_seconds: Int64 | None = None
    successful_jobs_history_limit: Int32 | None = None
    failed_jobs_history_limit: Int32 | None = None


class CronJob(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: CronJobSpec = CronJobSpec()
