"""A kubeconfig means to us what it means to kubectl. Each test asks both."""

import asyncio
import base64
import os
import pty
import re
import select
import ssl
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress

import orjson
import pytest
import yaml
from aiohttp import web

from admission.cli.api_flags import connect
from admission.cli.commands import kubectl_flags
from admission.errors import UsageError
from certs.issuing import new_ca, new_leaf
from informers.client import ApiClient, ApiError
from informers.credentials import Credentials, CredentialsError
from loadtests.sandbox.processes import free_port
from tests.informers.support import new_namespace
from tests.informers.test_credentials import PLUGIN_VERSION, encoded, set_answer, write_kubeconfig

WHOAMI = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
REFUSED = "refused"
PLUGIN = {"apiVersion": PLUGIN_VERSION, "command": "./plugin", "interactiveMode": "IfAvailable"}
CERTIFICATE = {"client-certificate": "alice.crt", "client-key": "alice.key"}
NO_CA = {"certificate-authority": None}


@pytest.fixture(autouse=True)
def no_ambient_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def tokens(control_plane):
    namespace = new_namespace(control_plane)
    names = ("inline", "file", "plugin", "oidc")
    return {name: control_plane.token(namespace, name) for name in names} | {"admin": control_plane.api.token}


class Scene:
    """A folder with a CA, a client certificate, a token file and a plugin, and two readers of kubeconfigs."""

    def __init__(self, plane, tokens, folder):
        self.plane, self.tokens, self.folder = plane, tokens, folder
        folder.mkdir()
        alice = new_leaf(plane.ca, ["alice"])
        (folder / "alice.crt").write_bytes(alice.certificate_pem)
        (folder / "alice.key").write_bytes(alice.key_pem)
        (folder / "ca.crt").write_bytes(plane.ca.certificate_pem)
        (folder / "token").write_text(tokens["file"] + "\r\n")
        (folder / "empty").touch()
        set_answer(folder, token=tokens["plugin"])
        self.plugin('echo "$KUBERNETES_EXEC_INFO" >> runs; cat answer')

    def plugin(self, script):
        (self.folder / "plugin").write_text(f'#!/bin/sh\ncd "{self.folder}"\n{script}\n')
        (self.folder / "plugin").chmod(0o755)

    def plugin_calls(self):
        runs = self.folder / "runs"
        lines = runs.read_bytes().splitlines() if runs.exists() else []
        return [orjson.loads(line) for line in lines if line]

    def write(self, user, cluster=(), file="config", name="one"):
        """A kubeconfig. A token is given by its name in `tokens`."""
        cluster = {"server": self.plane.url, "certificate-authority": "ca.crt"} | dict(cluster)
        if "token" in user:
            user = user | {"token": self.tokens[user["token"]]}
        return write_kubeconfig(self.folder / file, cluster, user, name)

    def kubectl(self, *arguments):
        return [self.plane.binaries / "kubectl", "--request-timeout=20s", *arguments]

    async def theirs(self, kubeconfig="", context=""):
        command = self.kubectl(f"--kubeconfig={kubeconfig}", f"--context={context}", "create", "-f-")
        done = await asyncio.to_thread(
            subprocess.run, [*command, "--raw", WHOAMI], input=b"{}", capture_output=True, timeout=60
        )
        return REFUSED if done.returncode else orjson.loads(done.stdout)["status"]["userInfo"]

    async def ours(self, kubeconfig="", context=""):
        try:
            async with ApiClient(Credentials(kubeconfig, context=context, interactive=True)) as client:
                return (await client.request("POST", WHOAMI, {}))["status"]["userInfo"]
        except (ApiError, CredentialsError) as error:
            self.error = str(error)
            return REFUSED

    async def agreed(self, kubeconfig="", context=""):
        """The short name of the user that both log in as, or REFUSED. Our reading must change no file."""
        before = {path: path.read_bytes() for path in self.folder.glob("config*")}
        ours = await self.ours(kubeconfig, context)
        assert before == {path: path.read_bytes() for path in before}
        assert ours == await self.theirs(kubeconfig, context), getattr(self, "error", "")
        return ours if ours == REFUSED else ours["username"].rpartition(":")[2]


@pytest.fixture
def scene(control_plane, tokens, tmp_path):
    return Scene(control_plane, tokens, tmp_path / ".kube")


