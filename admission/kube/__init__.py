"""Kubernetes' own semantics: quantities, names, selectors and pod templates."""
