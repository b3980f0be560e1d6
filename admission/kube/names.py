"""Validators for Kubernetes' name formats, each with a phrase that tells a user how to write one."""

import re

from admission.kube.memo import memoized

DNS_LABEL = "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
DNS_SUBDOMAIN = "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end"
LABEL_VALUE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
QUALIFIED_NAME = f"{LABEL_VALUE}, after an optional 'domain/'"
PORT_NAME = "at most 15 lower-case letters, digits and single inner '-', with at least one letter"
CONFIG_KEY = "at most 253 letters, digits, '-', '_' and '.', neither '.' nor starting with '..'"

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_label = re.compile(_LABEL).fullmatch
_subdomain = re.compile(rf"{_LABEL}(?:\.{_LABEL})*").fullmatch
_word = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?").fullmatch
_config_key = re.compile(r"[-._A-Za-z0-9]{1,253}").fullmatch


@memoized
def is_dns_label(text: str) -> bool:
    return len(text) <= 63 and _label(text) is not None


@memoized
def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and _subdomain(text) is not None


@memoized
def is_label_value(text: str) -> bool:
    return not text or (len(text) <= 63 and _word(text) is not None)


@memoized
def is_qualified_name(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return len(name) <= 63 and _word(name) is not None and (not slash or is_dns_subdomain(prefix))


@memoized
def is_port_name(text: str) -> bool:
    return len(text) <= 15 and _label(text) is not None and "--" not in text and text.islower()


@memoized
def is_config_key(text: str) -> bool:
    """Whether a ConfigMap or a Secret can have this key."""
    return _config_key(text) is not None and text != "." and not text.startswith("..")


@memoized
def is_annotation_key(text: str) -> bool:
    """Whether the text is a qualified name, ignoring case."""
    # Go lower-cases the dotted capital I to a plain `i`, and Python doesn't.
    return is_qualified_name(text.replace("\u0130", "i").lower())
