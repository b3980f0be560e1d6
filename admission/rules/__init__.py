"""Defaults and checks: pure functions of a request and a read-only view of the cluster."""
