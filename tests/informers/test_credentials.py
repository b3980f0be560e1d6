import asyncio
import base64
import os
import ssl
from datetime import UTC, datetime, timedelta

import orjson
import psutil
import pytest

from certs.issuing import new_ca, new_leaf
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials, CredentialsError
from tests.informers.support import until, warnings_in

pytestmark = pytest.mark.slow

PLUGIN_VERSION = "client.authentication.k8s.io/v1"


def write_kubeconfig(path, cluster, user, name="one"):
    config = {
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(orjson.dumps(config))
    return str(path)


def encoded(content):
    return base64.b64encode(content).decode()


@pytest.fixture
def kubeconfig(control_plane, tmp_path):
    cluster = {
        "server": control_plane.url,
        "certificate-authority-data": encoded(control_plane.ca.certificate_pem),
    }
    return lambda user, **more: write_kubeconfig(tmp_path / "config", cluster | more, user)


@pytest.fixture
def plugin(kubeconfig, tmp_path):
    """A kubeconfig whose plugin, named relative to it, runs a shell script in its folder."""

    def write(script="echo >> runs; cat answer"):
        (tmp_path / "plugin").write_text(f'#!/bin/sh\ncd "$FOLDER"\n{script}\n')
        (tmp_path / "plugin").chmod(0o755)
        env = [{"name": "FOLDER", "value": str(tmp_path)}]
        return kubeconfig({"exec": {"apiVersion": PLUGIN_VERSION, "command": "./plugin", "env": env}})

    return write


def set_answer(folder, lifetime=None, **status):
    if lifetime is not None:
        status["expirationTimestamp"] = f"{datetime.now(UTC) + timedelta(seconds=lifetime):%FT%TZ}"
    answer = {"apiVersion": PLUGIN_VERSION, "kind": "ExecCredential", "status": status}
    (folder / "answer").write_bytes(orjson.dumps(answer))


async def whoami(client):
    review = await client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {})
    return review["status"]["userInfo"]["username"].rpartition(":")[2]


async def test_the_order_of_sources(tmp_path, monkeypatch):
    async def port(*flags):
        return (await Credentials(*flags, service_account=tmp_path).access()).server.rpartition(":")[2]

    def leading_to(number, name):
        return write_kubeconfig(tmp_path / name, {"server": f"https://127.0.0.1:{number}/"}, {}, str(number))

    with pytest.raises(CredentialsError, match="pass --kubeconfig"):
        await port()
    leading_to(1, ".kube/config")
    assert await port() == "1"
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "2")
    assert await port() == "1", "a pod with no token mounted"
    (tmp_path / "token").write_text("token")
    (tmp_path / "ca.crt").write_bytes(new_ca("cluster").certificate_pem)
    assert await port() == "2"
    monkeypatch.setenv(
        "KUBECONFIG", os.pathsep.join(["absent", leading_to(3, "first"), leading_to(9, "second")])
    )
    assert await port() == "3"
    assert await port(leading_to(4, "flag")) == "4"
    assert await port(leading_to(4, "flag"), "127.0.0.1:5") == "5"


@pytest.mark.parametrize(
    ("port", "ca", "token", "cause"),
    [
        ("", "pem", "token", "KUBERNETES_SERVICE_PORT is not set"),
        ("443", "", "token", "ca.crt is empty"),
        ("443", "pem", "", "token is empty"),
    ],
)
async def test_a_broken_pod_login_is_named(tmp_path, monkeypatch, port, ca, token, cause):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", port)
    (tmp_path / "ca.crt").write_text(ca)
    (tmp_path / "token").write_text(token)
    with pytest.raises(CredentialsError, match=f"the pod's service account: .*{cause}"):
        await Credentials(service_account=tmp_path).access()


