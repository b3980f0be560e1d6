"""The API server's address and our credentials for it, kept current as tokens and certificates rotate."""

import asyncio
import logging
import os
import ssl
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from yarl import URL

from informers.errors import CredentialsError, KubeconfigError
from informers.kubeconfig import ClusterEntry, Context, Overrides, User, read_context
from informers.login import Login, bearer, impersonation_headers, stored_login
from informers.plugin import cluster_info, run_plugin
from informers.proxies import checked_proxy, proxy_from_environment

__all__ = ["Access", "Credentials", "CredentialsError"]

logger = logging.getLogger(__name__)

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
# A plugin's token is renewed this long before it expires, so that it outlasts the call that it is sent with.
_EXPIRY_MARGIN_SECONDS = 10
_RETRY_SECONDS = 2


@dataclass(frozen=True)
class Access:
    """The address, credentials and connection settings for one call."""

    server: str
    authorization: str = field(repr=False)
    tls: ssl.SSLContext
    tls_server_name: str | None
    proxy: str | None = field(repr=False)
    # The Impersonate-* headers. A name can occur more than once.
    impersonation: tuple[tuple[str, str], ...] = ()


class Credentials:
    """Credentials from `kubeconfig`, else $KUBECONFIG, else the pod's service account, else ~/.kube/config.

    `interactive` is for a command that a person runs, which behaves as kubectl does: the pod's service
    account comes last, proxy variables are followed, and a plugin may prompt.

    Files are read again every `reread` seconds, a plugin runs again when its answer expires, and both
    happen after a 401. The context and the server stay those first found, so that a later
    `kubectl config use-context` cannot move a running process to another cluster.
    """

    def __init__(
        self,
        kubeconfig: str = "",
        master: str = "",
        *,
        context: str = "",
        interactive: bool = False,
        overrides: Overrides | None = None,
        service_account: Path = _SERVICE_ACCOUNT,
        reread: float = 60,
        plugin_timeout: float = 30,
    ) -> None:
        self._server = master
        self._context = context
        self.interactive = interactive
        self._overrides = overrides or Overrides()
        self._service_account = service_account
        self._reread = reread
        self._plugin_timeout = plugin_timeout
        self._in_pod = bool(os.environ.get("KUBERNETES_SERVICE_HOST"))
        has_account = self._in_pod and os.path.exists(service_account / "token")
        # Empty if no kubeconfig is in use.
        self._kubeconfig = kubeconfig or os.environ.get("KUBECONFIG", "")
        home = os.path.expanduser("~/.kube/config")
        names_entry = context or self._overrides.user
        if not self._kubeconfig and (
            names_entry or (os.path.exists(home) and (interactive or not has_account))
        ):
            self._kubeconfig = home
        # kubectl uses the pod's account when the files that it found by itself select no context.
        self._may_use_account = interactive and has_account and not (kubeconfig or names_entry)
        # The namespace of the context or, if `interactive`, of the pod. Empty if there is none, and until the
        # first call of `access`.
        self.namespace = ""
        self._access: Access | None = None
        self._renew_at = 0.0
        self._failing = False
        self._lock = asyncio.Lock()

    async def access(self) -> Access:
        """The settings for a call, renewed if they are due. If renewal fails, the last good ones are used.

        Raises CredentialsError if there never were any.
        """
        async with self._lock:
            if self._access is None or time.time() >= self._renew_at:
                try:
                    self._access, self._renew_at = await self._load()
                except CredentialsError as error:
                    if self._access is None:
                        raise
                    if not self._failing:
                        logger.warning("keeping the last credentials: %s", error)
                    self._failing, self._renew_at = True, time.time() + _RETRY_SECONDS
                else:
                    if self._failing:
                        logger.info("credentials can be read again")
                    self._failing = False
            return self._access

    def rejected(self, access: Access) -> None:
        """Record that `access` got a 401, so that it is renewed. Calls refused together cause one renewal."""
        if access is self._access and not self._failing:
            self._renew_at = 0

    async def _load(self) -> tuple[Access, float]:
        """Fresh settings for calls, and the time at which to load them again."""
        try:
            context = await asyncio.to_thread(self._find_context)
            access, renew_at = await self._log_in(context.cluster, context.user)
        except CredentialsError:
            raise
        except Exception as error:  # whatever is in the files, a running server keeps its last credentials
            source = f"the kubeconfig {self._kubeconfig}" if self._kubeconfig else "the pod's service account"
            raise CredentialsError(f"cannot use {source}: {_cause(error)}") from None
        self._context, self._server, self.namespace = context.name, access.server, context.namespace
        self._may_use_account = False
        return access, renew_at

    def _find_context(self) -> Context:
        no_login = Context("", "", ClusterEntry(), User())
        if self._kubeconfig:
            paths = [os.path.expanduser(path) for path in self._kubeconfig.split(os.pathsep)]
            if not (self._may_use_account or any(map(os.path.exists, paths))):
                raise CredentialsError(f"the kubeconfig {self._kubeconfig} does not exist")
            if context := read_context(paths, self._context, self._overrides.user):
                return context
            if self._may_use_account:
                self._kubeconfig = ""
            elif self._server:
                return no_login
            else:
                raise KubeconfigError("it has no current-context; set one, or pass --context")
        if self._in_pod:
            return self._pod_context()
        if not self._server:
            raise CredentialsError("not in a pod, and no kubeconfig: pass --kubeconfig or set KUBECONFIG")
        return no_login

    def _pod_context(self) -> Context:
        """The pod's own login. The `kubernetes` package reads it too, but takes 20 MiB to import."""
        token, ca = (str(self._service_account / name) for name in ("token", "ca.crt"))
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "")
        if not port.isdecimal():
            raise KubeconfigError("KUBERNETES_SERVICE_PORT is not set to a number")
        # With no CA, the system's would be trusted.
        if not Path(ca).read_bytes().strip():
            raise KubeconfigError(f"{ca} is empty")
        server = str(URL.build(scheme="https", host=host, port=int(port)))
        namespace = ""
        if self.interactive:
            with suppress(FileNotFoundError):
                file = self._service_account / "namespace"
                namespace = os.environ.get("POD_NAMESPACE") or file.read_text().strip()
        return Context("", namespace, ClusterEntry(server, certificate_authority=ca), User(token_file=token))

    async def _log_in(self, cluster: ClusterEntry, user: User) -> tuple[Access, float]:
        self._overrides.apply(cluster, user)
        server = cluster.server = _server_url(self._server or cluster.server)
        impersonation, proxy = impersonation_headers(user), self._proxy(cluster)
        ca, login, lifetime = b"", None, self._reread
        # As with kubectl, credentials never travel in the clear.
        if server.startswith("https:"):
            ca, login = cluster.ca(), stored_login(user)
            if login is None and user.exec:
                info, timeout = cluster_info(cluster), self._plugin_timeout
                issued = await run_plugin(user.exec, info, Path(), timeout, interactive=self.interactive)
                login = Login(bearer(issued.token), issued.certificate_and_key)
                remaining = issued.expires - time.time()
                lifetime = max(remaining - _EXPIRY_MARGIN_SECONDS, remaining / 2)
        login = login or Login()
        if login.authorization and "@" in URL(server).raw_authority:
            raise KubeconfigError("the server's URL has a user name, and the user has a login; remove one")
        tls = _tls_context(ca, login.certificate_and_key, not cluster.insecure_skip_tls_verify)
        name = cluster.tls_server_name or None
        return Access(server, login.authorization, tls, name, proxy, impersonation), time.time() + lifetime

    def _proxy(self, cluster: ClusterEntry) -> str | None:
        if cluster.proxy_url:
            return checked_proxy("the kubeconfig's proxy-url", cluster.proxy_url)
        # A pod's proxy variables are meant for traffic that leaves its cluster. That holds for an interactive
        # command too, since `certs` runs in a pod.
        own_cluster = self._in_pod and not self._kubeconfig
        return proxy_from_environment(cluster.server) if self.interactive and not own_cluster else None


