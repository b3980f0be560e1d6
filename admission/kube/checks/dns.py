"""Checks of a pod's hostname, subdomain, DNS settings and host aliases."""

import re
from ipaddress import ip_address

from admission.findings import Finding, Findings, inside
from admission.kube import names
from admission.kube.checks.messages import bad_name, missing, not_among
from admission.kube.memo import memoized
from admission.kube.model import PodSpec
from admission.kube.model.pod import PodDNSConfig

_POLICIES = ("", "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
_MAX_NAMESERVERS = 3
_MAX_SEARCHES = 32
_MAX_SEARCH_LIST_LENGTH = 2048
_ADDRESS = "an IPv4 or IPv6 address"

_leading_zeros = re.compile(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])").sub


def dns_findings(spec: PodSpec) -> Findings:
    has_servers = spec.dns_config and spec.dns_config.nameservers
    if spec.dns_policy not in _POLICIES:
        offered = (policy for policy in _POLICIES if has_servers or policy != "None")
        yield not_among("spec.dnsPolicy", spec.dns_policy, offered)
    elif spec.dns_policy == "None" and not has_servers:
        yield missing("spec.dnsConfig.nameservers", "at least one, since dnsPolicy is None")
    if spec.dns_config:
        for finding in _config_findings(spec.dns_config):
            yield inside("spec.dnsConfig", finding)
    if spec.hostname and not names.is_dns_label(spec.hostname):
        yield bad_name("spec.hostname", spec.hostname, names.DNS_LABEL)
    if spec.subdomain and not names.is_dns_label(spec.subdomain):
        yield bad_name("spec.subdomain", spec.subdomain, names.DNS_LABEL)
    for i, alias in enumerate(spec.host_aliases):
        if not _is_ip_address(alias.ip):
            yield bad_name(f"spec.hostAliases[{i}].ip", alias.ip, _ADDRESS)
        for j, hostname in enumerate(alias.hostnames):
            if not names.is_dns_subdomain(hostname):
                yield bad_name(f"spec.hostAliases[{i}].hostnames[{j}]", hostname, names.DNS_SUBDOMAIN)


def _config_findings(config: PodDNSConfig) -> Findings:
    if len(config.nameservers) > _MAX_NAMESERVERS:
        yield Finding(
            "nameservers", f"has {len(config.nameservers)} entries", f"keep at most {_MAX_NAMESERVERS}"
        )
    for i, address in enumerate(config.nameservers):
        if not _is_ip_address(address):
            yield bad_name(f"nameservers[{i}]", address, _ADDRESS)
    if len(config.searches) > _MAX_SEARCHES:
        yield Finding("searches", f"has {len(config.searches)} entries", f"keep at most {_MAX_SEARCHES}")
    elif (length := len(" ".join(config.searches))) > _MAX_SEARCH_LIST_LENGTH:
        yield Finding(
            "searches", f"make a line of {length} characters", f"keep it within {_MAX_SEARCH_LIST_LENGTH}"
        )
    for i, domain in enumerate(config.searches):
        # Newer Kubernetes allows a lone "." and underscores in a search domain.
        if domain != "." and not names.is_dns_subdomain(domain.removesuffix(".").replace("_", "a")):
            yield bad_name(f"searches[{i}]", domain, names.DNS_SUBDOMAIN)
    for i, option in enumerate(config.options):
        if not option.name:
            yield missing(f"options[{i}].name", "a resolver option, such as ndots")


@memoized
def _is_ip_address(text: str) -> bool:
    """Whether Kubernetes accepts the text as an IP address: leading zeros are allowed, and a zone is not."""
    try:
        ip_address(_leading_zeros("", text))
    except ValueError:
        return False
    return "%" not in text
