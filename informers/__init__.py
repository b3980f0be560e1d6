"""Read-only, in-memory copies of Kubernetes collections, kept current by list and watch."""
