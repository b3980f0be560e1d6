"""The service accounts of Volcano's own programs, as its chart names them."""

from __future__ import annotations

from admission.cluster import Cluster


def is_controller(user: str, cluster: Cluster) -> bool:
    """Whether the user is `<release>-controllers` in Volcano's namespace."""
    return user.endswith("-controllers") and _is_in_volcano_namespace(user, cluster)


def is_scheduler(user: str, cluster: Cluster) -> bool:
    """Whether the user is `<release>-scheduler` in Volcano's namespace."""
    return user.endswith("-scheduler") and _is_in_volcano_namespace(user, cluster)


def _is_in_volcano_namespace(user: str, cluster: Cluster) -> bool:
    return user.startswith(f"system:serviceaccount:{cluster.settings.webhook_namespace}:")
