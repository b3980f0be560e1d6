"""Chooses the HTTP proxy for calls to the API server.

The standard library doesn't understand CIDR ranges in NO_PROXY, and an API server's address is often in one.
"""

import os
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from informers.errors import CredentialsError


def checked_proxy(setting: str, proxy: str) -> str:
    """The proxy's URL, if it is usable. The CredentialsError never quotes it: it may hold a password."""
    try:
        url = URL(proxy)
    except ValueError:
        url = URL()
    if url.scheme.startswith("socks"):
        raise CredentialsError(
            f"{setting} names a SOCKS proxy, which is not supported; use an HTTP proxy, "
            "or run `kubectl proxy` and give its address with --master and --kubeconfig /dev/null"
        )
    if url.scheme not in ("http", "https") or not url.host:
        raise CredentialsError(f"{setting} is no http or https URL")
    return proxy


def proxy_from_environment(server: str) -> str | None:
    """The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give kubectl for this server."""
    url = URL(server)
    name = f"{url.scheme.upper()}_PROXY"
    host = url.raw_host or ""
    address = _parse_ip(host)
    if not (proxy := _env_variable(name)) or host == "localhost" or (address and address.is_loopback):
        return None
    if any(
        _no_proxy_matches(entry.strip(), host, url.port)
        for entry in _env_variable("NO_PROXY").lower().split(",")
    ):
        return None
    return checked_proxy(name, proxy if "://" in proxy else f"http://{proxy}")


def _env_variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _parse_ip(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def _no_proxy_matches(entry: str, host: str, port: int | None) -> bool:
    """Whether one entry of NO_PROXY covers the host: `*`, a range, or an address or domain with its port."""
    if entry == "*":
        return True
    address = _parse_ip(host)
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    if not _parse_ip(entry):
        entry = entry.removesuffix(f":{port}")
    if address:
        return address == _parse_ip(entry.strip("[]"))
    if entry.startswith((".", "*.")):
        return host.endswith(entry.removeprefix("*"))
    return bool(entry) and (host == entry or host.endswith(f".{entry}"))
