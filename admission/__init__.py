"""Admission webhooks for Volcano, answered from memory."""