async def test_a_command_uses_the_pod_s_account_last(tmp_path, monkeypatch):
    async def found(*flags, **options):
        credentials = Credentials(*flags, interactive=True, service_account=tmp_path, **options)
        return (await credentials.access()).server.rpartition(":")[2], credentials.namespace

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "2")
    monkeypatch.delenv("POD_NAMESPACE", raising=False)
    (tmp_path / "token").write_text("token")
    (tmp_path / "namespace").write_text("lab")
    (tmp_path / "ca.crt").write_bytes(new_ca("cluster").certificate_pem)
    assert await found() == ("2", "lab")
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    in_pod = Credentials(master="0.0.0.0:2", interactive=True, service_account=tmp_path)
    assert (await in_pod.access()).proxy is None
    with pytest.raises(CredentialsError, match="does not exist"):
        await found(context="one")
    home = write_kubeconfig(tmp_path / ".kube/config", SERVER, {})
    assert await found() == ("1", "")
    (tmp_path / ".kube/config").write_text("")
    assert await found() == ("2", "lab")
    with pytest.raises(CredentialsError, match="no current-context"):
        await found(home)
    assert await found(os.devnull, "http://127.0.0.1:3") == ("3", "")


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("api.lab.test", "lab.test", True),
        ("api.lab.test", "other, .LAB.test", True),
        ("api.lab.test", "*.lab.test:443", True),
        ("api.lab.test", "lab.test:6443", False),
        ("lab.test", "lab.test", True),
        ("lab.test", ".lab.test", False),
        ("biglab.test", "lab.test,,10.0.0.0/8", False),
        ("[fd00::443]", "fd00::443", True),
        ("[fd00::1]", "[fd00::1]:443", True),
        ("[fd00::1]", "fd00::/8", True),
    ],
)
async def test_names_in_no_proxy(monkeypatch, host, no_proxy, direct):
    """Only the choice is tested: nothing connects to these hosts."""
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    access = await Credentials(master=host, interactive=True).access()
    assert access.proxy == (None if direct else "http://127.0.0.1:1")


@pytest.mark.parametrize("source", ["in-cluster", "tokenFile"])
async def test_a_rotated_token_is_read_after_a_401_and_in_time(
    control_plane, namespace, kubeconfig, tmp_path, monkeypatch, source
):
    token, flag = tmp_path / "token", ""
    if source == "tokenFile":
        flag = kubeconfig({"tokenFile": "token"})
    else:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(control_plane.port))
        (tmp_path / "ca.crt").write_bytes(control_plane.ca.certificate_pem)
    token.write_text("revoked")
    async with ApiClient(Credentials(flag, service_account=tmp_path)) as client:
        with pytest.raises(ApiError, match="HTTP 401"):
            await whoami(client)
        token.write_text(control_plane.token(namespace, "first") + "\n")
        assert await whoami(client) == "first"
    async with ApiClient(Credentials(flag, service_account=tmp_path, reread=0)) as client:
        token.write_text(control_plane.token(namespace, "second"))
        assert await whoami(client) == "second"
        token.unlink()
        assert await whoami(client) == "second"


async def test_a_client_certificate_and_a_server_name(control_plane, kubeconfig):
    alice = new_leaf(control_plane.ca, ["alice"])
    user = {
        "client-certificate-data": encoded(alice.certificate_pem),
        "client-key-data": encoded(alice.key_pem),
    }
    credentials = Credentials(kubeconfig(user, **{"tls-server-name": "localhost"}))
    async with ApiClient(credentials) as client:
        assert await whoami(client) == "alice"
    assert not (await credentials.access()).tls.verify_flags & ssl.VERIFY_X509_STRICT
    async with ApiClient(Credentials(kubeconfig(user, **{"tls-server-name": "other"}))) as client:
        with pytest.raises(ApiError, match="certificate verify failed"):
            await whoami(client)


async def test_a_changed_context_does_not_move_a_running_process(tmp_path):
    path = write_kubeconfig(tmp_path / "config", {"server": "https://127.0.0.1:1"}, {"token": "one"})
    credentials = Credentials(path, reread=0)
    first = await credentials.access()
    write_kubeconfig(tmp_path / "config", {"server": "https://127.0.0.1:2"}, {"token": "two"}, "other")
    assert await credentials.access() == first


async def test_the_namespace_is_that_of_the_first_file_s_current_context(tmp_path):
    (first := tmp_path / "first").write_text("current-context: work")
    (second := tmp_path / "second").write_text(
        "current-context: home\n"
        "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n"
        "contexts: [{name: work, context: {cluster: c, namespace: lab}}, {name: home, context: {cluster: c}}]"
    )
    for paths, namespace in ((f"{first}:{tmp_path}/gone:{second}", "lab"), (str(second), "")):
        credentials = Credentials(paths)
        await credentials.access()
        assert credentials.namespace == namespace


