import asyncio
import secrets
import shutil
import socket
import ssl
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
import uvloop
from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, Encoding, PrivateFormat

from certs.issuing import new_ca, new_leaf
from certs.serving import CertificateError, ServingCertificate
from tests.certs.support import EXPIRED, rsa_identity
from tests.informers.support import running, until, warnings_in

pytestmark = pytest.mark.slow

HOST = "webhook.test.svc"
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


def mount(folder, leaf, client_ca=b"", key=None):
    """Write the files as the kubelet does: behind a `..data` link that is swapped in one step."""
    old, new = (folder / "..data").resolve(), folder / f"..{secrets.token_hex(4)}"
    new.mkdir()
    files = {"tls.crt": leaf.certificate_pem, "tls.key": key or leaf.key_pem, "client.crt": client_ca}
    for name, content in files.items():
        (new / name).write_bytes(content)
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    (folder / "..next").symlink_to(new.name)
    (folder / "..next").replace(folder / "..data")
    if old.name != "..data":
        shutil.rmtree(old)


def load(folder, clients=False, interval=0.01):
    client_ca = folder / "client.crt" if clients else None
    return ServingCertificate(folder / "tls.crt", folder / "tls.key", client_ca, interval=interval)


class Greeter(asyncio.Protocol):
    def connection_made(self, transport):
        transport.write(b"!")


@asynccontextmanager
async def listening(certificate):
    loop = asyncio.get_running_loop()
    server = await loop.create_server(Greeter, "127.0.0.1", 0, ssl=certificate.context)
    async with server, running(certificate.run()):
        yield server.sockets[0].getsockname()
        await asyncio.sleep(0.02)


def client_context(version=ssl.TLSVersion.TLSv1_3):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode, context.maximum_version = False, ssl.CERT_NONE, version
    return context


async def presented(address, context=None, name=HOST):
    """The server's certificate, or None if it would not talk to us."""

    def connect():
        with (
            socket.create_connection(address, 30) as plain,
            (context or client_context()).wrap_socket(plain, server_hostname=name) as tls,
        ):
            if tls.recv(1):
                assert not tls.session.has_ticket
                return x509.load_der_x509_certificate(tls.getpeercert(binary_form=True))
            return None

    try:
        return await asyncio.to_thread(connect)
    except (ssl.SSLError, ConnectionError):
        return None


async def reloaded(certificate, leaf):
    await until(lambda: certificate.not_after == leaf.certificate.not_valid_after_utc.timestamp())


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
async def test_new_handshakes_get_a_swapped_or_overwritten_pair(tmp_path, ca, run):
    first = rsa_identity(HOST, ca, [HOST])
    second, third = (new_leaf(ca, [HOST], timedelta(days=days)) for days in (2, 3))

    async def scenario():
        mount(tmp_path, first)
        certificate = load(tmp_path)
        async with listening(certificate) as address:
            assert await presented(address) == first.certificate
            mount(tmp_path, second)
            await reloaded(certificate, second)
            for version in VERSIONS:
                for name in (HOST, None):
                    assert await presented(address, client_context(version), name) == second.certificate
            (tmp_path / "tls.crt").write_bytes(third.certificate_pem)
            (tmp_path / "tls.key").write_bytes(third.key_pem)
            await reloaded(certificate, third)
            assert await presented(address) == third.certificate
        assert certificate.context.minimum_version == ssl.TLSVersion.TLSv1_2

    await asyncio.to_thread(run, scenario())


def encrypted(leaf):
    return leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(b"secret"))


def replace_by_folder(path):
    path.resolve().unlink()
    path.resolve().mkdir()


