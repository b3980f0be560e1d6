"""Checks of environment variables. Their values can be secrets, so no message shows one."""

from collections.abc import Sequence

from admission.findings import Finding, Findings, inside
from admission.kube import names
from admission.kube.checks.downward import ENV_FIELDS, field_ref_findings, resource_ref_findings
from admission.kube.checks.messages import bad_name, not_one
from admission.kube.memo import memoized
from admission.kube.model.env import EnvFromSource, EnvVar, EnvVarSource

_VARIABLE_NAME = "printable ASCII characters other than '='"


@memoized
def _is_variable_name(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable() and "=" not in text


def _bad_variable_name(path: str, name: str) -> Finding:
    # A name written as NAME=value holds a value, which may be a secret, so that part is left out.
    start, equals, _ = name.partition("=")
    return bad_name(path, f"{start}=..." if equals else name, _VARIABLE_NAME)


def env_findings(env: Sequence[EnvVar]) -> Findings:
    for i, variable in enumerate(env):
        if not _is_variable_name(variable.name):
            yield _bad_variable_name(f"env[{i}].name", variable.name)
        if source := variable.value_from:
            for finding in _source_findings(source):
                yield inside(f"env[{i}].valueFrom", finding)
            if variable.value:
                yield Finding(f"env[{i}]", "sets value and valueFrom", "keep only one")


def _source_findings(source: EnvVarSource) -> Findings:
    count = 0
    if source.field_ref:
        count += 1
        yield from field_ref_findings(source.field_ref, ENV_FIELDS)
    if source.resource_field_ref:
        count += 1
        yield from resource_ref_findings(source.resource_field_ref)
    for field, ref in (
        ("configMapKeyRef", source.config_map_key_ref),
        ("secretKeyRef", source.secret_key_ref),
    ):
        if ref:
            count += 1
            if not names.is_dns_subdomain(ref.name):
                yield bad_name(f"{field}.name", ref.name, names.DNS_SUBDOMAIN)
            if not names.is_config_key(ref.key):
                yield bad_name(f"{field}.key", ref.key, names.CONFIG_KEY)
    # Newer Kubernetes counts fileKeyRef as a source and older Kubernetes drops it, so it may stand alone or
    # beside one other source.
    if count > 1 or not (count or source.file_key_ref):
        yield not_one(
            "",
            {
                "fieldRef": source.field_ref,
                "resourceFieldRef": source.resource_field_ref,
                "configMapKeyRef": source.config_map_key_ref,
                "secretKeyRef": source.secret_key_ref,
            },
        )


def env_from_findings(sources: Sequence[EnvFromSource]) -> Findings:
    for i, source in enumerate(sources):
        if source.prefix and not _is_variable_name(source.prefix):
            yield _bad_variable_name(f"envFrom[{i}].prefix", source.prefix)
        ref = source.config_map_ref or source.secret_ref
        if ref is None or (source.config_map_ref and source.secret_ref):
            yield not_one(
                f"envFrom[{i}]", {"configMapRef": source.config_map_ref, "secretRef": source.secret_ref}
            )
        elif not names.is_dns_subdomain(ref.name) and not _is_name_prefix(ref.name):
            field = "configMapRef" if source.config_map_ref else "secretRef"
            yield bad_name(f"envFrom[{i}].{field}.name", ref.name, names.DNS_SUBDOMAIN)


def _is_name_prefix(name: str) -> bool:
    """Whether the name is valid as a prefix, which is how the API server checks it in `envFrom`.

    A prefix may end in '-', and the character before that '-' goes unchecked.
    """
    return len(name) > 1 and name.endswith("-") and names.is_dns_subdomain(name[:-2] + "a")
