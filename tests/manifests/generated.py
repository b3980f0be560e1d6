"""The chart's files that follow from others. To write them: python -m tests.manifests.generated

They are values.schema.json, docs/chart-values.md, and the copies of the alerts and the dashboard, which Helm
can't read from outside the chart.
"""

import json
from typing import NamedTuple

import yaml

from admission.judge.catalog import NAMESPACED_RULES, RULES
from loadtests.sandbox.cluster import MANIFESTS

CHART = MANIFESTS / "chart"
PAGE = MANIFESTS.parent / "docs" / "chart-values.md"
HOOKS = yaml.safe_load((CHART / "files" / "hooks.yaml").read_text())
# A key that is set to nothing loses its default. These may, as may any key whose default is empty.
REMOVABLE = (
    "resources",
    "nodeSelector",
    "priorityClassName",
    "podSecurityContext",
    "dashboard.labels",
    "scaleUp.resources",
    "dispatch.resources",
)
LABEL = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


class Value(NamedTuple):
    """One setting of values.yaml, with the heading and the comment above it."""

    section: str
    path: str
    written: str
    meaning: str

    @property
    def default(self):
        return yaml.safe_load(self.written)

    @property
    def is_optional(self):
        return self.default in ("", [], {}) or self.path in REMOVABLE


def values():
    section, group, comment = "", "", []
    for line in (CHART / "values.yaml").read_text().splitlines():
        if line.startswith("## "):
            section = line[3:]
        elif line.lstrip().startswith("# "):
            comment.append(line.lstrip()[2:])
            continue
        elif line.endswith(":"):
            group = line[:-1]
        elif line:
            key, written = line.strip().split(": ", 1)
            yield Value(section, f"{group}.{key}" if line[0] == " " else key, written, " ".join(comment))
        comment = []


def text(pattern):
    return {"type": "string", "pattern": f"^({pattern})$"}


def whole(lowest, highest):
    return {"type": "integer", "minimum": lowest, "maximum": highest}


def list_of(item, **more):
    return {"type": "array", "items": item, **more}


def closed(*required, **properties):
    """An object with these keys and no other."""
    schema = {"type": "object", "additionalProperties": False, "properties": properties}
    return schema | ({"required": list(required)} if required else {})


def with_keys(names, *required):
    """One of Kubernetes' own types. The API server checks what is below its keys."""
    return closed(*required, **{name: {} for name in names.split()})


def or_empty(schema):
    return schema | {"type": [schema["type"], "null"]}


def ref(name):
    return {"$ref": f"#/definitions/{name}"}


def modes(rules):
    # YAML reads an unquoted `off` as false. A null takes back what an earlier file of values set.
    allowed = {name: {"enum": [*rule.allowed_modes, False, None]} for name, rule in sorted(rules.items())}
    return or_empty(closed(**allowed))


