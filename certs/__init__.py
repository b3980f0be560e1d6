"""TLS material: issuing it, reloading it, and keeping CA bundles current."""
