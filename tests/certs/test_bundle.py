import asyncio
import base64
import secrets
from contextlib import asynccontextmanager
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from certs.bundle import API_VERSION, PLURALS, BundleKeeper, merged
from certs.issuing import new_ca
from certs.pem import CertificateError, blocks
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store
from tests.certs.support import EXPIRED
from tests.informers.support import QUICK, Account, new_namespace, running, until, warnings_in

A, B, C = (new_ca(name).certificate_pem for name in "abc")
OLD, OLDER = (new_ca(name, EXPIRED).certificate_pem for name in ("old", "older"))
UNKNOWN = b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
SAVED_ON_WINDOWS = b"subject=a\r\n" + A.replace(b"\n", b"\r\n")
STOCK_VERBS = ["get", "list", "watch", "create", "update"]


@pytest.mark.parametrize(
    ("existing", "ca", "expected"),
    [
        (b"", A, A),
        (b"\n", A + A, A),
        (B + OLD + C.rstrip(), A, B + C + A),
        (OLD + SAVED_ON_WINDOWS, A, OLD + SAVED_ON_WINDOWS),
        (B, SAVED_ON_WINDOWS + B + OLD, B + A),
        (UNKNOWN, A, UNKNOWN + A),
        (B, OLD, B),
    ],
    ids=["empty", "twice", "others", "present", "partly present", "unparsable", "ours expired"],
)
def test_merged(existing, ca, expected):
    assert merged(existing, ca) == expected


BUNDLES = st.lists(st.sampled_from([A, B, C, OLD, OLDER, b"text\n"])).map(b"".join)


@given(BUNDLES, BUNDLES, BUNDLES)
def test_two_replicas_come_to_rest_after_one_write_each(existing, one, other):
    result = merged(merged(existing, one), other)
    assert merged(result, one) == merged(result, other) == result
    assert set(blocks(result)) >= set(blocks(existing + one + other)) - {OLD, OLDER}


class Scene:
    """Configurations that match no request, and an account with the role of Volcano's chart."""

    def __init__(self, plane, folder):
        self.api, self.folder = plane.api, folder
        self.name = f"volcano-admission-service-{secrets.token_hex(4)}"
        self.account = Account(plane, new_namespace(plane))
        self.created = []

    def allow(self, verbs):
        self.account.allow("admissionregistration.k8s.io", PLURALS, verbs)

    def apply(self, kind="Validating", bundle=b"", **metadata):
        client = {
            "service": {"namespace": "none", "name": "none"},
            "caBundle": base64.b64encode(bundle).decode(),
        }
        hook = {"admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": client}
        obj = {
            "apiVersion": API_VERSION,
            "kind": f"{kind}WebhookConfiguration",
            "metadata": {"name": self.name, **metadata},
            "webhooks": [{"name": f"{name}.example.com", "timeoutSeconds": 7, **hook} for name in "ab"],
        }
        self.created.append(self.api.apply(obj).checked())
        return self.created[-1]

    def bundles(self, obj):
        hooks = self.api.get(obj).checked()["webhooks"]
        return {base64.b64decode(hook["clientConfig"].get("caBundle", "")) for hook in hooks}

    @asynccontextmanager
    async def keeping(self, ca, file="ca.crt", through=lambda request: request):
        (self.folder / file).write_bytes(ca)
        async with ApiClient(Credentials(str(self.account.kubeconfig)), timings=QUICK) as client:
            keeper = BundleKeeper(self.folder / file, through(client.request), [self.name], interval=0.01)
            jobs = [keeper.run()]
            for plural in PLURALS:
                store = Store()
                store.observe(keeper.observe)
                project = partial(keeper.project, plural)
                jobs.append(Informer(client, Resource(API_VERSION, plural), store, project, Changes()).run())
            async with running(*jobs):
                await until(lambda: client.calls["watch", 200] == 2)
                yield client


@pytest.fixture
def scene(control_plane, tmp_path):
    scene = Scene(control_plane, tmp_path)
    scene.allow(STOCK_VERBS)
    yield scene
    for obj in scene.created:
        scene.api.delete(obj)


async def test_fills_early_and_late_configurations_and_then_is_quiet(scene, caplog):
    early = scene.apply("Mutating", OLD + B)
    async with scene.keeping(A) as client:
        await until(lambda: scene.bundles(early) == {B + A})
        late = scene.apply("Validating")
        await until(lambda: scene.bundles(late) == {A})
        scene.apply("Validating")
        await until(lambda: scene.bundles(late) == {A})
        await asyncio.sleep(0.2)
    assert client.calls == {("list", 200): 2, ("watch", 200): 2, ("get", 200): 3, ("update", 200): 3}
    early["webhooks"][0]["clientConfig"]["caBundle"] = base64.b64encode(B + A).decode()
    assert scene.api.get(early).checked()["webhooks"][0] == early["webhooks"][0]
    assert warnings_in(caplog) == []


