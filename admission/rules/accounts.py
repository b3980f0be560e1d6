"""The service accounts of Volcano's own programs, as its chart names them."""

from admission.cluster import Cluster

_ACCOUNT_PREFIX = "system:serviceaccount:"


def is_controller(user: str, cluster: Cluster) -> bool:
    """Whether the user is `<release>-controllers` in Volcano's namespace."""
    return user.endswith("-controllers") and _is_in_volcano_namespace(user, cluster)


def is_scheduler(user: str, cluster: Cluster) -> bool:
    """Whether the user is `<release>-scheduler` in Volcano's namespace."""
    return user.endswith("-scheduler") and _is_in_volcano_namespace(user, cluster)


def controller_account(cluster: Cluster) -> str:
    """The controller's user name in a release called `volcano`."""
    return f"{_ACCOUNT_PREFIX}{cluster.settings.webhook_namespace}:volcano-controllers"


def service_account(user: str) -> tuple[str, str]:
    """The namespace and name of the service account that the user is; both empty for any other user."""
    if not user.startswith(_ACCOUNT_PREFIX):
        return "", ""
    namespace, _, name = user.removeprefix(_ACCOUNT_PREFIX).partition(":")
    return namespace, name


def _is_in_volcano_namespace(user: str, cluster: Cluster) -> bool:
    return service_account(user)[0] == cluster.settings.webhook_namespace
