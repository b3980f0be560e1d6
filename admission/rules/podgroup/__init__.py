"""Defaults and rules for PodGroups."""
