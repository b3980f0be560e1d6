"""A long run of three replicas behind the real API server, through restarts and hostile inputs."""
