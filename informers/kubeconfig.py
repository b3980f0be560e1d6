"""Reads and merges kubeconfig files as kubectl does. Nothing here writes to them.

The loader of the kubernetes package is not used: it drops impersonation, prefers other credentials than
kubectl does, and refreshes OIDC tokens without checking the issuer's certificate.
"""

import base64
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from informers.errors import KubeconfigError


class Extension(msgspec.Struct):
    """An entry of a cluster's `extensions`."""

    name: str = ""
    extension: Any = None


class ClusterEntry(msgspec.Struct, rename="kebab"):
    """A kubeconfig's `cluster` section."""

    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    # This is only passed on to plugins. Our own calls never ask for compression.
    disable_compression: bool = False
    extensions: list[Extension] = []

    def ca(self) -> bytes:
        """The trusted CA certificates, as PEM. If it is empty, the system's CAs are trusted."""
        ca = _content("certificate-authority", self.certificate_authority, self.certificate_authority_data)
        if ca and self.insecure_skip_tls_verify:
            raise KubeconfigError("insecure-skip-tls-verify and certificate-authority conflict; remove one")
        return ca


class Variable(msgspec.Struct):
    """An environment variable for a credential plugin."""

    name: str
    value: str = ""


class Exec(msgspec.Struct, rename="camel"):
    """The settings of a credential plugin."""

    command: str = ""
    api_version: str = ""
    args: list[str] = []
    env: list[Variable] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["", "Never", "IfAvailable", "Always"] = ""


class AuthProvider(msgspec.Struct):
    name: str = ""
    config: dict[str, str] = {}


class User(msgspec.Struct, rename="kebab"):
    """A kubeconfig's `user` section."""

    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    auth_provider: AuthProvider | None = None
    exec: Exec | None = None
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}

    def certificate_and_key(self) -> bytes:
        """The client certificate and its key, as PEM. Empty if there is no certificate."""
        certificate = _content("client-certificate", self.client_certificate, self.client_certificate_data)
        if not certificate:
            return b""
        if not (key := _content("client-key", self.client_key, self.client_key_data)):
            raise KubeconfigError("client-certificate has no key; add client-key or client-key-data")
        return certificate + b"\n" + key


class _Context(msgspec.Struct):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _NamedEntry(msgspec.Struct):
    """An item of `clusters`, `users` or `contexts`."""

    name: str = ""
    cluster: ClusterEntry = msgspec.field(default_factory=ClusterEntry)
    user: User = msgspec.field(default_factory=User)
    context: _Context = msgspec.field(default_factory=_Context)


class _KubeconfigFile(msgspec.Struct, rename="kebab"):
    current_context: str = ""
    clusters: list[_NamedEntry] = []
    users: list[_NamedEntry] = []
    contexts: list[_NamedEntry] = []


@dataclass(frozen=True, repr=False)
class Context:
    """A context with its cluster and its user, in which every path is absolute."""

    name: str
    namespace: str
    cluster: ClusterEntry
    user: User


@dataclass(frozen=True, repr=False)
class Overrides:
    """What kubectl's flags put in the place of a kubeconfig's settings. An empty field replaces nothing."""

    # The name of one of the kubeconfig's users.
    user: str = ""
    token: str = ""
    certificate_authority: str = ""
    insecure_skip_tls_verify: bool = False
    as_user: str = ""
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()

    def apply(self, cluster: ClusterEntry, user: User) -> None:
        if self.token:
            user.token, user.token_file = self.token, ""
        if self.certificate_authority or self.insecure_skip_tls_verify:
            cluster.certificate_authority, cluster.certificate_authority_data = self.certificate_authority, ""
            cluster.insecure_skip_tls_verify = self.insecure_skip_tls_verify
        if self.as_user:
            user.as_user, user.as_uid = self.as_user, self.as_uid
            user.as_groups, user.as_user_extra = list(self.as_groups), {}


def read_context(paths: Iterable[str], name: str = "", user_name: str = "") -> Context | None:
    """The named context, or else the current one, or None if there is no current one.

    Missing and empty files are skipped. The first file to define a name gives the whole entry.
    `user_name` chooses another user than the context's.
    """
    files = [_read(Path(path)) for path in paths if os.path.exists(path)]
    name = name or next((file.current_context for file in files if file.current_context), "")
    if not (name or user_name):
        return None
    files.reverse()
    contexts = {"": _Context()} | {entry.name: entry.context for file in files for entry in file.contexts}
    clusters = {entry.name: entry.cluster for file in files for entry in file.clusters}
    users = {entry.name: entry.user for file in files for entry in file.users}
    if (context := contexts.get(name)) is None:
        known = ", ".join(map(repr, sorted(filter(None, contexts)))) or "none"
        raise KubeconfigError(f"there is no context {name!r}; it has {known}")
    if user_name and user_name not in users:
        known = ", ".join(map(repr, sorted(users))) or "none"
        raise KubeconfigError(f"there is no user {user_name!r}; it has {known}")
    cluster, user = (
        clusters.get(context.cluster, ClusterEntry()),
        users.get(user_name or context.user, User()),
    )
    return Context(name, context.namespace, cluster, user)


class _Loader(yaml.CSafeLoader):
    """A YAML loader for which a date, or a lone `=`, is text, as it is for kubectl."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def _read(path: Path) -> _KubeconfigFile:
    try:
        document = next(yaml.load_all(path.read_bytes(), _Loader), None)
        file = msgspec.convert(_without_nulls(document or {}), _KubeconfigFile)
    except yaml.MarkedYAMLError as error:
        # The error's own text can quote the line, and so a token.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise KubeconfigError(f"{path.name} has invalid YAML at line {line}") from None
    except yaml.reader.ReaderError:
        raise KubeconfigError(f"{path.name} is not text; save it as UTF-8") from None
    except msgspec.ValidationError as error:
        raise KubeconfigError(f"{path.name} is malformed: {error}") from None
    for section, entries in (("clusters", file.clusters), ("users", file.users), ("contexts", file.contexts)):
        names = set()
        for entry in entries:
            if entry.name in names:
                raise KubeconfigError(f"{path.name} has two {section} named {entry.name!r}; remove one")
            names.add(entry.name)
            _make_paths_absolute(entry.cluster, entry.user, path.parent)
    return file


def _without_nulls(value: Any) -> Any:
    """The value without its null fields, which kubectl writes, and reads as absent.

    An extension's content is left as it is.
    """
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if isinstance(value, dict):
        return {k: v if k == "extension" else _without_nulls(v) for k, v in value.items() if v is not None}
    return value


def _make_paths_absolute(cluster: ClusterEntry, user: User, folder: Path) -> None:
    def absolute(path: str) -> str:
        return path and os.path.abspath(folder / path)

    cluster.certificate_authority = absolute(cluster.certificate_authority)
    user.client_certificate = absolute(user.client_certificate)
    user.client_key = absolute(user.client_key)
    user.token_file = absolute(user.token_file)
    # A bare command is looked up in PATH.
    if user.exec and os.sep in user.exec.command:
        user.exec.command = absolute(user.exec.command)


def _content(setting: str, path: str, data: str) -> bytes:
    """The bytes of a setting that is given either as a file or, with the suffix `-data`, as base64."""
    if path and data:
        raise KubeconfigError(f"{setting} and {setting}-data are both set; remove one")
    try:
        return Path(path).read_bytes() if path else base64.b64decode("".join(data.split()), validate=True)
    except OSError as error:
        raise KubeconfigError(f"{setting} {path} can't be read: {error.strerror}") from None
    except ValueError:
        raise KubeconfigError(f"{setting}-data is not base64") from None
