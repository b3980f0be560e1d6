"""The webhooks for pods: their paths, and their rules."""

from admission import kinds
from admission.engine import CREATE, Kind, Webhook, checks_in
from admission.rules.pod import checks, defaults
from admission.rules.pod.model import Pod

KIND = Kind(
    check_order=3,
    mutate=Webhook(kinds.POD, Pod, {CREATE: ()}, defaults=defaults.defaults),
    validate=Webhook(kinds.POD, Pod, {CREATE: checks_in(checks)}, exempt=checks.for_another_scheduler),
    # `audit` skips the defaults: a resource group added since the pod was created doesn't apply to it.
    audit_defaults=False,
)
