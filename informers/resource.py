"""The identity of a Kubernetes collection to list and watch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resource:
    """A collection in one namespace or, with none given, in the whole cluster."""

    api_version: str
    plural: str
    namespace: str = ""
    field_selector: str = ""
    metadata_only: bool = False

    def __str__(self) -> str:
        """The name that RBAC and kubectl use, such as `queues.scheduling.volcano.sh`."""
        group = self.api_version.rpartition("/")[0]
        name = f"{self.plural}.{group}" if group else self.plural
        return f"{name} in namespace {self.namespace}" if self.namespace else name

    @property
    def path(self) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"/namespaces/{self.namespace}" if self.namespace else ""
        return f"/{root}/{self.api_version}{scope}/{self.plural}"
