"""What the API server makes of an object's kind and name, before any validating webhook is asked."""

import re
from difflib import SequenceMatcher

import msgspec

from admission import kinds
from admission.findings import Finding, closest, quoted
from admission.kube import names
from admission.kube.decoding import Json, decode, type_finding
from admission.kube.model import Model, ObjectMeta
from admission.kube.objects import section

# Reported in place of a rule's ID.
API_SERVER = "api-server"
# A generateName is cut to this length, and gets five more characters.
_MAX_PREFIX_LENGTH = 58
# How similar to Volcano's an API group has to be to count as a misspelling, from 0 to 1.
_NEAR_GROUP = 0.85
_VOLCANO_KINDS = {kind.lower(): (version, kind) for version, kind in kinds.DESCRIBED}
_GROUPS = {version.partition("/")[0] for version, _ in _VOLCANO_KINDS.values()}


class Named(Model):
    """A view of any object that has only its metadata."""

    metadata: ObjectMeta = ObjectMeta()


def give_name(obj: Json, number: int) -> Finding | None:
    """Make a name from `generateName` if there is none, and return any fault in the name."""
    metadata = obj["metadata"]
    try:
        decode(Named, msgspec.json.encode({"metadata": metadata}))
    except msgspec.ValidationError as error:
        return type_finding(error)
    path, written = "metadata.name", metadata.get("name", "")
    if written == "" and metadata.get("generateName"):
        path, written = "metadata.generateName", metadata["generateName"]
        metadata["name"] = f"{written[:_MAX_PREFIX_LENGTH]}x{number % 16**4:04x}"
    if written == "":
        return Finding(path, "is missing", "give a name or a generateName")
    if not names.is_dns_subdomain(metadata["name"]):
        return Finding(path, f"{quoted(written)} must be {names.DNS_SUBDOMAIN}")
    return None


def misnamed_kind(obj: Json) -> Finding | None:
    """The slip in `apiVersion` or `kind` that would make one of Volcano's objects pass for something else."""
    api_version, kind = obj["apiVersion"], obj["kind"]
    if (api_version, kind) in kinds.DESCRIBED:
        return None
    if (group := api_version.partition("/")[0].strip().lower()) not in _GROUPS:
        return _misnamed_group(obj, group)
    if kind.lower() in _VOLCANO_KINDS:
        right_version, right_kind = _VOLCANO_KINDS[kind.lower()]
        if kind == right_kind:
            return Finding("apiVersion", f"{quoted(api_version)} has no {kind}", f"use {right_version}")
        version = "" if api_version == right_version else f", with apiVersion {right_version}"
        return Finding("kind", f"{quoted(kind)} is not a kind", f"use {right_kind}{version}")
    similar = closest(kind.lower()[:64], _VOLCANO_KINDS)
    hint = f"did you mean {_VOLCANO_KINDS[similar][1]}?" if similar else ""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*", kind):
        return Finding("kind", f"{quoted(kind)} is not a kind, which has only ASCII letters and digits", hint)
    # This is only a warning, since a newer Volcano may have the kind.
    return Finding(
        "kind", f"{quoted(kind)} is not a kind that we know, so nothing is checked", hint, advisory=True
    )


def _misnamed_group(obj: Json, group: str) -> Finding | None:
    """The finding for one of Volcano's kinds under another group, if that looks like a slip."""
    if obj["kind"].lower() not in _VOLCANO_KINDS:
        return None
    right_version, kind = _VOLCANO_KINDS[obj["kind"].lower()]
    right_group = right_version.partition("/")[0]
    if "." not in group and kind in ("Job", "CronJob"):
        # Kubernetes has these two kinds as well, but only Volcano's have tasks.
        spec = section(obj, "spec")
        is_slip = "tasks" in (section(section(spec, "jobTemplate"), "spec") or spec)
    else:
        # A CRD's group has a dot, and no other project owns Volcano's domain.
        is_slip = "." not in group or f".{group}".endswith(".volcano.sh")
        is_slip = is_slip or SequenceMatcher(None, group[:253], right_group).ratio() >= _NEAR_GROUP
    written = quoted(obj["apiVersion"])
    if is_slip:
        return Finding("apiVersion", f"{written} is not that of Volcano's {kind}", f"use {right_version}")
    if "volcano" in group:
        problem = f"{written} is not Volcano's, so nothing is checked"
        return Finding("apiVersion", problem, f"did you mean {right_version}?", advisory=True)
    return None
