"""Volcano's Command, by which `vcctl` suspends and resumes Jobs: its path, and its rule."""

from admission import kinds
from admission.engine import CREATE, Kind, Webhook, checks_in
from admission.rules.command import checks

KIND = Kind(
    check_order=3,
    is_transient=True,
    validate=Webhook(kinds.COMMAND, checks.Command, {CREATE: checks_in(checks)}),
)