BROKEN = {
    "tls.key is not the key": lambda folder, ca: mount(folder, new_leaf(ca, [HOST]), key=ca.key_pem),
    "tls.key is encrypted": lambda folder, ca: mount(folder, ca, key=encrypted(ca)),
    "tls.key holds no usable PEM": lambda folder, ca: mount(folder, ca, key=ca.key_pem[:90]),
    "tls.crt holds no PEM": lambda folder, _: (folder / "tls.crt").write_bytes(b"\xff\x00"),
    "tls.crt: No such file": lambda folder, _: (folder / "tls.crt").unlink(),
    "tls.key: Is a directory": lambda folder, _: replace_by_folder(folder / "tls.key"),
}
OUT_OF_DATE = {
    "tls.crt expired at": lambda folder, ca: mount(folder, new_leaf(ca, [HOST], EXPIRED)),
    "tls.crt is not valid until": lambda folder, ca: mount(
        folder, rsa_identity(HOST, ca, [HOST], starts=timedelta(1))
    ),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_bad_files_at_the_start_give_one_line(tmp_path, ca, cause):
    mount(tmp_path, new_leaf(ca, [HOST]))
    BROKEN[cause](tmp_path, ca)
    with pytest.raises(CertificateError, match=f"^[^\n]*{cause}[^\n]*$"):
        load(tmp_path)


@pytest.mark.parametrize("cause", OUT_OF_DATE)
def test_an_out_of_date_pair_at_the_start_is_only_a_warning(tmp_path, ca, cause, caplog):
    OUT_OF_DATE[cause](tmp_path, ca)
    load(tmp_path)
    assert [cause in line for line in warnings_in(caplog)] == [True]


@pytest.mark.parametrize("cause", BROKEN | OUT_OF_DATE)
async def test_a_bad_replacement_leaves_the_last_good_pair(tmp_path, ca, cause, caplog):
    good, repaired = new_leaf(ca, [HOST]), new_leaf(ca, [HOST], timedelta(days=2))
    mount(tmp_path, good)
    certificate = load(tmp_path)
    async with listening(certificate) as address:
        (BROKEN | OUT_OF_DATE)[cause](tmp_path, ca)
        await until(lambda: certificate.reload_failures)
        await asyncio.sleep(0.05)
        assert await presented(address) == good.certificate
        mount(tmp_path, repaired)
        await reloaded(certificate, repaired)
    assert certificate.reload_failures == 1
    assert [cause in line for line in warnings_in(caplog)] == [True]


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_client_certificate_is_demanded_from_the_current_ca(tmp_path, ca, version, caplog):
    caplog.set_level("INFO", "certs")
    leaf, authorities = new_leaf(ca, [HOST]), [new_ca("old"), new_ca("new")]
    contexts = [client_context(version) for _ in range(3)]
    for context, authority in zip(contexts, authorities, strict=False):
        client = new_leaf(authority, ["client"])
        (tmp_path / "client.pem").write_bytes(client.certificate_pem + client.key_pem)
        context.load_cert_chain(tmp_path / "client.pem")
    mount(tmp_path, leaf)
    with pytest.raises(CertificateError, match=r"client\.crt holds no PEM certificate"):
        load(tmp_path, clients=True)
    mount(tmp_path, leaf, authorities[0].certificate_pem)
    async with listening(load(tmp_path, clients=True)) as address:
        assert [await presented(address, context) for context in contexts] == [leaf.certificate, None, None]
        mount(tmp_path, leaf, authorities[1].certificate_pem)
        await until(lambda: "reloaded" in caplog.text)
        assert [await presented(address, context) for context in contexts] == [None, leaf.certificate, None]


@pytest.mark.parametrize("before", [b"", b"\xef\xbb\xbf", "Bag Attributes\nsubject=Zürich\n".encode()])
async def test_pem_as_people_save_it(tmp_path, ca, before):
    intermediate = rsa_identity("intermediate", ca)
    leaf = rsa_identity(HOST, intermediate, [HOST])
    chain = leaf.certificate_pem + b"issuer=intermediate\n" + intermediate.certificate_pem
    for name, pem in (("tls.crt", chain), ("tls.key", leaf.key_pem)):
        (tmp_path / name).write_bytes((before + pem).replace(b"\n", b"\r\n").rstrip())
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(cadata=ca.certificate_pem.decode())
    async with listening(load(tmp_path)) as address:
        assert await presented(address, trusting) == leaf.certificate
