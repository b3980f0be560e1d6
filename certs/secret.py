"""Makes sure that a Secret holds a working CA and serving certificate for a Service."""

import base64
from collections.abc import Mapping
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.x509.oid import ExtendedKeyUsageOID
from tenacity import retry, retry_if_exception, stop_after_attempt

from certs.api import ApiCall, status_of
from certs.bundle import merged
from certs.issuing import new_ca, new_leaf, service_names
from certs.pem import CertificateError, certificates, has_expired, paired_leaf, required_certificates

_CHAIN, _KEY, _CA = "tls.crt", "tls.key", "ca.crt"
_SERVING_USAGES = {ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE}


# A 409 means that another run wrote the Secret first. The next attempt finds its certificate.
@retry(retry=retry_if_exception(lambda e: status_of(e) == 409), stop=stop_after_attempt(5), reraise=True)
async def ensure_secret(request: ApiCall, *, service: str, namespace: str, secret: str) -> str:
    """Create or repair the Secret, using only get, create and patch. Returns a line on what was done."""
    collection = f"/api/v1/namespaces/{namespace}/secrets"
    hosts = service_names(service, namespace)
    title = f"Secret {namespace}/{secret}"
    try:
        found = await request("GET", f"{collection}/{secret}")
    except Exception as error:
        if status_of(error) != 404:
            raise
        created = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "type": "Opaque"}
        await request("POST", collection, {**created, "data": _issue(hosts, b"")})
        return f"created {title} with a certificate for {hosts[0]}"
    data = {key: base64.b64decode(value or "") for key, value in (found.get("data") or {}).items()}
    try:
        _validate(data, hosts[0])
    except CertificateError as problem:
        # Running pods serve the old certificate until the kubelet catches up, so its CA stays.
        patch = {
            "metadata": {"resourceVersion": found["metadata"]["resourceVersion"]},
            "data": _issue(hosts, data.get(_CA, b"")),
        }
        await request("PATCH", f"{collection}/{secret}", patch, content_type="application/merge-patch+json")
        return f"replaced the certificate in {title}: {problem}"
    return f"kept {title}, which has a valid certificate for {hosts[0]}"


def _issue(hosts: list[str], old_cas: bytes) -> dict[str, str]:
    """The Secret's data, with a new CA and certificate. The unexpired CAs of `old_cas` stay in it."""
    ca = new_ca(f"CA of {hosts[0]}")
    leaf = new_leaf(ca, hosts)
    parts = {_CHAIN: leaf.certificate_pem, _KEY: leaf.key_pem, _CA: merged(old_cas, ca.certificate_pem)}
    return {key: base64.b64encode(pem).decode() for key, pem in parts.items()}


def _validate(data: Mapping[str, bytes], host: str) -> None:
    """Raise CertificateError if the API server would not trust the Secret's certificate for `host`.

    A certificate that is not valid yet passes, since that only means that its issuer's clock was ahead.
    """
    if missing := [key for key in (_CHAIN, _KEY, _CA) if not data.get(key)]:
        raise CertificateError(f"it had no {' or '.join(missing)}")
    leaf = paired_leaf(data[_CHAIN], data[_KEY], _CHAIN, _KEY)
    if has_expired(leaf):
        raise CertificateError(f"{_CHAIN} expired at {leaf.not_valid_after_utc}")
    if not _is_server_certificate_for(leaf, host):
        raise CertificateError(f"{_CHAIN} is not a server certificate for {host}")
    if not _is_trusted(certificates(data[_CHAIN]), required_certificates(data[_CA], _CA)):
        raise CertificateError(f"{_CHAIN} is not signed by an unexpired CA in {_CA}")


def _is_server_certificate_for(leaf: x509.Certificate, host: str) -> bool:
    names: set[str] = set()
    for extension in leaf.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            names = {name.lower() for name in extension.value.get_values_for_type(x509.DNSName)}
        elif isinstance(extension.value, x509.ExtendedKeyUsage) and _SERVING_USAGES.isdisjoint(
            extension.value
        ):
            return False
    return host in names or f"*.{host.partition('.')[2]}" in names


def _is_trusted(chain: list[x509.Certificate], authorities: list[x509.Certificate]) -> bool:
    """Whether the first certificate of `chain` leads, through unexpired issuers, to one of `authorities`."""
    # The path is built by hand, because cryptography's verifier follows the Web PKI's rules. Those are
    # stricter than Go's, and refuse the certificates that Volcano's script issues.
    candidates = [c for c in dict.fromkeys(chain[1:] + authorities) if not has_expired(c)]
    reached = chain[:1]
    for certificate in reached:
        if certificate in authorities:
            return True
        reached += [c for c in candidates if c not in reached and _is_issuer_of(c, certificate)]
    return False


def _is_issuer_of(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    with suppress(ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        certificate.verify_directly_issued_by(issuer)
        return True
    return False