STRING, BOOLEAN, PORT = {"type": "string"}, {"type": "boolean"}, whole(1024, 65535)
NAMESPACE, NAME = text(LABEL), text(r"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?")
STRINGS = {"type": "object", "additionalProperties": STRING}
DURATION = text(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")
GLOB = text(r"([-a-z0-9*?]|\[!?[-a-z0-9]+\]){1,63}")
LABEL_KEY = text(r"([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?")
LABEL_VALUE = text(r"([A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?)?")
LABELS = {"type": "object", "propertyNames": LABEL_KEY, "additionalProperties": LABEL_VALUE}
REQUIREMENT = closed(
    "key",
    "operator",
    key=LABEL_KEY,
    operator={"enum": ["In", "NotIn", "Exists", "DoesNotExist"]},
    values=list_of(LABEL_VALUE),
) | {
    "if": {"properties": {"operator": {"enum": ["In", "NotIn"]}}},
    "then": {"required": ["values"], "properties": {"values": {"minItems": 1}}},
    "else": {"properties": {"values": {"maxItems": 0}}},
}
DEFINITIONS = {
    "modes": modes(RULES),
    "namespacedModes": modes(NAMESPACED_RULES),
    "selector": closed(matchLabels=LABELS, matchExpressions=list_of(REQUIREMENT)),
    "toleration": closed(
        key=STRING, operator=STRING, value=STRING, effect=STRING, tolerationSeconds={"type": "integer"}
    ),
    "resources": closed(requests={"type": "object"}, limits={"type": "object"}),
    "hook": closed(
        enabled=BOOLEAN,
        failurePolicy={"enum": ["Fail", "Ignore"]},
        timeoutSeconds=whole(1, 30),
        namespaceSelector=ref("selector"),
        objectSelector=ref("selector"),
    ),
}
# A server that starts on a broken policy exits, so the schema refuses all that the server would.
OVERRIDE = closed(
    "rules",
    namespaces=list_of(GLOB, minItems=1) | GLOB | {"type": ["array", "string"]},
    namespaceSelector=ref("selector"),
    rules=ref("namespacedModes"),
) | {"anyOf": [{"required": ["namespaces"]}, {"required": ["namespaceSelector"]}]}
RESOURCE_GROUP = closed(
    resourceGroup=STRING,
    object=closed(
        key={"enum": ["namespace", "annotation"]}, value=list_of(STRINGS | {"type": ["string", "object"]})
    ),
    schedulerName=STRING,
    tolerations=list_of(ref("toleration")),
    labels=LABELS,
    affinity=STRING,
)
SPREAD_KEYS = (
    "maxSkew topologyKey whenUnsatisfiable labelSelector matchLabelKeys minDomains nodeAffinityPolicy"
    " nodeTaintsPolicy"
)
SECURITY_KEYS = (
    "runAsNonRoot runAsUser runAsGroup fsGroup fsGroupChangePolicy supplementalGroups"
    " supplementalGroupsPolicy seccompProfile appArmorProfile seLinuxOptions seLinuxChangePolicy sysctls"
)
# The type of each value that is not a switch.
TYPES = {
    "volcanoVersion": {"type": ["string", "number"]},
    "volcanoNamespace": NAMESPACE,
    "schedulerConfigMap": NAME,
    "schedulerNames": list_of(NAME, minItems=1, uniqueItems=True),
    "policy": closed(version={"enum": [1, "1"]}, rules=ref("modes"), overrides=or_empty(list_of(OVERRIDE))),
    "rules": ref("modes"),
    "resourceGroups": list_of(RESOURCE_GROUP),
    "rootCapacity": text("infinite|actual|[0-9.]+ ?%|.+=.+"),
    "maxQueueDepth": whole(1, 1000),
    "extraArgs": list_of(STRING),
    "clientCA": {"type": "string", "pattern": "^$|-----BEGIN CERTIFICATE-----"},
    "hooks.stage": {"enum": ["closed", "open", "beside-volcano", "none"]},
    "hooks.exemptNamespaces": list_of(NAMESPACE),
    "hooks.namespaceSelector": ref("selector"),
    "hooks.overrides": closed(**{hook["name"]: ref("hook") for hook in HOOKS}),
    "certificate.source": {"enum": ["cert-manager", "secret", "generated"]},
    "certificate.issuerRef": closed(name=NAME, kind=STRING, group=STRING)
    | {"dependencies": {"kind": ["name"], "group": ["name"]}},
    "certificate.certManagerNamespace": NAMESPACE,
    "certificate.secretName": text("[-.a-z0-9]*"),
    # A colon after the last slash would be a tag, which has a value of its own.
    "image.repository": text(r"([^\s@]+/)?[^\s@:/]+"),
    "image.tag": text(r"(\w[-.\w]{0,127})?"),
    "image.digest": text("([a-z0-9]+:[0-9a-f]{32,})?"),
    "image.pullPolicy": {"enum": ["", "Always", "IfNotPresent", "Never"]},
    "imagePullSecrets": list_of(closed("name", name=NAME)),
    "replicas": whole(1, 1000),
    "autoscaling.minReplicas": whole(1, 1000),
    "autoscaling.maxReplicas": whole(1, 1000),
    "resources": ref("resources"),
    "nodeSelector": LABELS,
    "tolerations": list_of(ref("toleration")),
    "affinity": with_keys("nodeAffinity podAffinity podAntiAffinity"),
    "topologySpreadConstraints": list_of(with_keys(SPREAD_KEYS)),
    "priorityClassName": text("[-.a-z0-9]*"),
    "podSecurityContext": with_keys(SECURITY_KEYS),
    "podLabels": LABELS,
    "podAnnotations": STRINGS,
    "fullnameOverride": text("([a-z]([-a-z0-9]{0,46}[a-z0-9])?)?"),
    "ports.webhook": PORT,
    "ports.probes": PORT,
    "ports.metrics": PORT,
    "networkPolicy.metricsNamespace": NAMESPACE,
    "networkPolicy.apiServerPorts": list_of(whole(1, 65535), minItems=1),
    "dispatch.replicas": whole(1, 10),
    "dispatch.resources": ref("resources"),
    "dispatch.extraArgs": list_of(STRING),
    "scaleUp.replicas": whole(1, 10),
    "scaleUp.maxPlaceholders": whole(1, 1_000_000),
    "scaleUp.giveUpAfter": DURATION,
    "scaleUp.retryAfter": DURATION,
    "scaleUp.resources": ref("resources"),
    "scaleUp.extraArgs": list_of(STRING),
    "monitoring.labels": LABELS,
    "dashboard.labels": LABELS,
}


def schema():
    # Helm hands `global` to a chart that is another's dependency.
    root = {"$schema": "http://json-schema.org/draft-07/schema#", **closed(**{"global": {"type": "object"}})}
    for value in values():
        *groups, key = value.path.split(".")
        parent = root
        for group in groups:
            if group not in root["properties"]:
                root["required"].append(group)
            parent = root["properties"].setdefault(group, closed())
        kind = BOOLEAN if isinstance(value.default, bool) else TYPES[value.path]
        parent["properties"][key] = {"description": value.meaning, **kind}
        if not value.is_optional:
            parent.setdefault("required", []).append(key)
    return root | {"definitions": DEFINITIONS}


def _as_json(value, indent=""):
    """Indented JSON, in which a list or an object that is short stays on one line."""
    if len(line := json.dumps(value)) < 80 or not isinstance(value, dict):
        return line
    inner = indent + "  "
    members = (f"{inner}{json.dumps(key)}: {_as_json(member, inner)}" for key, member in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def _tables():
    lines, section = [], ""
    for value in values():
        if value.section != section:
            section = value.section
            lines += ["", f"## {section}", "", "| Value | Default | Meaning |", "|---|---|---|"]
        lines.append(f"| `{value.path}` | `{value.written}` | {value.meaning} |")
    lines += ["", "## The hooks' names", "", "| Hook | Path | Fails | Added by |", "|---|---|---|---|"]
    for hook in HOOKS:
        fails, added_by = "open" if hook.get("failsOpen") else "closed", hook.get("addedBy")
        fails += (
            ", but [not for Volcano's own writes](runbook.md#what-an-outage-does)" if "twin" in hook else ""
        )
        lines.append(
            f"| `{hook['name']}` | {hook['path']} | {fails} | {f'`{added_by}`' if added_by else ''} |"
        )
    return "\n".join(lines) + "\n"


def files():
    """Each generated file, and what it should hold."""
    marker = "<!-- Generated from here on, by python -m tests.manifests.generated -->\n"
    components = MANIFESTS / "components"
    return {
        CHART / "values.schema.json": _as_json(schema()) + "\n",
        PAGE: PAGE.read_text().partition(marker)[0] + marker + _tables(),
        CHART / "files" / "alerts.yaml": (components / "monitoring" / "alerts.yaml").read_text(),
        CHART / "files" / "dashboard.json": (components / "dashboard" / "vc-admission.json").read_text(),
    }


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content)