def oidc(token, issuer="https://127.0.0.1:1"):
    config = {"id-token": token, "idp-issuer-url": issuer, "client-id": "a", "client-secret": "s3cret"}
    return {"auth-provider": {"name": "oidc", "config": config | {"refresh-token": "s3cret"}}}


@pytest.mark.parametrize(
    ("user", "cluster", "expected"),
    [
        ({"token": "inline", "tokenFile": "token"}, {}, "file"),
        ({"token": "inline", "tokenFile": "absent"}, {}, "inline"),
        ({"token": "inline", "tokenFile": "empty"}, {}, "inline"),
        ({"token": "inline", "exec": PLUGIN}, {}, "inline"),
        ({"tokenFile": "../.kube/token", "exec": PLUGIN}, {}, "file"),
        (CERTIFICATE | {"exec": PLUGIN}, {}, "alice"),
        (CERTIFICATE | {"token": "inline"}, {}, "alice"),
        ({"client-key": "alice.key", "token": "inline"}, {}, "inline"),
        ({"exec": PLUGIN | {"args": None, "env": None}}, {}, "plugin"),
        ({"token": "inline"} | oidc("expired"), {}, "inline"),
        ({"token": "inline", "token-file": "token", "As": "bob"}, {"future": 1}, "inline"),
        ({"token": "inline"}, NO_CA | {"insecure-skip-tls-verify": True}, "inline"),
        ({"token": "inline"}, {"tls-server-name": "localhost", "disable-compression": True}, "inline"),
        ({"token": "admin", "as": "Zoë"}, {}, "Zoë"),
        ({"token": "admin", "as": "bob", "as-uid": "7", "as-groups": ["a", "b, c"]}, {}, "bob"),
        ({"token": "admin", "as": "bob", "as-user-extra": {"a.io/B c%": ["1", "2"], "é": ["3"]}}, {}, "bob"),
    ],
)
async def test_the_same_user_logs_in(scene, user, cluster, expected):
    assert await scene.agreed(scene.write(user, cluster)) == expected
    assert bool(scene.plugin_calls()) == (expected == "plugin")


@pytest.mark.parametrize(
    ("user", "cluster", "cause"),
    [
        ({"token": "admin", "as-groups": ["a"]}, {}, "need a user"),
        ({"token": "admin", "as-uid": "7"}, {}, "need a user"),
        ({"token": "admin", "as-user-extra": {"a": ["b"]}}, {}, "need a user"),
        ({"token": "admin", "as": "bob\nX: y"}, {}, "`as` has a line break"),
        ({"token": "admin", "as": "bob", "as-groups": "a"}, {}, "as-groups"),
        ({"token": "inline", "as": "bob"}, {}, "cannot impersonate"),
        ({"token": "inline", "username": "a", "password": "b"}, {}, "a token and a username"),
        ({"tokenFile": "empty"}, {}, "is empty"),
        ({"token": "inline", "auth-provider": {"name": "gcp"}}, {}, "auth-provider 'gcp'"),
        ({"auth-provider": {"name": "azure"}}, {}, "auth-provider 'azure'"),
        ({"exec": PLUGIN} | oidc(""), {}, "exec and auth-provider"),
        ({"exec": PLUGIN | {"interactiveMode": "Always"}}, {}, "not a terminal"),
        ({"exec": PLUGIN | {"interactiveMode": "Maybe"}}, {}, "interactiveMode"),
        ({"exec": PLUGIN | {"command": "./absent", "installHint": "Get it\nhere."}}, {}, "Get it here."),
        ({"client-certificate": "alice.crt"}, {}, "has no key"),
        (CERTIFICATE | {"client-key-data": "YQ=="}, {}, "client-key-data are both set"),
        ({"token": "inline"}, {"certificate-authority-data": "YQ=="}, "both set"),
        ({"token": "inline"}, NO_CA | {"certificate-authority-data": "-----BEGIN"}, "not base64"),
        ({"token": "inline"}, NO_CA, "certificate verify failed"),
        ({"token": "inline"}, {"insecure-skip-tls-verify": True}, "conflict"),
        ({"token": "inline"}, NO_CA | {"insecure-skip-tls-verify": "false"}, "insecure-skip-tls-verify"),
        ({"token": "inline"}, {"tls-server-name": "other"}, "certificate verify failed"),
        ({"token": "inline"}, {"proxy-url": "ftp://127.0.0.1:1"}, "proxy-url is no http"),
        ({"token": "inline"}, {"proxy-url": "socks5://127.0.0.1:1"}, "proxy-url names a SOCKS proxy"),
    ],
)
async def test_what_kubectl_refuses_is_refused_by_name(scene, user, cluster, cause):
    assert await scene.agreed(scene.write(user, cluster)) == REFUSED
    assert cause in scene.error


