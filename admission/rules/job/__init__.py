"""Defaults and rules for Volcano Jobs."""
