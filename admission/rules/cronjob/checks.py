"""Rules for a CronJob's schedule and name."""

from contextlib import suppress
from functools import cache
from importlib import resources

import msgspec

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, quoted
from admission.kube import names
from admission.rules.cronjob.model import CronJob
from admission.rules.cronjob.template import JOB_SUFFIX, TEMPLATE
from admission.rules.job.derived_names import max_name_length
from admission.volcano.gosyntax import cron

_MAX_NAME_LENGTH = 52


@cache
def _time_zones() -> frozenset[str]:
    """The time zones that Go may find. A system's database adds two copies of each, and two links."""
    zones = resources.files("tzdata").joinpath("zones").read_text().split()
    copies = [folder + zone for folder in ("posix/", "right/") for zone in zones]
    return frozenset([*zones, *copies, "localtime", "posixrules"])


@rule("cronjob-schedule", ENFORCE, added=False)
def schedule(request: Request[CronJob], cluster: Cluster) -> Findings:
    """A schedule or time zone that can't be read.

    The CronJob would never fire. Write five cron fields or a descriptor such as `@hourly`, and put an IANA
    time zone in `spec.timeZone`.
    """
    text, zone = request.obj.spec.schedule, request.obj.spec.time_zone
    if "TZ" in text:
        yield Finding("spec.schedule", f"{quoted(text)} names a time zone", "put that in spec.timeZone")
    elif fault := cron.fault(text):
        yield Finding("spec.schedule", f"{quoted(text)} can't be read: {fault}")
    if zone is not None and zone not in _time_zones():
        yield Finding("spec.timeZone", f"{quoted(zone)} is not an IANA time zone such as Europe/Paris or UTC")


@rule("cronjob-name", ENFORCE, added=False)
def name(request: Request[CronJob], cluster: Cluster) -> Findings:
    """A name too long for the Jobs that are named after it.

    Each Job's name adds the time of its firing, and has to fit in a label. Keep to 52 characters.
    """
    text = request.obj.metadata.name
    if len(text) > _MAX_NAME_LENGTH:
        longest = _max_name_length(request, cluster)
        problem = f"has {len(text)} characters"
        yield Finding(
            "metadata.name", problem, f"its Jobs' names add to it, so keep to {longest}", fault="too long"
        )
    elif not names.is_qualified_name(text):
        yield Finding("metadata.name", f"{quoted(text)} must be {names.LABEL_VALUE}")


def _max_name_length(request: Request[CronJob], cluster: Cluster) -> int:
    """The longest name with which this CronJob's Jobs, and what is named after them, are valid too."""
    with suppress(msgspec.ValidationError):
        if (room := max_name_length(TEMPLATE.job(request, cluster).obj.spec) - len(JOB_SUFFIX)) > 0:
            return min(room, _MAX_NAME_LENGTH)
    return _MAX_NAME_LENGTH
