"""A real control plane on loopback, and the loads that are run against it."""
