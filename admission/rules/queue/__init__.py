"""Defaults and rules for Queues."""
