"""Turns a kubeconfig's user into what each call carries, choosing among credentials as kubectl does."""

import base64
import re
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import orjson

from informers.errors import KubeconfigError
from informers.kubeconfig import AuthProvider, User

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, repr=False)
class Login:
    """An Authorization header, a client certificate with its key, both or neither."""

    authorization: str = ""
    certificate_and_key: bytes = b""


def stored_login(user: User) -> Login | None:
    """The credentials that the kubeconfig holds or points to. If this is None, the exec plugin is used."""
    if user.exec and user.auth_provider:
        raise KubeconfigError("exec and auth-provider are both set; remove one")
    if (user.token or user.token_file) and user.username:
        raise KubeconfigError("a token and a username are both set; remove one")
    if user.auth_provider and user.auth_provider.name != "oidc":
        name = user.auth_provider.name
        raise KubeconfigError(f"auth-provider {name!r} is not supported; use the provider's exec plugin")
    certificate_and_key = user.certificate_and_key()
    if user.token or user.token_file:
        return Login(bearer(_token(user)), certificate_and_key)
    if user.username:
        pair = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        return Login(f"Basic {pair}", certificate_and_key)
    if user.auth_provider:
        return Login(bearer(_id_token(user.auth_provider)), certificate_and_key)
    return Login("", certificate_and_key) if certificate_and_key else None


def bearer(token: str) -> str:
    """The Authorization header for a token, or an empty string for an empty token."""
    token = token.strip()
    return token and _header_value("the token", f"Bearer {token}")


def impersonation_headers(user: User) -> tuple[tuple[str, str], ...]:
    """The headers that make the API server treat a call as that of the user named by `as`."""
    if not user.as_user:
        if user.as_uid or user.as_groups or user.as_user_extra:
            raise KubeconfigError("as-uid, as-groups and as-user-extra need a user; add `as`")
        return ()
    # HTTP strips the spaces around a header's value, and with an empty value we would keep our own rights.
    if not user.as_user.strip():
        raise KubeconfigError("`as` is blank; name a user, or remove it")
    headers = [("Impersonate-User", _header_value("`as`", user.as_user))]
    if user.as_uid:
        headers.append(("Impersonate-Uid", _header_value("as-uid", user.as_uid)))
    headers += [("Impersonate-Group", _header_value("as-groups", group)) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        name = f"Impersonate-Extra-{quote(key, safe='')}"
        headers += [(name, _header_value("as-user-extra", value)) for value in values]
    return tuple(headers)


def _header_value(setting: str, value: str) -> str:
    if _CONTROL_CHARACTER.search(value):
        raise KubeconfigError(f"{setting} has a line break or another control character; remove it")
    return value


def _token(user: User) -> str:
    """The content of `tokenFile`, or else `token` while that file is unset, unreadable or empty."""
    try:
        from_file = Path(user.token_file).read_text("utf-8-sig").strip() if user.token_file else ""
        problem = "is empty"
    except OSError as error:
        from_file, problem = "", f"can't be read: {error.strerror}"
    except UnicodeError:
        from_file, problem = "", "is not UTF-8"
    if not (from_file or user.token):
        raise KubeconfigError(f"tokenFile {user.token_file} {problem}")
    return from_file or user.token


def _id_token(provider: AuthProvider) -> str:
    """The stored OIDC token, if it is still valid.

    We never ask the issuer for a new one. A refresh can use up the refresh token, and since we don't write
    the next one to the kubeconfig, the user's kubectl would be locked out.
    """
    token = provider.config.get("id-token", "")
    try:
        _, claims, _ = token.split(".")
        valid = orjson.loads(base64.urlsafe_b64decode(claims + "=="))["exp"] > time.time()
    except (ValueError, LookupError, TypeError):
        valid = False
    if not valid:
        raise KubeconfigError(
            "the id-token of auth-provider oidc is missing or has expired; "
            "run kubectl once, such as `kubectl auth whoami`, to renew it"
        )
    return token
