"""Runs a kubeconfig's exec plugin.

The kubernetes package has a runner too, but it cannot stop a plugin that hangs, and only logs a failure.
"""

import asyncio
import base64
import math
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import msgspec
import orjson

from informers.errors import CredentialsError
from informers.kubeconfig import ClusterEntry, Exec

_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"
_STDIN, _STDERR = 0, 2


@dataclass(frozen=True)
class Issued:
    """The credentials from a plugin: a token, a client certificate with its key, or both.

    `expires` is in seconds since the epoch.
    """

    token: str = field(repr=False)
    certificate_and_key: bytes = field(repr=False)
    expires: float


def cluster_info(cluster: ClusterEntry) -> dict[str, Any]:
    """What a plugin with `provideClusterInfo` is told about the cluster."""
    settings = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(cluster.ca()).decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((item.extension for item in cluster.extensions if item.name == _PLUGIN_EXTENSION), None)
    return {name: value for name, value in settings.items() if value} | {"config": config}


async def run_plugin(
    settings: Exec | Mapping[str, Any],
    cluster: Mapping[str, Any],
    folder: Path,
    timeout: float,
    *,
    interactive: bool = False,
) -> Issued:
    """Run the plugin of a user's `exec` section. A relative command is found from `folder`.

    With `interactive`, the plugin writes to our standard error, and may prompt if standard input is a
    terminal. While there is a terminal it has no time limit, since a person may be logging in.
    """
    if not isinstance(settings, Exec):
        settings = msgspec.convert({key: value for key, value in settings.items() if value}, Exec)
    command = settings.command
    if not (command and settings.api_version):
        raise CredentialsError("the kubeconfig's exec section needs both command and apiVersion")
    name = f"the credential plugin {command}"
    prompts = interactive and os.isatty(_STDIN) and settings.interactive_mode != "Never"
    if settings.interactive_mode == "Always" and not prompts:
        reason = "standard input is not a terminal" if interactive else "a server never prompts"
        raise CredentialsError(f"{name} has interactiveMode Always, but {reason}")
    attended = interactive and (os.isatty(_STDIN) or os.isatty(_STDERR))
    spec = {"interactive": prompts} | ({"cluster": cluster} if settings.provide_cluster_info else {})
    call = {"apiVersion": settings.api_version, "kind": "ExecCredential", "spec": spec}
    environment = {
        **os.environ,
        **{variable.name: variable.value for variable in settings.env},
        "KUBERNETES_EXEC_INFO": orjson.dumps(call, option=orjson.OPT_NON_STR_KEYS).decode(),
    }
    try:
        process = await asyncio.create_subprocess_exec(
            str(folder / command) if os.sep in command else command,
            *settings.args,
            env=environment,
            stdin=None if prompts else DEVNULL,
            stdout=PIPE,
            stderr=None if interactive else PIPE,
            # In its own session the plugin can be stopped with its children, but can't open the terminal.
            start_new_session=not attended,
        )
    except OSError as error:
        raise CredentialsError(f"cannot run {name}: {error.strerror}. {settings.install_hint}") from None
    try:
        output, errors = await asyncio.wait_for(process.communicate(), None if attended else timeout)
    except TimeoutError:
        await _stop(process, attended)
        raise CredentialsError(f"{name} gave no answer in {timeout:g} s") from None
    except asyncio.CancelledError:
        await _stop(process, attended)
        raise
    if process.returncode:
        last_line = (errors or b"").decode(errors="replace").strip().rpartition("\n")[2]
        raise CredentialsError(f"{name} exited with status {process.returncode}: {last_line}".rstrip(": "))
    try:
        return _parse_status(orjson.loads(output)["status"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CredentialsError(f"{name} printed no ExecCredential with a token or a certificate") from None


async def _stop(process: asyncio.subprocess.Process, attended: bool) -> None:
    with suppress(ProcessLookupError):
        if attended:
            # The plugin shares our process group, and may have to restore the terminal's settings.
            process.terminate()
        else:
            # Kill the whole group, since a plugin is often a script whose children hold the pipes open.
            os.killpg(process.pid, signal.SIGKILL)
    # This waits for the pipes too, which a child that left the group could hold for ever.
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), 1)


def _parse_status(status: Mapping[str, Any]) -> Issued:
    token = (status.get("token") or "").strip()
    pair = ""
    if status.get("clientCertificateData") or not token:
        pair = f"{status['clientCertificateData']}\n{status['clientKeyData']}"
    expiry = status.get("expirationTimestamp")
    return Issued(token, pair.encode(), datetime.fromisoformat(expiry).timestamp() if expiry else math.inf)
