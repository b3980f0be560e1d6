"""The HTTP side: connections, endpoints, limits, probes and metrics. It knows no rule."""
