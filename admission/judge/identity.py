"""How `check`, `audit` and `explain` name an object, and a finding on it."""

from typing import NamedTuple

from admission.engine import Kind
from admission.findings import Finding
from admission.judge.catalog import KINDS
from admission.kube.decoding import Json
from admission.kube.objects import section
from admission.settings import Settings


def is_volcanos(api_version: str) -> bool:
    """Whether the API group is one of Volcano's. A kind's name doesn't tell: batch/v1 has a Job too."""
    return ".volcano.sh/" in api_version


class Identity(NamedTuple):
    """The kind, namespace and name of an object."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @property
    def reviewed_as(self) -> Kind | None:
        return KINDS.get((self.api_version, self.kind))

    def is_hooked(self, settings: Settings) -> bool:
        """Whether the API server sends it to us. Our webhook configurations exclude two namespaces."""
        return self.namespace not in ("kube-system", settings.webhook_namespace)


def identity(obj: Json) -> Identity:
    metadata = section(obj, "metadata")
    namespace, name = (str(metadata.get(key) or "") for key in ("namespace", "name"))
    return Identity(obj["apiVersion"], obj["kind"], namespace, name)


class Entry(NamedTuple):
    """One finding on one object. Only a manifest has a file and a line."""

    subject: Identity
    rule: str
    finding: Finding
    refuses: bool
    file: str = ""
    line: int = 0
    # The template that Helm has rendered the manifest from.
    source: str = ""

    @property
    def severity(self) -> str:
        return "refusal" if self.refuses else "warning"


def subject_fields(subject: Identity) -> dict[str, object]:
    return {"kind": subject.kind, "namespace": subject.namespace, "name": subject.name}
