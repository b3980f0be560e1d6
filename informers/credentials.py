"""Where the API server is and who we are to it, kept current as tokens and certificates rotate."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import ssl
import tempfile
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from kubernetes.aio.client import Configuration
from kubernetes.aio.config import ConfigException
from kubernetes.aio.config.incluster_config import SERVICE_TOKEN_FILENAME, InClusterConfigLoader
from kubernetes.aio.config.kube_config import KubeConfigLoader, KubeConfigMerger
from yarl import URL

from informers.errors import CredentialsError
from informers.plugin import Issued, run_plugin

__all__ = ["Access", "Credentials", "CredentialsError"]

logger = logging.getLogger(__name__)

_SERVICE_ACCOUNT = Path(SERVICE_TOKEN_FILENAME).parent
# A token must outlast the call that it is sent with.
_EXPIRY_MARGIN = 10
_PAUSE_AFTER_FAILURE = 2


@dataclass(frozen=True)
class Access:
    """All that one call needs."""

    server: str
    authorization: str = field(repr=False)
    tls: ssl.SSLContext
    tls_server_name: str | None
    proxy: str | None = field(repr=False)


class Credentials:
    """From `kubeconfig`, else $KUBECONFIG, else the pod's service account, else ~/.kube/config.

    Files are read again every `reread` seconds, a plugin runs again when its answer expires, and both
    happen after a 401. The context and the server stay those first found, so that a later
    `kubectl config use-context` cannot move a running process to another cluster.
    """

    def __init__(
        self,
        kubeconfig: str = "",
        master: str = "",
        *,
        service_account: Path = _SERVICE_ACCOUNT,
        reread: float = 60,
        plugin_timeout: float = 30,
    ) -> None:
        self._kubeconfig = kubeconfig or os.environ.get("KUBECONFIG", "")
        self._server = master
        self._service_account = service_account
        self._reread = reread
        self._plugin_timeout = plugin_timeout
        self._in_cluster = not self._kubeconfig and bool(os.environ.get("KUBERNETES_SERVICE_HOST"))
        home = os.path.expanduser("~/.kube/config")
        has_token = self._in_cluster and os.path.exists(service_account / "token")
        if not self._kubeconfig and not has_token and os.path.exists(home):
            self._kubeconfig, self._in_cluster = home, False
        self._context: str | None = None
        # That of the kubeconfig's context, once it has been read; empty if it names none.
        self.namespace = ""
        self._access: Access | None = None
        self._renew_at = 0.0
        self._failing = False
        self._lock = asyncio.Lock()

    async def access(self) -> Access:
        """Raises CredentialsError until it has once succeeded. After that, the last good answer stands."""
        async with self._lock:
            if self._access is None or time.time() >= self._renew_at:
                try:
                    self._access, self._renew_at = await self._load()
                except CredentialsError as error:
                    if self._access is None:
                        raise
                    if not self._failing:
                        logger.warning("keeping the last credentials: %s", error)
                    self._failing, self._renew_at = True, time.time() + _PAUSE_AFTER_FAILURE
                else:
                    if self._failing:
                        logger.info("credentials can be read again")
                    self._failing = False
            return self._access

    def rejected(self, access: Access) -> None:
        """Note a 401. Calls that were refused together share one renewal."""
        if access is self._access and not self._failing:
            self._renew_at = 0

    async def _load(self) -> tuple[Access, float]:
        source = f"the kubeconfig {self._kubeconfig}" if self._kubeconfig else "the pod's service account"
        settings = Configuration()
        settings.proxy = None
        issued = None
        try:
            if self._kubeconfig:
                issued = await self._load_kubeconfig(settings)
            elif self._in_cluster:
                token, ca = (str(self._service_account / name) for name in ("token", "ca.crt"))
                InClusterConfigLoader(token, ca, try_refresh_token=False).load_and_set(settings)
            elif not self._server:
                raise CredentialsError("not in a pod, and no kubeconfig: pass --kubeconfig or set KUBECONFIG")
            access = self._access_by(settings, issued)
        except CredentialsError:
            raise
        except Exception as error:  # the loaders check no types, so a wrong shape can raise anything
            raise CredentialsError(f"cannot use {source}: {_cause(error)}") from None
        now = time.time()
        if issued is None:
            return access, now + self._reread
        return access, max(issued.expires - _EXPIRY_MARGIN, (now + issued.expires) / 2)

    async def _load_kubeconfig(self, settings: Any) -> Issued | None:
        paths = self._kubeconfig.split(os.pathsep)
        if not any(os.path.exists(os.path.expanduser(path)) for path in paths):
            raise CredentialsError(f"the kubeconfig {self._kubeconfig} does not exist")
        merger = await asyncio.to_thread(KubeConfigMerger, self._kubeconfig)
        # kubectl takes the first file's current context, where the merger would take the last one's.
        contexts = (config.get("current-context") for config in merger.config_files.values())
        context = self._context or next(filter(None, contexts), None)
        if context is None:
            raise CredentialsError(f"the kubeconfig {self._kubeconfig} has no current-context")
        loader = _Loader(merger.config, context, self._plugin_timeout)
        settings.host = ""
        await loader.load_and_set(settings)
        self._context = context
        self.namespace = loader.current_context["context"].get("namespace") or ""
        return loader.issued

    def _access_by(self, settings: Any, issued: Issued | None) -> Access:
        server = (self._server or settings.host).rstrip("/")
        if "://" not in server:
            server = f"https://{server}"
        if not _is_address(server):
            raise CredentialsError(f"the API server's address {server!r} is no http or https URL")
        if issued and issued.certificate_and_key:
            identity = issued.certificate_and_key
        else:
            files = filter(None, (settings.cert_file, settings.key_file))
            identity = b"\n".join(Path(file).read_bytes() for file in files)
        ca = Path(settings.ssl_ca_cert).read_bytes() if settings.ssl_ca_cert else b""
        tls = _tls_context(ca, identity, settings.verify_ssl)
        # As with kubectl, a token never travels in the clear.
        authorization = settings.api_key.get("BearerToken", "") if server.startswith("https:") else ""
        authorization = " ".join(authorization.split())
        self._server = server
        return Access(server, authorization, tls, settings.tls_server_name, settings.proxy)


class _Loader(KubeConfigLoader):  # type: ignore[misc]
    """The library's loader, with our runner for plugins. Having no persister, it writes no kubeconfig."""

    def __init__(self, config: Any, context: str, plugin_timeout: float) -> None:
        super().__init__(config, active_context=context, config_base_path=None)
        # The library trips over a context that has no user.
        self._user: Any = self._user or {}
        self._plugin_timeout = plugin_timeout
        self.issued: Issued | None = None

    async def load_from_exec_plugin(self) -> bool:
        if not (settings := self._user.safe_get("exec")):
            return False
        folder = Path(self._user.path).absolute().parent
        self.issued = await run_plugin(settings, self._cluster.value, folder, self._plugin_timeout)
        if self.issued.token:
            self.token = f"Bearer {self.issued.token}"
        return True


def _is_address(server: str) -> bool:
    try:
        url = URL(server)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


# Connections are pooled by context, so the same material must give the same one.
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
            # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(file.name, password=b"")
    return context


def _cause(error: Exception) -> str:
    """What went wrong, without the pieces of the kubeconfig, tokens included, that libraries quote."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"invalid YAML at line {error.problem_mark.line + 1}"
    if isinstance(error, ConfigException):
        return re.sub(r"/\{.*\}", "", str(error), flags=re.DOTALL)
    if isinstance(error, ssl.SSLError):
        return f"a certificate or key in it is unusable ({error.reason or 'no PEM'})"
    if isinstance(error, OSError):
        return str(error)
    return f"it is malformed ({type(error).__name__})"