async def test_an_impersonated_user_gets_that_user_s_rights(scene):
    async with ApiClient(Credentials(scene.write({"token": "admin", "as": "bob"}))) as client:
        with pytest.raises(ApiError, match=r'HTTP 403: .* User "bob" cannot list'):
            await client.request("GET", "/api/v1/secrets")
    with pytest.raises(CredentialsError, match="`as` is blank"):
        await Credentials(scene.write({"token": "admin", "as": " "})).access()


@asynccontextmanager
async def recording_server(certificate, folder):
    """A server's URL, and the headers of the requests that it gets. It speaks TLS if given a certificate."""
    requests, tls = [], None
    if certificate:
        (folder / "server.pem").write_bytes(certificate.certificate_pem + certificate.key_pem)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "server.pem")

    async def record(request):
        requests.append(request.headers)
        return web.json_response({"status": {"userInfo": {"username": request.path}}})

    runner = web.ServerRunner(web.Server(record))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}", requests
    finally:
        await runner.cleanup()


async def test_an_unexpired_oidc_token_is_used_as_it_is(scene):
    assert await scene.agreed(scene.write(oidc(scene.tokens["oidc"]))) == "oidc"


@pytest.mark.parametrize("claims", [b'{"exp": 1}', b"{}", b"[]", None])
async def test_an_issuer_with_an_untrusted_certificate_is_sent_nothing(scene, claims):
    token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln" if claims else ""
    async with recording_server(new_leaf(new_ca("other"), ["127.0.0.1"]), scene.folder) as (url, requests):
        path = scene.write(oidc(token, url))
        assert await scene.agreed(path) == REFUSED
        with pytest.raises(CredentialsError, match="run kubectl once"):
            await Credentials(path).access()
    assert requests == []


@pytest.mark.parametrize(
    ("user", "encrypted", "authorization"),
    [
        (
            {"username": "zoë", "password": "a:b", "exec": PLUGIN},
            True,
            f"Basic {encoded('zoë:a:b'.encode())}",
        ),
        ({"token": "inline"}, False, None),
        ({"exec": PLUGIN}, False, None),
    ],
)
async def test_the_same_headers_are_sent(scene, user, encrypted, authorization):
    certificate = encrypted and new_leaf(scene.plane.ca, ["127.0.0.1"])
    async with recording_server(certificate, scene.folder) as (url, requests):
        assert await scene.agreed(scene.write(user | {"as": "bob"}, {"server": url})) == WHOAMI
    sent = [(headers.get("Authorization"), headers.get("Impersonate-User")) for headers in requests]
    assert sent == [(authorization, "bob")] * 2
    assert scene.plugin_calls() == []


async def test_files_are_merged_and_contexts_chosen(scene, monkeypatch, tmp_path):
    first = scene.write({"token": "inline"})
    shadowed = scene.write({"token": "admin", "as": "bob"}, {"tls-server-name": "other"}, file="config-2")
    elsewhere = {"server": scene.plane.url, "certificate-authority": "../.kube/ca.crt"}
    other = write_kubeconfig(tmp_path / "other" / "config", elsewhere, {"tokenFile": "its-token"}, "two")
    (tmp_path / "other" / "its-token").write_text(scene.tokens["file"])
    (comment := tmp_path / "comment").write_text("# nothing yet\n")
    assert await scene.agreed() == "inline", "from ~/.kube/config"
    files = ["", scene.folder / "empty", tmp_path / "absent", comment, first, shadowed, other, first]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert await scene.agreed() == "inline"
    assert await scene.agreed(context="two") == "file"
    assert await scene.agreed(first, context="two") == REFUSED
    assert "no context 'two'; it has 'one'" in scene.error


