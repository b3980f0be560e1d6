"""The certificate that the listener presents, replaced without a restart when its files change."""

import asyncio
import logging
import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from certs.pem import CertificateError, has_expired, paired_leaf, read_file, required_certificates
from certs.polling import poll

__all__ = ["CertificateError", "ServingCertificate"]

logger = logging.getLogger(__name__)


class _Files(NamedTuple):
    chain: bytes
    key: bytes
    client_ca: bytes


class ServingCertificate:
    """A TLS `context` for the listener, which `run` keeps in step with the certificate files.

    The files are loaded together. If one is bad, the last good set stays in use.
    """

    def __init__(
        self, cert_file: Path, key_file: Path, client_ca_file: Path | None = None, *, interval: float = 1
    ) -> None:
        self._cert_file, self._key_file, self._client_ca_file = cert_file, key_file, client_ca_file
        self._interval = interval
        self._served = self._read()
        self.context, leaf = self._load(self._served)
        # A failed load would break a live context, so each reload builds a new one, and the SNI callback
        # switches each handshake to the newest.
        self._newest = self.context
        self.context.sni_callback = self._use_newest_context
        self.not_after = leaf.not_valid_after_utc.timestamp()
        self.reload_failures = 0
        # Starting with an out-of-date certificate is better than crashing until the renewal arrives.
        if problem := self._validity_problem(leaf):
            logger.warning("%s", problem)

    async def run(self) -> None:
        """Poll the files until cancelled."""
        reported: _Files | str | None = None
        # The wait for a second read also lets a CA that came with the certificate reach the API server first.
        async for found in poll(self._read_or_error, self._interval):
            if found == self._served:
                reported = None
            else:
                problem = found if isinstance(found, str) else await self._switch(found)
                if problem and found != reported:
                    self.reload_failures += 1
                    logger.error("keeping the last good certificate: %s", problem)
                reported = found if problem else None

    def _use_newest_context(
        self, connection: ssl.SSLObject | ssl.SSLSocket, _name: object, _context: object
    ) -> None:
        connection.context = self._newest

    async def _switch(self, files: _Files) -> str:
        """Start serving these files. Returns the reason if they are unusable, and otherwise ""."""
        try:
            context, leaf = await asyncio.to_thread(self._load, files)
        except CertificateError as error:
            return str(error)
        if problem := self._validity_problem(leaf):
            return problem
        self._newest, self._served = context, files
        self.not_after = leaf.not_valid_after_utc.timestamp()
        logger.info("reloaded %s, valid until %s", self._cert_file, leaf.not_valid_after_utc)
        return ""

    def _read_or_error(self) -> _Files | str:
        """The files' content, or the message if one can't be read."""
        try:
            return self._read()
        except CertificateError as error:
            return str(error)

    def _read(self) -> _Files:
        client_ca = read_file(self._client_ca_file) if self._client_ca_file else b""
        return _Files(read_file(self._cert_file), read_file(self._key_file), client_ca)

    def _load(self, files: _Files) -> tuple[ssl.SSLContext, x509.Certificate]:
        leaf = paired_leaf(files.chain, files.key, self._cert_file, self._key_file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        # The API server never resumes a session.
        context.options |= ssl.OP_NO_TICKET
        context.num_tickets = 0
        try:
            # load_cert_chain takes only paths, and a pod may have nowhere to write a copy. If the files have
            # just changed again, the next polls see that. The password keeps OpenSSL from prompting.
            context.load_cert_chain(self._cert_file, self._key_file, password=b"")
        except OSError as error:
            raise CertificateError(f"cannot serve {self._cert_file}: {error.strerror}") from None
        if self._client_ca_file:
            authorities = required_certificates(files.client_ca, self._client_ca_file)
            context.load_verify_locations(
                cadata=b"".join(ca.public_bytes(Encoding.DER) for ca in authorities)
            )
            context.verify_mode = ssl.CERT_REQUIRED
            # As in Go, any certificate in the file is a trust anchor, self-signed or not.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        return context, leaf

    def _validity_problem(self, leaf: x509.Certificate) -> str:
        if has_expired(leaf):
            return f"{self._cert_file} expired at {leaf.not_valid_after_utc}"
        if leaf.not_valid_before_utc > datetime.now(UTC):
            return f"{self._cert_file} is not valid until {leaf.not_valid_before_utc}"
        return ""
