"""The `queues` and `jobs` commands: what runs, who holds the room, and what waits in which order."""
