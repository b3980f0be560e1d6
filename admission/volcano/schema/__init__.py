"""The fields of each kind, and what the API server does by them: pruning, defaults and validation.

A schema is an OpenAPI v3 dictionary, as in a CRD. It comes from our own description or from a real CRD.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from admission import kinds
from admission.findings import Finding
from admission.kube.decoding import Json
from admission.volcano.schema import description, values
from admission.volcano.versions import Release, Since, Version


class MalformedSchema(Exception):
    """A CRD's schema is not valid JSON Schema."""


@dataclass(frozen=True)
class Schema:
    """The schema of one kind, with where it comes from."""

    api_version: str
    kind: str
    root: Json
    # The release that our description is taken for. None if the schema has another source.
    release: Release | None = None
    # Gives a finding for each value that breaks a schema.
    validate: Callable[[Any, Json], Iterable[Finding]] = values.findings
    # Whether the cluster is newer than the schema, and so may take more than it lists.
    is_outdated: bool = False
    # The release that brought the kind, if `release` is older than that.
    kind_since: Since = ()


def schema_for(
    api_version: str,
    kind: str,
    volcano: Release,
    kubernetes: Version | None = None,
    crds: Mapping[tuple[str, str], Json] = {},
) -> Schema:
    """The kind's schema from `crds`, or else from our description. Other kinds have only `metadata`.

    Raises `MalformedSchema` if the one in `crds` is malformed.
    """
    if (api_version, kind) in crds:
        # The JSON Schema library is slow to import, and most runs don't need it.
        from admission.volcano.schema import crd

        if where := crd.malformed_at(crds[api_version, kind]):
            raise MalformedSchema(f"the schema in the CRD of {kind} is not valid at {where}")
        root = description.with_metadata(crds[api_version, kind])
        return Schema(api_version, kind, root, validate=crd.findings)
    if (api_version, kind) in description.BUILT_IN_KINDS:
        is_outdated = kubernetes is not None and kubernetes > description.LATEST_KUBERNETES
        return Schema(api_version, kind, description.built_in(api_version, kind), is_outdated=is_outdated)
    since = kinds.DESCRIBED[api_version, kind].since if (api_version, kind) in kinds.DESCRIBED else ()
    if not since or volcano.lacks(since):
        root = description.with_metadata(description.ANYTHING)
        return Schema(api_version, kind, root, volcano, kind_since=since)
    return Schema(
        api_version, kind, description.of_volcano(kind, volcano), volcano, is_outdated=volcano.is_newer
    )
