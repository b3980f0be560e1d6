"""Volcano's semantics: its versions, what its CRDs do to an object, and how it reads text."""
