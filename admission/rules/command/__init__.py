"""Volcano's Command, by which `vcctl` suspends and resumes Jobs: its path, and its rule."""

from admission.request import CREATE
from admission.rule import Kind, Webhook
from admission.rules.command.checks import Command, resumes_into_unusable_queue

KIND = Kind(
    "commands",
    has_status_subresource=False,
    check_order=3,
    is_transient=True,
    mutate=None,
    validate=Webhook(
        "/commands/validate",
        "bus.volcano.sh/v1alpha1",
        "Command",
        Command,
        {CREATE: (resumes_into_unusable_queue,)},
    ),
)