async def test_a_plugin_runs_again_only_on_expiry_or_a_401(control_plane, namespace, plugin, tmp_path):
    path = plugin()
    before = (tmp_path / "config").read_bytes()
    set_answer(tmp_path, -1, token=control_plane.token(namespace, "expired"))
    async with ApiClient(Credentials(path, reread=0)) as client:
        set_answer(tmp_path, token="revoked")
        with pytest.raises(ApiError, match="HTTP 401"):
            await whoami(client)
        set_answer(tmp_path, 3600, token=control_plane.token(namespace, "fresh"))
        (tmp_path / "runs").unlink()
        assert await asyncio.gather(*(whoami(client) for _ in range(5))) == ["fresh"] * 5
    assert (tmp_path / "runs").read_text() == "\n"
    assert (tmp_path / "config").read_bytes() == before


async def test_a_plugin_may_rotate_client_certificates(control_plane, plugin, tmp_path, caplog):
    def issue(name):
        leaf = new_leaf(control_plane.ca, [name])
        set_answer(
            tmp_path,
            -1,
            clientCertificateData=leaf.certificate_pem.decode(),
            clientKeyData=leaf.key_pem.decode(),
        )

    issue("alice")
    async with ApiClient(Credentials(plugin())) as client:
        assert await whoami(client) == "alice"
        issue("bob")
        assert await whoami(client) == "bob"
        (tmp_path / "answer").unlink()
        assert [await whoami(client), await whoami(client)] == ["bob", "bob"]
    assert len(warnings_in(caplog)) == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo one >&2; echo please log in >&2; exit 3", "exited with status 3: please log in$"),
        ("echo s3cret", "printed no ExecCredential"),
        ("""echo '{"status": {}}'""", "printed no ExecCredential"),
    ],
)
async def test_a_failing_plugin(plugin, script, message):
    with pytest.raises(CredentialsError, match=message):
        await Credentials(plugin(script)).access()


async def test_a_hanging_plugin_is_stopped_with_its_children(plugin, tmp_path):
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with pytest.raises(CredentialsError, match="gave no answer in 1 s"):
        await Credentials(plugin("sleep 600 & echo $! > child; wait"), plugin_timeout=1).access()
    await until(lambda: is_gone(int((tmp_path / "child").read_text())))


SERVER = {"server": "https://127.0.0.1:1"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        ("", "has no current-context"),
        ("just s3cret text", "malformed"),
        ("a: b\ntoken: s3cret: [", "invalid YAML at line 2"),
        ("clusters: []", "has no current-context"),
        ("current-context: gone", "there is no context 'gone'"),
        (({"extensions": []}, {"token": "s3cret"}), "no cluster with a server"),
        (({"server": "https://127.0.0.1:port"}, {}), "no http or https URL"),
        ((SERVER | {"certificate-authority": "absent.crt"}, {}), "absent.crt"),
        ((SERVER | {"certificate-authority-data": encoded(b"s3cret")}, {}), "unusable"),
        ((SERVER, {"tokenFile": "absent"}), "No such file"),
        ((SERVER, {"token": ["s3cret"]}), r"users\[0\].user.token"),
        ((SERVER, {"token": "s3cret\nmore"}), "line break"),
        (({"server": "https://a:s3cret@127.0.0.1:1"}, {"token": "s3cret"}), "URL has a user name"),
        ((SERVER, {"exec": {"apiVersion": PLUGIN_VERSION, "command": "./absent"}}), "cannot run"),
    ],
)
async def test_a_broken_kubeconfig_gives_one_line_with_no_secret(tmp_path, content, message):
    path = tmp_path / "config"
    if isinstance(content, str):
        path.write_text(content)
    elif content:
        write_kubeconfig(path, *content)
    with pytest.raises(CredentialsError, match=message) as raised:
        await ApiClient(Credentials(str(path))).__aenter__()
    assert "\n" not in str(raised.value)
    assert "s3cret" not in str(raised.value)
