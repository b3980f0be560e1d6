from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from certs.issuing import KeyPair

EXPIRED = timedelta(minutes=-1)


def rsa_identity(name, issuer=None, hosts=(), usage=ExtendedKeyUsageOID.SERVER_AUTH, starts=timedelta()):
    """With as few extensions as the `openssl` command gives. Without hosts, it is a CA."""
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    start = datetime.now(UTC) + starts
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        start,
        start + timedelta(days=3650),
    ).add_extension(x509.BasicConstraints(ca=not hosts, path_length=None), critical=not hosts)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
        builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
    return KeyPair(builder.sign(issuer.key if issuer else key, hashes.SHA256()), key)
