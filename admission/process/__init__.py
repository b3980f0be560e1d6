"""What every long-running command needs: HTTP ports, probes, metrics, logs, Events and shutdown."""
