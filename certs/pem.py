"""Reads PEM certificates and keys as people save them: with CRLF, in chains, or with text around them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key

_BLOCK = re.compile(rb"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")


class CertificateError(Exception):
    """A certificate or key that cannot be used. The message is one line, for the user."""


def read_file(path: Path) -> bytes:
    """The file's content. Raises CertificateError if it can't be read."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise CertificateError(f"cannot read {path}: {error.strerror}") from None


def blocks(pem: bytes) -> list[bytes]:
    """The distinct certificate blocks, reformatted so that equal certificates are equal bytes."""
    bodies = dict.fromkeys(b"".join(body.split()) for body in _BLOCK.findall(pem))
    return [
        b"-----BEGIN CERTIFICATE-----\n%b\n-----END CERTIFICATE-----\n"
        % b"\n".join(body[start : start + 64] for start in range(0, len(body), 64))
        for body in bodies
    ]


def certificates(pem: bytes) -> list[x509.Certificate]:
    """The certificates that can be parsed. The others are skipped, as Go's certificate pools do."""
    found = []
    for block in blocks(pem):
        with suppress(ValueError, x509.InvalidVersion):
            found.append(x509.load_pem_x509_certificate(block))
    return found


def required_certificates(pem: bytes, source: object) -> list[x509.Certificate]:
    """The certificates that can be parsed. Raises CertificateError, naming `source`, if there is none."""
    if found := certificates(pem):
        return found
    raise CertificateError(f"{source} holds no PEM certificate")


def has_expired(certificate: x509.Certificate) -> bool:
    return certificate.not_valid_after_utc < datetime.now(UTC)


def paired_leaf(chain: bytes, key: bytes, chain_source: object, key_source: object) -> x509.Certificate:
    """The first certificate of `chain`. Raises CertificateError unless `key` is its private key."""
    leaf = required_certificates(chain, chain_source)[0]
    try:
        # The check of an RSA key's primes is slow, and the key is only compared here, never used.
        private = load_pem_private_key(key, password=None, unsafe_skip_rsa_key_validation=True)
        matches = private.public_key() == leaf.public_key()
    except TypeError:
        raise CertificateError(f"{key_source} is encrypted; the key must have no passphrase") from None
    except (ValueError, UnsupportedAlgorithm):
        raise CertificateError(f"{key_source} holds no usable PEM private key") from None
    if not matches:
        raise CertificateError(f"{key_source} is not the key of the first certificate in {chain_source}")
    return leaf
