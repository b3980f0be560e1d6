"""What the API server makes of an object's kind and name, before any validating webhook is asked."""

from __future__ import annotations

import re
from difflib import get_close_matches

import msgspec

from admission.cluster import Json
from admission.findings import Finding, quoted
from admission.kube import names
from admission.kube.model import Model, ObjectMeta
from admission.webhooks import KINDS
from admission.request import decode, type_finding

# Stands in for a rule's ID.
API_SERVER = "api-server"
# A generateName is cut to this length, and gets five more characters.
_LONGEST_PREFIX = 58
_VOLCANO_KINDS = {kind.lower(): (version, kind) for version, kind in KINDS if ".volcano.sh/" in version}
_GROUPS = {version.partition("/")[0] for version, _ in _VOLCANO_KINDS.values()}


class Named(Model):
    metadata: ObjectMeta = ObjectMeta()


def give_name(obj: Json, number: int) -> Finding | None:
    """Generate the name if it is to be, and check it."""
    metadata = obj["metadata"]
    try:
        decode(Named, msgspec.json.encode({"metadata": metadata}))
    except msgspec.ValidationError as error:
        return type_finding(error)
    path, written = "metadata.name", metadata.get("name", "")
    if written == "" and metadata.get("generateName"):
        path, written = "metadata.generateName", metadata["generateName"]
        metadata["name"] = f"{written[:_LONGEST_PREFIX]}x{number % 16**4:04x}"
    if written == "":
        return Finding(path, "is missing; give a name or a generateName")
    if not names.is_dns_subdomain(metadata["name"]):
        return Finding(path, f"{quoted(written)} must be {names.DNS_SUBDOMAIN}")
    return None


def misnamed_kind(obj: Json) -> Finding | None:
    """For a kind that is not reviewed: the slip that made it pass for another, and so go unchecked."""
    api_version, kind = obj["apiVersion"], obj["kind"]
    if api_version.partition("/")[0].strip().lower() not in _GROUPS or kind == "JobTemplate":
        return None
    if kind.lower() in _VOLCANO_KINDS:
        right_version, right_kind = _VOLCANO_KINDS[kind.lower()]
        if kind == right_kind:
            return Finding("apiVersion", f"{quoted(api_version)} has no {kind}; use {right_version}")
        version = "" if api_version == right_version else f", with apiVersion {right_version}"
        return Finding("kind", f"{quoted(kind)} is not a kind; use {right_kind}{version}")
    similar = get_close_matches(kind.lower()[:64], _VOLCANO_KINDS, n=1)
    hint = f"; did you mean {_VOLCANO_KINDS[similar[0]][1]}?" if similar else ""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*", kind):
        return Finding("kind", f"{quoted(kind)} is not a kind, which has only ASCII letters and digits{hint}")
    # A newer Volcano may have it.
    return Finding("kind", f"{quoted(kind)} is not a kind that we know, so nothing is checked{hint}", True)
