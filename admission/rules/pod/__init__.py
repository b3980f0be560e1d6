"""The webhooks for pods: their paths, and their rules."""

from admission.request import CREATE
from admission.rule import Kind, Webhook
from admission.rules.pod import checks, defaults
from admission.rules.pod.model import Pod

_ON_CREATE = (
    checks.budget,
    checks.budget_in_group,
    checks.group_exists,
    checks.queue_open,
    checks.leaf_queue,
    checks.crashing_request,
)

KIND = Kind(
    "pods",
    check_order=3,
    mutate=Webhook("/pods/mutate", "v1", "Pod", Pod, {CREATE: ()}, defaults=defaults.defaults),
    validate=Webhook(
        "/pods/validate", "v1", "Pod", Pod, {CREATE: _ON_CREATE}, exempt=checks.for_another_scheduler
    ),
    # `audit` skips the defaults: a resource group added since the pod was created doesn't apply to it.
    audit_defaults=False,
)
