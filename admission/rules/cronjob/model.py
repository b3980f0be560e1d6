"""The typed view of a CronJob."""

from __future__ import annotations

from typing import Any

import msgspec

from admission.kube.model import Int32, Int64, Model, ObjectMeta


class _JobTemplate(Model):
    spec: dict[str, Any] = msgspec.field(default_factory=dict)


class _Spec(Model):
    schedule: str = ""
    time_zone: str | None = None
    job_template: _JobTemplate = _JobTemplate()
    # No rule reads these, but Volcano refuses one of the wrong type.
    concurrency_policy: str = ""
    suspend: bool | None = None
    starting_deadline_seconds: Int64 | None = None
    successful_jobs_history_limit: Int32 | None = None
    failed_jobs_history_limit: Int32 | None = None


class CronJob(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: _Spec = _Spec()
