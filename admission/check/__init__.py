"""The server's verdicts without a server: on manifests (`check`), and on what a cluster holds (`audit`)."""
