"""Defaults and rules for pods."""