@pytest.mark.parametrize(
    ("save", "expected"),
    [
        (lambda config: yaml.dump(config).replace("\n", "\r\n").encode("utf-8-sig"), "inline"),
        (lambda config: yaml.dump(config).encode("utf-16"), "inline"),
        (lambda config: yaml.dump(config).replace(": one", ": 2024-01-01").encode(), "inline"),
        (lambda config: yaml.dump_all([config, {"current-context": "other"}]).encode(), "inline"),
        (lambda config: orjson.dumps(config, option=orjson.OPT_INDENT_2).replace(b"  ", b"\t"), "inline"),
        (lambda config: orjson.dumps(config | {"users": config["users"] * 2}), REFUSED),
    ],
    ids=["Notepad", "PowerShell", "a date as a name", "two documents", "tabs", "a name used twice"],
)
async def test_a_file_as_people_save_it(scene, save, expected):
    scene.write({"token": "inline"})
    path = scene.folder / "config"
    path.write_bytes(save(orjson.loads(path.read_bytes())))
    assert await scene.agreed() == expected


@pytest.mark.parametrize("asks", [True, False])
async def test_a_plugin_is_told_the_same(scene, asks):
    extensions = [
        {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a", "n": [1], "no": None}},
        {"name": "other", "extension": {"b": "c"}},
    ]
    cluster = {"tls-server-name": "localhost", "disable-compression": True, "extensions": extensions}
    for settings in (cluster, NO_CA | {"insecure-skip-tls-verify": True}):
        path = scene.write({"exec": PLUGIN | {"provideClusterInfo": asks}}, settings)
        assert await scene.agreed(path) == "plugin"
        ours, theirs = scene.plugin_calls()[-2:]
        assert ours == theirs
        assert ("cluster" in ours["spec"]) == asks


def at_a_terminal(command, prompt, reply):
    """Run a command on a terminal of its own, type the reply at the prompt, and return what it showed."""
    ours, theirs = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", login, *command], stdin=theirs) as process:
        os.close(theirs)
        shown, deadline = b"", time.monotonic() + 60
        try:
            # Linux reports the end of a terminal's output as an error.
            with suppress(OSError):
                while select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0]:
                    if not (piece := os.read(ours, 4096)):
                        break
                    shown += piece
                    if reply and prompt in shown:
                        os.write(ours, reply)
                        reply = b""
            return process.wait(10), shown.decode()
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize(("mode", "source"), [("Always", ""), ("IfAvailable", ""), ("Never", "< /dev/tty")])
def test_a_plugin_can_prompt(scene, namespace, mode, source):
    set_answer(scene.folder, token=scene.tokens["admin"])
    scene.plugin(
        f'echo "$KUBERNETES_EXEC_INFO" >> runs; printf "PIN: " >&2; read pin {source}\n'
        '[ "$pin" = 1234 ] && cat answer'
    )
    scene.write({"exec": PLUGIN | {"interactiveMode": mode}})
    certs = [sys.executable, "-m", "admission", "certs", "--namespace", namespace, "--context", "one"]
    for command in (certs, scene.kubectl("get", "--raw", "/version")):
        status, shown = at_a_terminal(command, b"PIN: ", b"1234\n")
        assert status == 0, shown
    ours, theirs = scene.plugin_calls()
    assert ours == theirs


def test_ctrl_c_at_a_prompt_ends_the_command(scene):
    scene.plugin('printf "PIN: " >&2; read pin')
    scene.write({"exec": PLUGIN})
    status, shown = at_a_terminal([sys.executable, "-m", "admission", "audit"], b"PIN: ", b"\x03")
    assert status in (2, 130)
    assert "Traceback" not in shown


@pytest.mark.parametrize(("mode", "cause"), [("Always", "never prompts"), ("IfAvailable", "status 3: PIN")])
def test_the_server_never_prompts(scene, mode, cause):
    scene.plugin('printf "PIN: " >&2; read pin || exit 3')
    scene.write({"exec": PLUGIN | {"interactiveMode": mode}})
    serve = [sys.executable, "-m", "admission", "--tls-cert-file=absent", "--tls-private-key-file=absent"]
    status, shown = at_a_terminal(serve, b"", b"")
    assert status == 2
    assert cause in shown


@pytest.fixture
async def proxy(control_plane):
    """An HTTP proxy's address, and the requests that it gets. Each tunnel leads to the control plane."""
    requests, tunnels = [], []

    async def copy(reader, writer):
        with suppress(OSError):
            while piece := await reader.read(65536):
                writer.write(piece)
        writer.close()

    async def tunnel(reader, writer):
        tunnels.append(asyncio.current_task())
        requests.append(await reader.readuntil(b"\r\n\r\n"))
        upstream = await asyncio.open_connection("127.0.0.1", control_plane.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, upstream[1]), copy(upstream[0], writer))

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", requests
        await asyncio.gather(*tunnels)


