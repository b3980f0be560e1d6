import asyncio
import base64
import secrets

import pytest
from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID
from cryptography.x509.verification import PolicyBuilder, Store

from certs.issuing import new_ca, new_leaf
from certs.pem import certificates, paired_leaf
from certs.secret import ensure_secret
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from tests.certs.support import EXPIRED, rsa_identity
from tests.informers.support import Account

HOST = "webhook.default.svc"


@pytest.fixture(scope="module")
def init_account(control_plane):
    account = Account(control_plane, "default")
    account.allow("", ["secrets"], ["create", "patch", "get"])
    return account


@pytest.fixture
async def client(init_account):
    async with ApiClient(Credentials(str(init_account.kubeconfig))) as client:
        yield client


class Secret:
    def __init__(self, api):
        self._api, self.name = api, f"tls-{secrets.token_hex(4)}"
        self._obj = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": self.name}}

    def create(self, data):
        encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
        self._api.create({**self._obj, "data": encoded}).checked()

    def read(self):
        return {
            key: base64.b64decode(value) for key, value in self._api.get(self._obj).checked()["data"].items()
        }

    def ensure(self, request):
        return ensure_secret(request, service="webhook", namespace="default", secret=self.name)

    def assert_usable(self):
        data = self.read()
        leaf = paired_leaf(data["tls.crt"], data["tls.key"], "tls.crt", "tls.key")
        assert leaf.public_key().curve.name == "secp256r1"
        policy = PolicyBuilder().store(Store(certificates(data["ca.crt"])))
        assert policy.build_server_verifier(x509.DNSName(HOST)).verify(leaf, [])


@pytest.fixture
def secret(control_plane):
    return Secret(control_plane.api)


def parts(ca, leaf, *intermediates):
    chain = b"".join(identity.certificate_pem for identity in (leaf, *intermediates))
    return {"tls.crt": chain, "tls.key": leaf.key_pem, "ca.crt": ca.certificate_pem}


def as_volcano_issues(_):
    # Its CA and its leaf have the same subject.
    ca = rsa_identity(HOST)
    return parts(ca, rsa_identity(HOST, ca, ["webhook", "webhook.default", HOST]))


VALID = {
    "Volcano's": as_volcano_issues,
    "an intermediate": lambda ca: parts(
        ca, rsa_identity("leaf", middle := rsa_identity("mid", ca), [HOST]), middle
    ),
    "self-signed": lambda _: parts(leaf := rsa_identity("leaf", None, [HOST]), leaf),
    "a wildcard": lambda ca: parts(ca, new_leaf(ca, ["*.Default.svc"])),
}
INVALID = {
    "expired at": lambda ca: parts(ca, new_leaf(ca, [HOST], EXPIRED)),
    "is not the key": lambda ca: parts(ca, new_leaf(ca, [HOST])) | {"tls.key": ca.key_pem},
    f"certificate for {HOST}": lambda ca: parts(ca, new_leaf(ca, ["webhook.other.svc"])),
    "not a server": lambda ca: parts(ca, rsa_identity("leaf", ca, [HOST], ExtendedKeyUsageOID.CLIENT_AUTH)),
    "not signed by": lambda ca: parts(ca, new_leaf(new_ca("first"), [HOST])),
    "holds no PEM": lambda ca: parts(ca, ca) | {"tls.crt": b"text"},
    "no tls.crt or tls.key": lambda ca: {"ca.crt": ca.certificate_pem, "tls.key": b""},
}


async def test_creates_a_secret_and_then_keeps_it(client, secret):
    assert (await secret.ensure(client.request)).startswith(f"created Secret default/{secret.name}")
    secret.assert_usable()
    assert (await secret.ensure(client.request)).startswith("kept")


@pytest.mark.parametrize("case", VALID)
async def test_a_valid_one_is_never_replaced(client, secret, ca, case):
    secret.create(VALID[case](ca))
    assert (await secret.ensure(client.request)).startswith("kept")
    assert client.calls == {("get", 200): 1}


@pytest.mark.parametrize("cause", INVALID)
async def test_an_invalid_one_is_replaced_and_the_rest_is_kept(client, secret, ca, cause):
    secret.create(INVALID[cause](ca) | {"other": b"kept"})
    line = await secret.ensure(client.request)
    assert line.startswith("replaced")
    assert cause in line
    secret.assert_usable()
    assert secret.read()["other"] == b"kept"
    assert secret.read()["ca.crt"].startswith(ca.certificate_pem)


async def test_an_expired_ca_is_dropped(client, secret):
    ca = new_ca("old", EXPIRED)
    secret.create(parts(ca, new_leaf(ca, [HOST])))
    assert "not signed by an unexpired CA" in await secret.ensure(client.request)
    assert ca.certificate_pem not in secret.read()["ca.crt"]


@pytest.mark.parametrize("outcome", ["created", "replaced"])
async def test_of_two_racing_runs_one_writes(client, secret, outcome):
    if outcome == "replaced":
        secret.create({})
    both_have_read = asyncio.Barrier(2)

    async def request(method, *arguments, **options):
        if method != "GET":
            await both_have_read.wait()
        return await client.request(method, *arguments, **options)

    lines = await asyncio.gather(secret.ensure(request), secret.ensure(request))
    assert {line.split()[0] for line in lines} == {outcome, "kept"}
    secret.assert_usable()


async def test_a_missing_permission_is_raised(control_plane, secret):
    async with ApiClient(Credentials(str(Account(control_plane, "default").kubeconfig))) as client:
        with pytest.raises(ApiError, match='cannot get resource "secrets"'):
            await secret.ensure(client.request)
