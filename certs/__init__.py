"""TLS certificates: issuing them, reloading them, and keeping webhooks' CA bundles current."""