# A connection to 0.0.0.0 stays on loopback, but is not exempt from proxies as one to 127.0.0.1 is.
@pytest.mark.parametrize(
    ("host", "variables", "proxied"),
    [
        ("0.0.0.0", {"HTTPS_PROXY": "http://{proxy}"}, True),
        ("0.0.0.0", {"https_proxy": "{proxy}"}, True),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "https_proxy": "127.0.0.1:1"}, True),
        ("0.0.0.0", {"HTTP_PROXY": "{proxy}", "ALL_PROXY": "{proxy}"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "a.test, 0.0.0.0/8"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "no_proxy": "0.0.0.0:{port}"}, False),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "0.0.0.0:1,10.0.0.0/8,::/0,a/b,.0,"}, True),
        ("0.0.0.0", {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "*"}, False),
        ("127.0.0.1", {"HTTPS_PROXY": "{proxy}"}, False),
        ("localhost", {"HTTPS_PROXY": "{proxy}"}, False),
    ],
)
async def test_proxy_variables_are_followed(scene, proxy, monkeypatch, host, variables, proxied):
    address, requests = proxy
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(proxy=address, port=scene.plane.port))
    cluster = {"server": f"https://{host}:{scene.plane.port}", "tls-server-name": "localhost"}
    path = scene.write({"token": "inline"}, cluster)
    assert await scene.agreed(path) == "inline"
    assert len(requests) == 2 * proxied
    assert (await Credentials(path).access()).proxy is None, "the server ignores them"


async def test_proxy_url_comes_before_the_variables_and_gets_only_its_own_password(scene, proxy, monkeypatch):
    address, requests = proxy
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "*")
    path = scene.write({"token": "inline"}, {"proxy-url": f"http://a:b%40@{address}"})
    assert await scene.agreed(path) == "inline"
    assert [encoded(b"a:b@").encode() in request for request in requests] == [True, True]
    assert not any(b"Bearer" in request for request in requests)
    dead = {"proxy-url": f"http://a:s3cret@127.0.0.1:{free_port()}"}
    assert await scene.agreed(scene.write({"token": "inline"}, dead)) == REFUSED
    assert "cannot connect to the proxy 127.0.0.1" in scene.error
    assert "s3cret" not in scene.error


@pytest.mark.parametrize(
    ("user", "cluster", "flags", "expected"),
    [
        ({"token": "inline"}, {}, "--token=FILE", "file"),
        ({"exec": PLUGIN}, {}, "--token=FILE", "file"),
        (CERTIFICATE, {}, "--token=FILE", "alice"),
        ({"token": "inline"}, {}, "--user=two", "file"),
        ({"token": "inline"}, {}, "--user=absent", REFUSED),
        ({"token": "admin"}, {}, "--as=bob --as-uid=7 --as-group=a --request-timeout=20", "bob"),
        ({"token": "inline"}, {"server": "https://127.0.0.1:1"}, "-s URL", "inline"),
        ({"token": "inline"}, NO_CA, "--certificate-authority=CA", "inline"),
        ({"token": "inline"}, {"certificate-authority": "alice.crt"}, "--insecure-skip-tls-verify", "inline"),
    ],
)
async def test_kubectls_flags_choose_the_same_user(scene, monkeypatch, user, cluster, flags, expected):
    files = scene.write(user, cluster), scene.write({"token": "file"}, file="other", name="two")
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    values = {"FILE": scene.tokens["file"], "URL": scene.plane.url, "CA": str(scene.folder / "ca.crt")}
    words = re.sub("FILE|URL|CA", lambda name: values[name[0]], flags).split()
    command = scene.kubectl(*words, "create", "-f-", "--raw", WHOAMI)
    theirs = await asyncio.to_thread(subprocess.run, command, input=b"{}", capture_output=True, timeout=60)
    if expected == REFUSED:
        assert theirs.returncode == 1
        with pytest.raises(UsageError, match="there is no user 'absent'"):
            await connect(kubectl_flags().parse(words), interactive=True).__aenter__()
        return
    async with connect(kubectl_flags().parse(words), interactive=True) as client:
        ours = (await client.request("POST", WHOAMI, {}))["status"]["userInfo"]
    assert ours == orjson.loads(theirs.stdout)["status"]["userInfo"]
    assert ours["username"].rpartition(":")[2] == expected
