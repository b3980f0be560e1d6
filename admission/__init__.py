"""Admission webhooks for Volcano, answered from memory."""

from admission.compat import aliases

aliases.install()