async def test_follows_the_file_and_outlasts_a_broken_one(scene, caplog):
    obj = scene.apply()
    async with scene.keeping(A):
        await until(lambda: scene.bundles(obj) == {A})
        (scene.folder / "ca.crt").write_bytes(b"oops")
        await until(lambda: warnings_in(caplog))
        scene.apply()
        await until(lambda: scene.bundles(obj) == {A})
        (scene.folder / "ca.crt").write_bytes(B)
        await until(lambda: scene.bundles(obj) == {A + B})
    assert len(warnings_in(caplog)) == 1


@pytest.mark.parametrize("annotation", ["inject-ca-from", "inject-ca-from-secret", "inject-apiserver-ca"])
async def test_leaves_alone_what_is_not_ours(scene, annotation):
    injected = scene.apply("Mutating", annotations={f"cert-manager.io/{annotation}": "a/b"})
    foreign, ours = scene.apply(name=f"{scene.name}-not"), scene.apply()
    async with scene.keeping(A):
        await until(lambda: scene.bundles(ours) == {A})
        await asyncio.sleep(0.05)
    assert scene.bundles(injected) == scene.bundles(foreign) == {b""}


async def test_replicas_with_different_cas_collide_and_do_not_fight(scene, caplog):
    obj, both_have_read, puts = scene.apply(), asyncio.Barrier(2), []

    def colliding(request):
        async def call(method, path, body=None):
            if method == "PUT":
                puts.append(path)
                if len(puts) <= 2:
                    await both_have_read.wait()
            return await request(method, path, body)

        return call

    async with scene.keeping(A, "a", colliding) as one, scene.keeping(B, "b", colliding) as other:
        await until(lambda: scene.bundles(obj) in ({A + B}, {B + A}))
        await asyncio.sleep(0.2)
    calls = one.calls + other.calls
    assert (calls["update", 200], calls["update", 409]) == (2, 1)
    assert warnings_in(caplog) == []


async def test_a_missing_permission_is_logged_once(control_plane, scene, caplog):
    scene.account = Account(control_plane, new_namespace(control_plane))
    scene.allow(["get", "list", "watch"])
    obj = scene.apply()
    async with scene.keeping(A) as client:
        await until(lambda: client.calls["update", 403] >= 3)
        scene.allow(STOCK_VERBS)
        await until(lambda: scene.bundles(obj) == {A})
    (line,) = warnings_in(caplog)
    assert "no permission to get and update validatingwebhookconfigurations" in line


async def test_one_failing_configuration_holds_up_no_other(scene, caplog):
    failing, working, is_broken = scene.apply("Mutating"), scene.apply("Validating"), True

    def flaky(request):
        async def call(method, path, body=None):
            if is_broken and "mutating" in path:
                raise ApiError(0, "the connection broke")
            return await request(method, path, body)

        return call

    async with scene.keeping(A, through=flaky):
        await until(lambda: scene.bundles(working) == {A} and warnings_in(caplog))
        is_broken = False
        await until(lambda: scene.bundles(failing) == {A})
    assert len(warnings_in(caplog)) == 1


def test_pending_names_the_configurations_that_lack_our_ca(tmp_path):
    (tmp_path / "ca.crt").write_bytes(A)
    keeper = BundleKeeper(tmp_path / "ca.crt", None, ["filled", "partly", "injected"])
    injected = {"cert-manager.io/inject-ca-from": "a/b"}
    for name, bundles, annotations in (
        ("filled", [B + A], {}),
        ("partly", [A, B], {}),
        ("injected", [B], injected),
    ):
        hooks = [{"clientConfig": {"caBundle": base64.b64encode(bundle).decode()}} for bundle in bundles]
        metadata = {"name": name, "resourceVersion": "1", "annotations": annotations}
        keeper.observe(None, keeper.project(PLURALS[0], {"metadata": metadata, "webhooks": hooks}))
    assert keeper.pending() == [f"{PLURALS[0]}/partly"]


def test_a_missing_ca_file_is_one_line(tmp_path):
    with pytest.raises(CertificateError, match=r"cannot read .*ca\.crt: No such file"):
        BundleKeeper(tmp_path / "ca.crt", None, [])