def _server_url(server: str) -> str:
    if not server:
        raise KubeconfigError("the context has no cluster with a server")
    scheme, rest = server.split("://", 1) if "://" in server else ("https", server)
    url = f"{scheme.lower()}://{rest}".rstrip("/")
    if not _is_http_url(url):
        raise CredentialsError(f"the API server's address {server!r} is no http or https URL")
    return url


def _is_http_url(server: str) -> bool:
    try:
        url = URL(server)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


# Connections are pooled by TLS context, so the same certificates must give the same object.
@lru_cache(maxsize=1)
def _tls_context(ca: bytes, identity: bytes, verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=ca.decode("ascii", "ignore") or None)
    # From Python 3.13 this flag is on, and refuses the CAs of older clusters.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # As in Go, any certificate in the CA file is a trust anchor, self-signed or not.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if identity:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(identity)
            # The empty password keeps OpenSSL from prompting on the terminal if the key is encrypted.
            context.load_cert_chain(file.name, password=b"")
    return context


def _cause(error: Exception) -> str:
    """The error as text for a message. An unexpected one is only named, since its text may quote a token."""
    if isinstance(error, ssl.SSLError):
        return f"a certificate or key in it is unusable ({error.reason or 'no PEM'})"
    if isinstance(error, KubeconfigError | OSError):
        return str(error)
    return f"it is malformed ({type(error).__name__})"
