"""Every kind that we review, and every path that the server can serve."""

from admission.rules import (
    command,
    cronjob,
    hypernode,
    job,
    jobflow,
    jobtemplate,
    pod,
    podgroup,
    queue,
    workloads,
)

_KINDS = (
    *(job.KIND, podgroup.KIND, queue.KIND, pod.KIND, cronjob.KIND, jobflow.KIND, hypernode.KIND),
    *(jobtemplate.KIND, command.KIND, *workloads.KINDS),
)

# By `apiVersion` and `kind`.
KINDS = {(kind.validate.api_version, kind.validate.kind): kind for kind in _KINDS}
# By path.
WEBHOOKS = {webhook.path: webhook for kind in _KINDS for webhook in kind.webhooks}
