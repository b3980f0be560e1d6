"""A JobTemplate, judged as the Job that a JobFlow would create from it."""

from typing import Any

import msgspec

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Findings
from admission.kube.model import Model, ObjectMeta
from admission.rules.job.templated import Templated

# A Job is named `<jobflow>-<template>`. This stands for the shortest name that a JobFlow can have.
_JOB_PREFIX = "f-"


class JobTemplate(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: dict[str, Any] = msgspec.field(default_factory=dict)


TEMPLATE: Templated[JobTemplate] = Templated(
    lambda template: template.spec,
    lambda template: _JOB_PREFIX + template.metadata.name,
    "",
    f"for its Jobs, whose names are at least {len(_JOB_PREFIX)} characters longer",
)


@rule("jobtemplate-spec", WARN)
def template_types(request: Request[JobTemplate], cluster: Cluster) -> Findings:
    """A JobTemplate whose Jobs would be refused.

    Only the controller would see those refusals, and the JobFlow would stall. Mend the field that the message
    names. The template is held to each Job rule that is enforced. Trouble with its queue only ever warns.
    """
    return TEMPLATE.wrong_types(request, cluster)
