"""etcd and kube-apiserver, with nothing installed in them."""

from __future__ import annotations

import secrets
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import orjson
import urllib3

from certs.issuing import new_ca, new_leaf
from loadtests.sandbox.api import Api, Json
from loadtests.sandbox.binaries import control_plane_binaries
from loadtests.sandbox.processes import LOOPBACK, Child, free_port

# The Dockerfile's choice of allocator, so that tests and benchmarks run our programs as the image does.
IMAGE_ALLOCATOR = {"PYTHONMALLOC": "malloc"}

# Only service accounts are audited, so a burst from the administrator costs no log lines.
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}


class ControlPlane:
    """A running etcd and kube-apiserver, as a context manager. `api` and `kubeconfig` have admin rights."""

    def __init__(self, version: str | None = None, apiserver_flags: Sequence[str] = ()) -> None:
        self.binaries = control_plane_binaries(version)
        self._apiserver_flags = apiserver_flags
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self) -> None:
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vc-admission-")))
        self.port = free_port()
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.etcd_url = f"http://{LOOPBACK}:{free_port()}"
        self.ca = new_ca("sandbox")
        self.ca_file = self.write("ca.crt", self.ca.certificate_pem)
        self.api = self.client(secrets.token_hex())
        self.kubeconfig = self.write_kubeconfig("admin", self.api.token)
        serving = new_leaf(self.ca, [LOOPBACK, "localhost"])
        self.write("apiserver.crt", serving.certificate_pem)
        self.write("apiserver.key", serving.key_pem)
        self.write("tokens.csv", f"{self.api.token},admin,admin,system:masters\n".encode())
        self.write("audit-policy.json", orjson.dumps(_AUDIT_POLICY))
        peer_url = f"http://{LOOPBACK}:{free_port()}"
        self.spawn(
            "etcd",
            self.binaries / "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self.etcd_url}",
            f"--advertise-client-urls={self.etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            "--unsafe-no-fsync",
        )
        self.start_apiserver()

    def start_apiserver(self) -> None:
        """Start the API server. After `apiserver.stop()`, it comes back with the same address and data."""
        self.apiserver = self.spawn(
            "kube-apiserver",
            self.binaries / "kube-apiserver",
            f"--etcd-servers={self.etcd_url}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--permit-address-sharing",
            "--endpoint-reconciler-type=none",
            # Every Service address is on loopback, so a webhook call can never leave the machine.
            "--service-cluster-ip-range=127.96.0.0/16",
            f"--tls-cert-file={self.folder / 'apiserver.crt'}",
            f"--tls-private-key-file={self.folder / 'apiserver.key'}",
            f"--client-ca-file={self.ca_file}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={self.url}",
            f"--service-account-key-file={self.folder / 'apiserver.key'}",
            f"--service-account-signing-key-file={self.folder / 'apiserver.key'}",
            "--allow-privileged",
            # No controller runs here to give each namespace its default service account.
            "--disable-admission-plugins=ServiceAccount",
            f"--audit-policy-file={self.folder / 'audit-policy.json'}",
            f"--audit-log-path={self.folder / 'audit.log'}",
            *self._apiserver_flags,
        )
        self.apiserver.wait_until(self._is_ready)

    def _is_ready(self) -> bool:
        try:
            return all(self.api.request("GET", path).ok for path in ("/readyz", "/api/v1/namespaces/default"))
        except urllib3.exceptions.HTTPError:
            return False

    def write(self, name: str, content: bytes) -> Path:
        """Write a file into the control plane's temporary folder, and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def spawn(self, name: str, *command: str | Path) -> Child:
        """Start a process that ends, at the latest, with the control plane."""
        return self._cleanup.enter_context(Child(command, self.folder / f"{name}.log", IMAGE_ALLOCATOR))

    def client(self, token: str) -> Api:
        """An API client that authenticates with this token."""
        api = Api(self.url, self.ca_file, token)
        self._cleanup.callback(api.close)
        return api

    def token(self, namespace: str, service_account: str) -> str:
        """A real token of a service account, which is created if it is missing."""
        account = {
            "apiVersion": "v1",
            "kind": "ServiceAccount",
            "metadata": {"namespace": namespace, "name": service_account},
        }
        self.api.create(account)
        request = {"spec": {"expirationSeconds": 7 * 24 * 3600}}
        issued = self.api.request("POST", f"{self.api.path(account)}/token", request).checked()
        return str(issued["status"]["token"])

    def write_kubeconfig(self, name: str, token: str, url: str | None = None) -> Path:
        cluster = {"server": url or self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": name}}],
            "current-context": "sandbox",
        }
        return self.write(f"{name}.kubeconfig", orjson.dumps(config))

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'kubectl'}"]
        command = [self.binaries / "kubectl", *options, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, check=False)

    def calls_by(self, namespace: str, service_account: str) -> list[Json]:
        """The audit log's entries for a service account: one for each call that it has made."""
        user = f"system:serviceaccount:{namespace}:{service_account}"
        # The last piece is empty, or a line that is still being written.
        *lines, _ = (self.folder / "audit.log").read_bytes().split(b"\n")
        return [call for call in map(orjson.loads, lines) if call["user"]["username"] == user]
